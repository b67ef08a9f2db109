"""Logging in, and logging in again when the site has forgotten us."""

import asyncio
from urllib.parse import parse_qsl

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.defer import maybe_deferred_to_future

from scrapekit_suite.convert import NAVIGATION, download_of, is_visit, request_for, visit_of
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.inline_requests import fetch_now

_LOGGING_IN = "scrapekit_logging_in"
# Which login a request was sent under.
_SENT_UNDER = "scrapekit_login_number"
_ALONE = "scrapekit_alone"
_KEPT = ("depth", "is_start_request", "scrapekit_lease")
_ALREADY_HANDLED = dict.fromkeys(
    ("dont_cache", "dont_merge_cookies", "dont_redirect", "dont_retry"), True
)


class Session:
    """A login has the site to itself, and so has the request that caused it, up to its answer.

    So each login gives at least one page, and a second bounce can only be that page's fault.
    """

    def __init__(self, crawler: Crawler, definition: Definition, health: Health) -> None:
        assert definition.login
        self._crawler = crawler
        self._definition = definition
        self._first = definition.login
        self._health = health
        self._login_pages = {_parts(self._first.url)}
        self._logins = 0
        self._has_failed = False
        self._turn = asyncio.Lock()
        self._exchanges: set[object] = set()
        self._quiet = asyncio.Event()
        self._quiet.set()

    async def log_in(self) -> None:
        """The first login, unless it is done. Raises CloseSpider."""
        async with self._turn:
            if not self._logins:
                await self._renew()

    async def check(self, request: Request) -> Request | Response | None:
        """Hold a request while a login is under way, and stop one that was sent to log in."""
        meta = request.meta
        # The last two are made on behalf of a request that has passed already.
        if _LOGGING_IN in meta or meta.get("is_robotstxt_request") or NAVIGATION in meta:
            return None
        if "redirect_urls" in meta and (instead := await self.bounce(request, request.url)):
            return instead
        if _ALONE in meta:
            return None
        await self.log_in()
        self._stop_if_failed()
        # Scrapy gives each exchange a task, which ends only after its cookies are in the jar.
        exchange = asyncio.current_task()
        assert exchange
        self._exchanges.add(exchange)
        self._quiet.clear()
        exchange.add_done_callback(self._on_ended)
        meta[_SENT_UNDER] = self._logins
        return None

    async def bounce(self, request: Request, led_to: str) -> Request | Response | None:
        """If a request has led to the login page: the request anew, or the answer to that."""
        if not self.is_login(led_to) or self.is_login((again := self._anew(request)).url):
            return None
        if _ALONE in request.meta:
            self._fail(f"{again.url} leads to the login page even after logging in again")
            self._stop_if_failed()
        # Whoever has the turn must not wait for an exchange that is waiting for the turn.
        self._on_ended(asyncio.current_task())
        async with self._turn:
            if request.meta.get(_SENT_UNDER) != self._logins:
                return again
            await self._renew()
            # The middlewares have dealt with the answer by the time it stands in for this one's.
            request.meta.update(_ALREADY_HANDLED)
            return await self._fetch_alone(again)

    def _anew(self, request: Request) -> Request:
        """The request as it was before its redirects."""
        meta = request.meta
        if request.callback is NO_CALLBACK and not is_visit(request):  # it downloads a file
            kept = {key: value for key, value in meta.items() if not key.startswith("redirect_")}
            return request.replace(url=meta.get("redirect_urls", [request.url])[0], meta=kept)
        again = request_for(visit_of(request), request.errback, self._definition.rendering)
        again.meta.update({key: meta[key] for key in _KEPT if key in meta})
        again.meta["skip_dupefilter_once"] = True
        again.priority = request.priority
        return again

    async def _renew(self) -> None:
        self._stop_if_failed()
        # A late answer under the old session could set a cookie that spoils the new one.
        await self._quiet.wait()
        try:
            await self._go_through_steps()
        except ExtractionError as error:
            self._fail(error.reason)
        self._logins += 1
        self._crawler.stats.set_value("scrapekit/logins", self._logins)
        self._stop_if_failed()

    async def _fetch_alone(self, request: Request) -> Request | Response:
        """Past the scheduler, whose order nobody promises, through all redirects and retries."""
        engine = self._crawler.engine
        request.meta[_ALONE] = True
        result: Request | Response = request
        while isinstance(result, Request) and engine.running:
            request = result
            result = await maybe_deferred_to_future(engine.downloader.fetch(request))
        if isinstance(result, Response):
            result.request = result.request or request
        del result.meta[_ALONE]
        return result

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
        self._has_failed = True
        self._health.fail_check("login", message)

    def _stop_if_failed(self) -> None:
        if self._has_failed:
            raise CloseSpider("login", error=True)

    def _on_ended(self, exchange: object) -> None:
        self._exchanges.discard(exchange)
        if not self._exchanges:
            self._quiet.set()


def _parts(url: str) -> tuple[str, frozenset[tuple[str, str]]]:
    address, _, query = url.partition("#")[0].partition("?")
    # A parameter that names the page to come back to is no part of which page this is.
    pairs = frozenset(
        pair for pair in parse_qsl(query, True) if not pair[1].startswith(("/", "http"))
    )
    return address.partition("://")[2].rstrip("/"), pairs
