"""Logging in, and logging in again when the site has forgotten us."""

import asyncio
from contextlib import suppress
from urllib.parse import parse_qsl

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider

from scrapekit_suite.bridge import download_of, request_for, visit_of
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.health import Fault, Health
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.crawl.errands import fetch_now

_LOGGING_IN = "scrapekit_logging_in"
# Which login a request was sent under.
_SENT_UNDER = "scrapekit_login_number"
_LAST_CHANCE = "scrapekit_last_chance"
_FIRST = 1_000_000


class Session:
    def __init__(self, crawler: Crawler, definition: Definition, health: Health) -> None:
        assert definition.login
        self._crawler = crawler
        self._definition = definition
        self._first = definition.login
        self._health = health
        self._login_pages = {_parts(self._first.url)}
        self._logins = 0
        self._has_failed = False
        self._lock = asyncio.Lock()
        self._repeat_is_out = asyncio.Event()
        self._repeat_is_out.set()
        self._in_flight: set[Request] = set()
        crawler.signals.connect(self._on_sent, signals.request_reached_downloader)
        crawler.signals.connect(self._on_answered, signals.request_left_downloader)

    async def log_in(self, after: int = 0) -> bool:
        """Log in, unless that was done since login `after`; say which. Raises CloseSpider."""
        async with self._lock:
            is_due = self._logins == after and not self._has_failed
            if is_due:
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
            return is_due

    async def check(self, request: Request) -> Request | None:
        """Hold a request while a login is under way. Return it anew if it was sent to log in."""
        meta = request.meta
        if _LOGGING_IN in meta or meta.get("is_robotstxt_request"):
            return None
        if "redirect_urls" in meta and (again := await self.bounce(request, request.url)):
            return again
        await self.log_in()
        if meta.get(_LAST_CHANCE):
            self._repeat_is_out.set()
        elif not self._repeat_is_out.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._repeat_is_out.wait(), 1)
            await self.log_in()
        meta[_SENT_UNDER] = self._logins
        return None

    async def bounce(self, request: Request, led_to: str) -> Request | None:
        """The request anew, if it has led to the login page."""
        visit = visit_of(request)
        if self.is_login(led_to) and not self.is_login(visit.url):
            return await self._repeat(request, visit)
        return None

    async def _repeat(self, bounced: Request, visit: Visit) -> Request:
        """The request that caused a login goes first, so that only a second bounce is its fault."""
        if bounced.meta.get(_LAST_CHANCE):
            self._fail(f"{visit.url} leads to the login page even after logging in again")
        caused_login = await self.log_in(after=bounced.meta.get(_SENT_UNDER, self._logins))
        if caused_login:
            self._repeat_is_out.clear()
        rendering = self._definition.rendering
        again = request_for(visit, bounced.errback, rendering and rendering(visit))
        again.meta.update({_LAST_CHANCE: caused_login, "skip_dupefilter_once": True})
        again.meta["depth"] = bounced.meta.get("depth", 0)
        again.priority = bounced.priority + _FIRST * caused_login
        return again

    def is_login(self, url: str) -> bool:
        """The login page may be given more parameters, such as `next`."""
        address, query = _parts(url)
        return any(address == known and query >= own for known, own in self._login_pages)

    async def _go_through_steps(self) -> None:
        visit: Visit | None = self._first
        while visit:
            # It is the user's own errand, not a crawler's, and a cached form has a stale token.
            meta = {_LOGGING_IN: True, "dont_obey_robotstxt": True, "dont_cache": True}
            try:
                response = await fetch_now(self._crawler, visit, meta)
            except ExtractionError as error:
                raise ExtractionError(f"{visit.url.partition('?')[0]}: {error.message}") from error
            if (download := download_of(response, visit)) is None:
                raise ExtractionError("the login page is not text")
            found = self._definition.read(download.page())
            if visit is self._first and found and _parts(response.url)[0] != _parts(visit.url)[0]:
                # It redirects to the form, whose query is new each time.
                self._login_pages.add((_parts(response.url)[0], frozenset()))
            visit = next((each for each in found if isinstance(each, Visit)), None)

    def _fail(self, message: str) -> None:
        if not self._has_failed:
            self._has_failed = True
            self._health.other_faults.append(Fault("login", message))

    def _on_sent(self, request: Request) -> None:
        self._in_flight.add(request)

    def _on_answered(self, request: Request) -> None:
        self._in_flight.discard(request)


def _parts(url: str) -> tuple[str, frozenset[tuple[str, str]]]:
    address, _, query = url.partition("#")[0].partition("?")
    # A parameter that names the page to come back to is no part of which page this is.
    pairs = frozenset(
        pair for pair in parse_qsl(query, True) if not pair[1].startswith(("/", "http"))
    )
    return address.partition("://")[2].rstrip("/"), pairs
