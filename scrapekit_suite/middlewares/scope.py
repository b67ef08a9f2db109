"""Holds redirects to the crawl's scope."""

from scrapy import Request
from scrapy.crawler import Crawler

from scrapekit_suite.components import Component, definition_of
from scrapekit_suite.convert import is_visit, visit_of
from scrapekit_suite.dupefilters import frontier_of
from scrapekit_suite.middlewares.headers import HeaderBounds


class RedirectScopeMiddleware(Component):
    """Refuses a redirect out of scope. The scheduler could too, but would call no errback."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        definition = definition_of(crawler)
        assert definition
        self._bounds = HeaderBounds(definition)

    def process_request(self, request: Request) -> None:
        if "redirect_urls" in request.meta and is_visit(request):
            frontier_of(self.crawler).check_redirect(request)
            if visit_of(request).headers:
                self._bounds.confine(request)
