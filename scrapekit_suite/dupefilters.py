"""Scope and duplicates."""

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from scrapekit_suite.convert import is_visit, key_of, visit_of
from scrapekit_suite.core.scope import Scope
from scrapekit_suite.core.seen import Seen, request_key
from scrapekit_suite.core.urls import host_of
from scrapekit_suite.core.visit import Visit

# Set once a request has had its answer, so a copy that comes back was asked for on purpose.
ANSWERED = "scrapekit_answered"
ALREADY_READ = "redirected to a page that was already read"


class Frontier:
    """Turns links away before they cost a Request. Scrapy's duplicate filter stays behind it."""

    def __init__(self, crawler: Crawler, scope: Scope, merges: bool = True) -> None:
        """`merges` is whether URLs that redirect to one page count as one."""
        self._merges = merges
        self._scope = scope
        self._settings = crawler.settings
        self._scheduled = Seen()
        self._answered = Seen()
        self.memories = self._scheduled, self._answered
        crawler.signals.connect(self._on_scheduled, signals.request_scheduled)

    def is_new(self, visit: Visit) -> bool:
        key = request_key(visit.url, visit.method, visit.body, visit.lane)
        return not (visit.once and self._scheduled.has(key, visit.depth))

    def has_link(self, url: str, depth: int) -> bool:
        return self._scheduled.has(request_key(url), depth)

    def refusal(self, url: str) -> str | None:
        """Why a URL may not be asked for."""
        if not self._scope.allows(url):
            return f"{host_of(url)} is out of scope"
        # Scrapy would drop it with no more than a log line.
        if len(url) > (self._settings.getint("URLLENGTH_LIMIT") or len(url)):
            return "longer than URLLENGTH_LIMIT"
        return None

    def check_redirect(self, request: Request) -> None:
        """Raise IgnoreRequest if a redirect leads where the crawl should not go."""
        if reason := self.refusal(request.url):
            raise IgnoreRequest(reason)
        depth = visit_of(request).depth
        if not _is_exempt(request) and self._answered.has(key_of(request), depth):
            raise IgnoreRequest(ALREADY_READ)

    def page_of(self, request: Request) -> str:
        """The key of the page that answered, or nothing if a second reading of it counts too."""
        return "" if _is_exempt(request) or not self._merges else key_of(request)

    def answer(self, request: Request, depth: int) -> int | None:
        """Note that a page has had its answer. Return its depth when it last had one."""
        if not (page := self.page_of(request)):
            return None
        request.meta[ANSWERED] = True
        return self._answered.add(page, depth)

    def _on_scheduled(self, request: Request) -> None:
        """Only now is a page marked, since a middleware may drop a link on its way here."""
        if request.dont_filter or not is_visit(request):
            return
        visit = visit_of(request)
        before = self._scheduled.add(key_of(request), visit.depth)
        # Scrapy's filter knows neither depths nor lanes.
        is_new_to_us = bool(visit.lane) if before is None else visit.depth < before
        # A redirect may come back through a URL already asked for, to show a new cookie.
        if "redirect_urls" in request.meta or is_new_to_us:
            request.meta["skip_dupefilter_once"] = True


def _is_exempt(request: Request) -> bool:
    return request.dont_filter or ANSWERED in request.meta
