"""The frontier: which pages a crawl may ask for, and which it has asked for already."""

from collections.abc import Hashable
from functools import cached_property
from typing import Protocol, cast

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.exceptions import IgnoreRequest

from scrapekit_suite.convert import is_visit, visit_of
from scrapekit_suite.core.noise import SESSION_PARAMETER, without_noise
from scrapekit_suite.core.scope import Scope
from scrapekit_suite.core.seen import Seen, request_key
from scrapekit_suite.core.urls import host_of
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.exceptions import AlreadyReadError

# Meta that is set once a request has had its response, so a copy of it was asked for on purpose.
HAS_RESPONSE = "scrapekit_answered"
_PLAIN_LINK = Visit("")


class Frontier(BaseDupeFilter):
    """The duplicate filter. The spider asks it too, so that a known link costs no `Request`."""

    def __init__(self, crawler: Crawler, scope: Scope, merges: bool = True) -> None:
        """`merges` is whether URLs that redirect to one page count as one."""
        self._crawler = crawler
        self._merges = merges
        self._scope = scope
        # Whether URLs that differ only in a session id or in tracking count as one.
        self.ignores_noise = merges
        self._scheduled = Seen()
        self._read = Seen()
        self.memories = self._scheduled, self._read

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "Frontier":
        return frontier_of(crawler)

    def request_seen(self, request: Request) -> bool:
        """Mark a request as scheduled. It is seen if it was so before, at no greater depth."""
        depth = visit_of(request).depth
        depth_before = self._scheduled.add(self._fingerprint(request), depth)
        # A redirect may come back through a URL already asked for, to show a new cookie.
        if depth_before is None or ("redirect_urls" in request.meta and is_visit(request)):
            return False
        return depth_before <= depth

    def log(self, request: Request, spider: Spider) -> None:
        self._crawler.stats.inc_value("dupefilter/filtered")

    def stand_before_another_filter(self) -> None:
        """Keep track of requests though the scheduler asks a filter of the user's."""
        self._crawler.signals.connect(self._on_scheduled, signals.request_scheduled)

    def is_new(self, visit: Visit) -> bool:
        key = request_key(self._page_url(visit.url, visit), visit.method, visit.body, visit.lane)
        return not (visit.once and self._scheduled.has(key, visit.depth))

    def has_link(self, url: str, depth: int) -> bool:
        # Most links are written just as their keys are.
        if self._scheduled.has(url, depth):
            return True
        return self._scheduled.has(request_key(self._page_url(url, _PLAIN_LINK)), depth)

    def refusal(self, url: str) -> str | None:
        """Return why a URL may not be asked for, if it may not."""
        if not self._scope.allows(url):
            return f"{host_of(url)} is out of scope"
        # Scrapy would drop it with no more than a log line.
        if 0 < self._longest_url < len(url):
            return "longer than URLLENGTH_LIMIT"
        return None

    def check_redirect(self, request: Request) -> None:
        """Raise IgnoreRequest if a redirect leads where the crawl should not go."""
        reason = self.refusal(request.url)
        if reason:
            raise IgnoreRequest(reason)
        if not _is_exempt(request) and self._read.has(
            self.key_of(request), visit_of(request).depth
        ):
            raise AlreadyReadError

    def page_of(self, request: Request) -> str:
        """Return the key of a response's page, or nothing if a second reading counts too."""
        return "" if _is_exempt(request) or not self._merges else self.key_of(request)

    def mark_read(self, request: Request, depth: int) -> int | None:
        """Note that a page has had its response. Return its depth when it last had one."""
        page = self.page_of(request)
        if not page:
            return None
        request.meta[HAS_RESPONSE] = True
        return self._read.add(page, depth)

    def key_of(self, request: Request) -> str:
        """Return what makes two requests the same page."""
        visit, body = visit_of(request), request.body.decode(errors="replace")
        return request_key(self._page_url(request.url, visit), request.method, body, visit.lane)

    # The settings are not final yet when the frontier is made.
    @cached_property
    def _longest_url(self) -> int:
        return self._crawler.settings.getint("URLLENGTH_LIMIT")

    @cached_property
    def _has_users_fingerprinter(self) -> bool:
        return bool(self._crawler.settings.getpriority("REQUEST_FINGERPRINTER_CLASS"))

    def _page_url(self, url: str, visit: Visit) -> str:
        if not self.ignores_noise:
            return url
        return without_noise(url, visit.values.get(SESSION_PARAMETER))

    def _fingerprint(self, request: Request) -> Hashable:
        if not self._has_users_fingerprinter:
            return self.key_of(request)
        return visit_of(request).lane, self._crawler.request_fingerprinter.fingerprint(request)

    def _on_scheduled(self, request: Request) -> None:
        if request.dont_filter or not is_visit(request):
            return
        visit = visit_of(request)
        is_known = self._fingerprint(request) in self._scheduled
        # No other filter knows of depths and lanes, or lets a redirect come back.
        is_special = is_known or visit.lane or "redirect_urls" in request.meta
        if not self.request_seen(request) and is_special:
            request.meta["skip_dupefilter_once"] = True


class _SpiderWithFrontier(Protocol):
    frontier: Frontier


def frontier_of(crawler: Crawler) -> Frontier:
    """Find the frontier of a crawl that runs a definition."""
    return cast(_SpiderWithFrontier, crawler.spider).frontier


def _is_exempt(request: Request) -> bool:
    return request.dont_filter or HAS_RESPONSE in request.meta
