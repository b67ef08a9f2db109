"""Scrapy's cookies, which cost nothing until there is one."""

from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.utils.misc import build_from_crawler, load_object

from scrapekit_suite.components import Component

SCRAPYS_COOKIES = "scrapy.downloadermiddlewares.cookies.CookiesMiddleware"


class IdleCookiesMiddleware(Component):
    """A lazy proxy for Scrapy's middleware, whose import takes a tenth of a crawl's start.

    That is built when a cookie is first sent or received, or when a component asks for its jars.
    """

    process_exception = None
    _built: Any

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        vars(self).update(crawler=crawler, _built=None)

    def process_request(self, request: Request) -> Any:
        if self._built or request.cookies or b"Cookie" in request.headers:
            return self._scrapys().process_request(request)
        return None

    def process_response(self, request: Request, response: Response) -> Any:
        if b"set-cookie" in b"".join(response.headers).lower():
            return self._scrapys().process_response(request, response)
        return response

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """Let `crawler.get_downloader_middleware(CookiesMiddleware)` find this."""
        return load_object(SCRAPYS_COOKIES)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._scrapys(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._scrapys(), name, value)

    def _scrapys(self) -> Any:
        if self._built is None:
            vars(self)["_built"] = build_from_crawler(load_object(SCRAPYS_COOKIES), self.crawler)
        return self._built
