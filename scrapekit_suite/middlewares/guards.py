"""Middlewares that ask the suite spider whether a request may go out."""

from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from scrapekit_suite.convert import RENDER, is_visit, visit_of
from scrapekit_suite.dupefilters import frontier_of
from scrapekit_suite.middlewares.headers import HeaderBounds


class _Guard:
    def __init__(self, spider: Any) -> None:
        self._spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.spider)


class RedirectScopeMiddleware(_Guard):
    """Holds redirects to the scope. Refusing here, not in the scheduler, reaches the errback."""

    def __init__(self, spider: Any) -> None:
        super().__init__(spider)
        self._bounds = HeaderBounds(spider.compiled)

    def process_request(self, request: Request) -> None:
        if "redirect_urls" in request.meta and is_visit(request):
            frontier_of(self._spider.crawler).check_redirect(request)
            if visit_of(request).headers:
                self._bounds.confine(request)


class LoginMiddleware(_Guard):
    """Logs in again when a request is redirected to the login page, and repeats the request."""

    async def process_request(self, request: Request) -> Request | Response | None:
        instead: Request | Response | None = await self._spider.session.check(request)
        return instead

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        # The browser follows redirects by itself.
        if RENDER in request.meta:
            return await self._spider.session.bounce(request, response.url) or response
        return response
