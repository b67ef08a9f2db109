"""Scrapy's downloader middlewares, called only for the requests that give them work."""

from functools import cached_property
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.defaultheaders import DefaultHeadersMiddleware
from scrapy.downloadermiddlewares.downloadtimeout import DownloadTimeoutMiddleware
from scrapy.downloadermiddlewares.httpauth import HttpAuthMiddleware
from scrapy.downloadermiddlewares.redirect import MetaRefreshMiddleware
from scrapy.downloadermiddlewares.uriuserinfo import UriUserInfoMiddleware
from scrapy.downloadermiddlewares.useragent import UserAgentMiddleware
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.utils.misc import build_from_crawler, load_object

STOCK_COOKIES = "scrapy.downloadermiddlewares.cookies.CookiesMiddleware"


class RequestDefaults:
    """Five neighbours in one. They add the same to every request that has no credentials."""

    REPLACES = (
        UriUserInfoMiddleware,
        HttpAuthMiddleware,
        DownloadTimeoutMiddleware,
        DefaultHeadersMiddleware,
        UserAgentMiddleware,
    )

    def __init__(self, crawler: Crawler) -> None:
        self._originals: list[Any] = [build_from_crawler(kind, crawler) for kind in self.REPLACES]
        self._has_login = bool(
            crawler.settings["HTTPAUTH_USER"]
            or crawler.settings["HTTPAUTH_PASS"]
            or hasattr(crawler.spider, "http_user")
        )

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @cached_property
    def _sample(self) -> Request:
        sample = Request("http://sample.invalid/")
        self._run_originals(sample)
        return sample

    def process_request(self, request: Request) -> Request | None:
        meta = request.meta
        if self._has_login or "@" in request.url or "http_user" in meta or "http_pass" in meta:
            return self._run_originals(request)
        own = {name.lower() for name in request.headers}
        # Both sides are already in the form that Headers keeps them in.
        added = {
            name: values[:]
            for name, values in dict.items(self._sample.headers)
            if name.lower() not in own
        }
        dict.update(request.headers, added)
        for name, value in self._sample.meta.items():
            meta.setdefault(name, value)
        return None

    def _run_originals(self, request: Request) -> Request | None:
        results = (original.process_request(request) for original in self._originals)
        return next(filter(None, results), None)


class Cookies:
    """Until there is a cookie, Scrapy's middleware is not even imported."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        self._crawler = crawler
        self._has_seen_one = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @cached_property
    def _original(self) -> Any:
        self._has_seen_one = True
        return build_from_crawler(load_object(STOCK_COOKIES), self._crawler)

    def process_request(self, request: Request) -> Any:
        if self._has_seen_one or request.cookies or b"Cookie" in request.headers:
            return self._original.process_request(request)
        return None

    def process_response(self, request: Request, response: Response) -> Any:
        if b"set-cookie" in b"".join(response.headers).lower():
            return self._original.process_response(request, response)
        return response


class MetaRefresh(MetaRefreshMiddleware):
    """Scrapy parses every page that has an http-equiv, though most are about something else."""

    REPLACES = (MetaRefreshMiddleware,)

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        body = response.body
        # Searching backwards is several times as fast.
        if b"http-equiv" in body[:1024] and body.lower().rfind(b"refresh") < 0:
            return response
        return super().process_response(request, response)
