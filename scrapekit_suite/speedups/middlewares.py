"""Scrapy's downloader middlewares, called only for the requests that give them work."""

import re
from functools import cached_property
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.defaultheaders import DefaultHeadersMiddleware
from scrapy.downloadermiddlewares.downloadtimeout import DownloadTimeoutMiddleware
from scrapy.downloadermiddlewares.httpauth import HttpAuthMiddleware
from scrapy.downloadermiddlewares.redirect import MetaRefreshMiddleware
from scrapy.downloadermiddlewares.uriuserinfo import UriUserInfoMiddleware
from scrapy.downloadermiddlewares.useragent import UserAgentMiddleware
from scrapy.http import Response
from scrapy.utils.misc import build_from_crawler

from scrapekit_suite._scrapy import header_lists, put_header_lists
from scrapekit_suite.components import Component

# It begins with a character that has no case, which makes the search quick.
_REFRESH_ATTRIBUTE = re.compile(rb"-(?i:equiv\W*refresh)")


class RequestDefaultsMiddleware(Component):
    """Sets default headers, the user agent and the timeout, in place of five of Scrapy's.

    Those add the same to every request that has no credentials, so they run only once for all such.
    """

    REPLACES = (
        UriUserInfoMiddleware,
        HttpAuthMiddleware,
        DownloadTimeoutMiddleware,
        DefaultHeadersMiddleware,
        UserAgentMiddleware,
    )

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._originals: list[Any] = [build_from_crawler(kind, crawler) for kind in self.REPLACES]
        self._has_credentials = bool(
            crawler.settings["HTTPAUTH_USER"]
            or crawler.settings["HTTPAUTH_PASS"]
            or hasattr(crawler.spider, "http_user")
        )

    @cached_property
    def _sample(self) -> Request:
        sample = Request("http://sample.invalid/")
        self._run_originals(sample)
        return sample

    def process_request(self, request: Request) -> Request | None:
        meta = request.meta
        if (
            self._has_credentials
            or "@" in request.url
            or "http_user" in meta
            or "http_pass" in meta
        ):
            return self._run_originals(request)
        own = {name.lower() for name in request.headers}
        added = {
            name: values[:]
            for name, values in header_lists(self._sample.headers).items()
            if name.lower() not in own
        }
        put_header_lists(request.headers, added)
        for name, value in self._sample.meta.items():
            meta.setdefault(name, value)
        return None

    def _run_originals(self, request: Request) -> Request | None:
        results = (original.process_request(request) for original in self._originals)
        return next(filter(None, results), None)


class QuickMetaRefreshMiddleware(MetaRefreshMiddleware):
    """Follows a meta refresh, without parsing pages whose http-equiv is about something else."""

    REPLACES = (MetaRefreshMiddleware,)

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        body = response.body
        if b"http-equiv" in body[:1024] and not _REFRESH_ATTRIBUTE.search(body):
            return response
        return super().process_response(request, response)
