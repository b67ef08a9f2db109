"""Scope and duplicates."""

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from scrapekit_suite.bridge import is_visit, visit_of
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.scope import Scope
from scrapekit_suite.core.seen import Seen
from scrapekit_suite.core.urls import host_of
from scrapekit_suite.core.visit import Visit


class Frontier:
    """Turns links away before they cost a Request. Scrapy's duplicate filter stays behind it."""

    def __init__(self, crawler: Crawler, scope: Scope, health: Health) -> None:
        self._scope = scope
        self._health = health
        self._settings = crawler.settings
        self._scheduled = Seen()
        self.read = Seen()
        crawler.signals.connect(self._on_scheduled, signals.request_scheduled)

    def wants(self, visit: Visit) -> bool:
        return visit not in self._scheduled and self._in_scope(visit.url) and self._fits(visit.url)

    def _in_scope(self, url: str) -> bool:
        if self._scope.allows(url):
            return True
        self._health.refused.add(f"{host_of(url)} is out of scope", url)
        return False

    def _fits(self, url: str) -> bool:
        # Scrapy would drop it with no more than a log line.
        if len(url) <= (self._settings.getint("URLLENGTH_LIMIT") or len(url)):
            return True
        self._health.refused.add("longer than URLLENGTH_LIMIT", f"{url[:100]}...")
        return False

    def _on_scheduled(self, request: Request) -> None:
        """Only now is a page marked, since a middleware may drop a link on its way here."""
        if not is_visit(request):
            return
        visit = visit_of(request)
        # A retry has the key too, and was let through when it was first scheduled.
        redirected = "redirect_urls" in request.meta and "skip_dupefilter_once" not in request.meta
        if redirected and (visit in self.read or not self._in_scope(visit.url)):
            raise IgnoreRequest
        depth_before = self._scheduled.add(visit)
        # A redirect may come back through a URL already asked for, to show a new cookie.
        if redirected or (depth_before is not None and visit.depth < depth_before):
            request.meta["skip_dupefilter_once"] = True
