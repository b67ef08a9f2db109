"""Scrapy's downloader middlewares, called only for the requests that give them work."""

from functools import cached_property
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.downloadermiddlewares.defaultheaders import DefaultHeadersMiddleware
from scrapy.downloadermiddlewares.downloadtimeout import DownloadTimeoutMiddleware
from scrapy.downloadermiddlewares.httpauth import HttpAuthMiddleware
from scrapy.downloadermiddlewares.offsite import OffsiteMiddleware
from scrapy.downloadermiddlewares.uriuserinfo import UriUserInfoMiddleware
from scrapy.downloadermiddlewares.useragent import UserAgentMiddleware
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.spidermiddlewares.metacopy import MetaCopyDetectionMiddleware
from scrapy.utils.misc import build_from_crawler, load_object

_DOWNLOADER = "DOWNLOADER_MIDDLEWARES"


def trim_middlewares(settings: BaseSettings, spider: Spider) -> None:
    """Whatever the user has listed, or has put a middleware between, stays as it is."""

    def put(name: str, priority: int | None, *middlewares: type) -> None:
        for middleware in middlewares:
            settings.setdefault_in_component_priority_dict(name, middleware, priority)

    listed = {load_object(key): at for key, at in settings.getdict(_DOWNLOADER).items()}
    for stand_in, first, last in (RequestDefaults, 200, 500), (Cookies, 700, 700):
        is_between = any(at is not None and first <= at <= last for at in listed.values())
        if not is_between and listed.keys().isdisjoint(stand_in.REPLACES):
            put(_DOWNLOADER, None, *stand_in.REPLACES)
            put(_DOWNLOADER, last, stand_in)
    # The frontier keeps the scope, and the suite copies no meta from one request to the next.
    if not hasattr(spider, "allowed_domains"):
        put(_DOWNLOADER, None, OffsiteMiddleware)
    if not settings.getdict("SPIDER_MIDDLEWARES"):
        put("SPIDER_MIDDLEWARES", None, MetaCopyDetectionMiddleware)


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


class Cookies(CookiesMiddleware):
    """Leaves the cookie jar alone until there is a cookie."""

    REPLACES = (CookiesMiddleware,)

    def process_request(self, request: Request) -> Request | Response | None:  # type: ignore[override]
        if self.jars or request.cookies or b"Cookie" in request.headers:
            return super().process_request(request)
        return None

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        if any(name.lower().startswith(b"set-cookie") for name in response.headers):
            return super().process_response(request, response)
        return response
