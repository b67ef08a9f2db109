"""Logging in, and logging in again when the site has forgotten us."""

import asyncio

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider

from scrapekit_suite.bridge import download_of, request_for, visit_of
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.health import Fault, Health
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.crawl.judge import reason_for

_LOGGING_IN = "scrapekit_logging_in"
# Which login a request was sent under, and whether it is being repeated after a bounce.
_SENT_UNDER = "scrapekit_login_number"
_BOUNCED = "scrapekit_bounced"


class Session:
    def __init__(self, crawler: Crawler, definition: Definition, health: Health) -> None:
        assert definition.login
        self._crawler = crawler
        self._definition = definition
        self._first = definition.login
        self._health = health
        self._login_pages = {_address(self._first.url)}
        self._logins = 0
        self._has_failed = False
        self._lock = asyncio.Lock()
        self._in_flight: set[Request] = set()
        crawler.signals.connect(self._on_sent, signals.request_reached_downloader)
        crawler.signals.connect(self._on_answered, signals.request_left_downloader)

    async def log_in(self, after: int = 0) -> None:
        """Log in, unless that was done since login number `after`. Raises CloseSpider."""
        async with self._lock:
            if self._logins == after and not self._has_failed:
                # A late answer under the old session could set a cookie that spoils the new one.
                while self._in_flight:
                    await asyncio.sleep(0.01)
                await asyncio.sleep(0.01)
                try:
                    await self._go_through_steps()
                except ExtractionError as error:
                    self._fail(error.reason)
                self._logins += 1
                self._crawler.stats.set_value("scrapekit/logins", self._logins)
            if self._has_failed:
                raise CloseSpider("login", error=True)

    async def check(self, request: Request) -> Request | None:
        """Hold a request while a login is under way. Return it anew if it was sent to log in."""
        meta = request.meta
        if _LOGGING_IN in meta or meta.get("is_robotstxt_request"):
            return None
        visit = visit_of(request)
        is_bounce = "redirect_urls" in meta and _address(request.url) in self._login_pages
        if is_bounce and _address(visit.url) not in self._login_pages:
            if meta.get(_BOUNCED):
                self._fail(f"{visit.url} leads to the login page even after logging in again")
            await self.log_in(after=meta.get(_SENT_UNDER, self._logins))
            again = request_for(visit, request.errback)
            again.meta.update({_BOUNCED: True, "skip_dupefilter_once": True})
            again.meta["depth"] = meta.get("depth", 0)
            again.priority = request.priority
            return again
        await self.log_in()
        meta[_SENT_UNDER] = self._logins
        return None

    async def _go_through_steps(self) -> None:
        visit: Visit | None = self._first
        while visit:
            request = request_for(visit._replace(once=False))
            # It is the user's own errand, not a crawler's, and a cached form has a stale token.
            request.meta.update(
                {_LOGGING_IN: True, "dont_obey_robotstxt": True, "dont_cache": True}
            )
            try:
                response = await self._crawler.engine.download_async(request)
            except Exception as error:
                raise ExtractionError(f"{visit.url}: {reason_for(error)}") from error
            download = download_of(response, visit)
            if response.status // 100 != 2 or download is None:
                raise ExtractionError(f"{visit.url} answered with HTTP {response.status}")
            found = self._definition.read(download.page())
            if visit is self._first and any(isinstance(each, Visit) for each in found):
                self._login_pages.add(_address(response.url))
            visit = next((each for each in found if isinstance(each, Visit)), None)

    def _fail(self, message: str) -> None:
        if not self._has_failed:
            self._has_failed = True
            self._health.other_faults.append(Fault("login", message))

    def _on_sent(self, request: Request) -> None:
        self._in_flight.add(request)

    def _on_answered(self, request: Request) -> None:
        self._in_flight.discard(request)


def _address(url: str) -> str:
    """A login page, whatever `?next=` it is given."""
    return url.partition("#")[0].partition("?")[0].partition("://")[2].rstrip("/")
