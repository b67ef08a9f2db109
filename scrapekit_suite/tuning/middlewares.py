"""Scrapy's downloader middlewares, called only for the requests that give them work."""

import sys
from functools import cached_property
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.defaultheaders import DefaultHeadersMiddleware
from scrapy.downloadermiddlewares.downloadtimeout import DownloadTimeoutMiddleware
from scrapy.downloadermiddlewares.httpauth import HttpAuthMiddleware
from scrapy.downloadermiddlewares.offsite import OffsiteMiddleware
from scrapy.downloadermiddlewares.redirect import MetaRefreshMiddleware
from scrapy.downloadermiddlewares.uriuserinfo import UriUserInfoMiddleware
from scrapy.downloadermiddlewares.useragent import UserAgentMiddleware
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.spidermiddlewares.metacopy import MetaCopyDetectionMiddleware
from scrapy.utils.misc import build_from_crawler, load_object

from scrapekit_suite.middlewares import OwnCookiesMiddleware

_DOWNLOADER = "DOWNLOADER_MIDDLEWARES"
_COOKIES = "scrapy.downloadermiddlewares.cookies.CookiesMiddleware"


def trim_middlewares(settings: BaseSettings, spider: Spider) -> None:
    """Whatever the user has listed, or has put a middleware between, stays as it is."""

    def put(name: str, priority: int | None, *middlewares: type) -> None:
        for middleware in middlewares:
            settings.setdefault_in_component_priority_dict(name, middleware, priority)

    listed = {load_object(key): at for key, at in settings.getdict(_DOWNLOADER).items()}
    own = {kind: at for kind, at in listed.items() if at is not None and not _is_ours(kind)}
    is_between = any(200 <= at <= 500 for at in own.values())
    # One that sees a response first may set its `meta_refresh`.
    is_before = any(at >= 580 and hasattr(kind, "process_response") for kind, at in own.items())
    for stand_in, last, is_crowded in (
        (RequestDefaults, 500, is_between),
        (MetaRefresh, 580, is_before),
    ):
        if not is_crowded and listed.keys().isdisjoint(stand_in.REPLACES):
            put(_DOWNLOADER, None, *stand_in.REPLACES)
            put(_DOWNLOADER, last, stand_in)
    for name in ("EXTENSIONS", "ITEM_PIPELINES", "SPIDER_MIDDLEWARES"):
        list(map(load_object, settings.getdict(name)))
    # Whoever has imported Scrapy's may look for it, and its jars, among the running ones.
    is_sought = _COOKIES.rpartition(".")[0] in sys.modules or OwnCookiesMiddleware in listed
    if not is_sought and 700 not in listed.values():
        leave_unimported(settings, _DOWNLOADER, _COOKIES, Cookies)
    # The frontier keeps the scope, and the suite copies no meta from one request to the next.
    if not hasattr(spider, "allowed_domains"):
        put(_DOWNLOADER, None, OffsiteMiddleware)
    if not settings.getdict("SPIDER_MIDDLEWARES"):
        put("SPIDER_MIDDLEWARES", None, MetaCopyDetectionMiddleware)


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("scrapekit_suite.middlewares.")


def leave_unimported(
    settings: BaseSettings, name: str, path: str, stand_in: type | None = None
) -> None:
    """Switch off one of Scrapy's components. In the usual way, Scrapy would still import it."""
    place = settings[f"{name}_BASE"].pop(path, None)
    if stand_in and place is not None:
        settings.setdefault_in_component_priority_dict(name, stand_in, place)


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
        return build_from_crawler(load_object(_COOKIES), self._crawler)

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
