"""Logs in, and again when the session expires."""

import asyncio
from contextlib import suppress

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from scrapekit_suite._scrapy import download_once, own_task, was_read_from_cache
from scrapekit_suite.components import Component, definition_of
from scrapekit_suite.convert import (
    FILE,
    LOGGING_IN,
    NAVIGATION,
    REUSED,
    is_visit,
    request_for,
    visit_of,
)
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.exceptions import StillRefusedError
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.middlewares.login_refusals import FORBIDDEN, FORM, REDIRECT, Refusals
from scrapekit_suite.middlewares.login_signs import LoginSigns
from scrapekit_suite.middlewares.login_steps import run_login

# Meta keys: which login a request was sent under, and that whoever has the turn deals with it.
_LOGIN_NUMBER = "scrapekit_login_number"
_GOES_ALONE = "scrapekit_alone"
_KEPT_META = ("depth", "is_start_request", "scrapekit_lease")
_ALREADY_HANDLED = dict.fromkeys(
    ("dont_cache", "dont_merge_cookies", "dont_redirect", "dont_retry", _GOES_ALONE), True
)


class LoginMiddleware(Component):
    """Logs in again when a site refuses a request, and repeats the request.

    Other requests wait until that one has its response. So each login gives at least one page,
    and a page that is refused even then shows that logging in does not help it.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        definition = definition_of(crawler)
        assert definition
        self._definition = definition
        self.signs = LoginSigns(definition)
        self._refusals = Refusals(self._is_served)
        self._logins = 0
        self._has_failed = False
        self._turn = asyncio.Lock()
        # The tasks of the requests that are under way.
        self._downloads: set[object] = set()
        self._no_downloads = asyncio.Event()
        self._no_downloads.set()

    async def log_in(self) -> None:
        """Log in for the first time, or wait for a login that is under way. Raises CloseSpider."""
        async with self._turn:
            if not self._logins:
                await self._renew()

    async def process_request(self, request: Request) -> Request | Response | None:
        if _is_exempt(request):
            return None
        if self.signs.is_redirect_to_login(request):
            return await self._on_refusal(request, REDIRECT, None)
        await self.log_in()
        self._stop_if_failed()
        # The task ends only after the response's cookies are in the jar.
        download = own_task()
        download.add_done_callback(self._on_download_ended)
        self._downloads.add(download)
        self._no_downloads.clear()
        request.meta[_LOGIN_NUMBER] = self._logins
        return None

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if _is_exempt(request) or not (is_visit(request) or FILE in request.meta):
            return response
        refusal = self.signs.refusal_in(request, response)
        if refusal:
            return await self._on_refusal(request, refusal, response)
        is_from_the_site = not (was_read_from_cache(request) or REUSED in response.flags)
        if response.status < 400 and is_from_the_site:
            self._refusals.count_served(request)
        return response

    async def _on_refusal(
        self, request: Request, refusal: str, response: Response | None
    ) -> Request | Response:
        """Return the request to schedule again, or the page's last response."""
        repeat = self._repeat_of(request)
        if was_read_from_cache(request):  # which says nothing about this session
            return repeat
        # Whoever has the turn must not wait for a download that is waiting for the turn.
        self._on_download_ended(own_task())
        async with self._turn:
            self._stop_if_failed()
            if request.meta.get(_LOGIN_NUMBER) != self._logins:
                return repeat
            # The middlewares have dealt with the response by the time it stands in for this one's.
            request.meta.update(_ALREADY_HANDLED)
            if not await self._refusals.is_worth_a_login(refusal):
                return await self._give_up(repeat, refusal, response)
            await self._renew()
            result, still = await self._fetch_alone(repeat)
            if not still:
                if isinstance(result, Response) and result.status < 400:
                    self._refusals.count_served(repeat, is_cured=True)
                return result
            response = result if isinstance(result, Response) else None
            if response and still == FORM and self.signs.accept_form_beside(response):
                return response
            self._refusals.count_vain_login()
            return await self._give_up(repeat, still, response)

    async def _give_up(self, request: Request, refusal: str, response: Response | None) -> Response:
        """Fail a page that a login does not help, or the run if it helps no page."""
        reason = f"{refusal}, even after logging in again"
        if await self._refusals.is_hopeless(refusal):
            count = self._refusals.in_a_row
            others = f" (the last of {count} pages in a row)" if count > 1 else ""
            self._fail(f"{request.url}{others} gets {reason}")
        if response and refusal == FORBIDDEN and self._refusals.has_been_served:
            return response
        raise StillRefusedError(reason)

    def _repeat_of(self, request: Request) -> Request:
        """Return the request as it was before its redirects."""
        meta = request.meta
        if request.callback is NO_CALLBACK and not is_visit(request):  # it downloads a file
            kept = {key: meta[key] for key in meta if not key.startswith(("redirect_", "cache_"))}
            repeat = request.replace(url=meta.get("redirect_urls", [request.url])[0], meta=kept)
        else:
            repeat = request_for(visit_of(request), request.errback, self._definition.rendering)
            repeat.meta.update({key: meta[key] for key in _KEPT_META if key in meta})
            repeat.meta["skip_dupefilter_once"] = True
            repeat.priority = request.priority
        # An HTTP cache now holds the refusal.
        repeat.meta["dont_cache"] = True
        return repeat

    async def _renew(self) -> None:
        self._stop_if_failed()
        # A late response under the old session could set a cookie that spoils the new one.
        await self._no_downloads.wait()
        try:
            await run_login(self.crawler, self._definition, self.signs, self._logins > 0)
        except ExtractionError as error:
            self._fail(error.reason)
        self._logins += 1
        self.crawler.stats.set_value("scrapekit/logins", self._logins)

    async def _is_served(self, visit: Visit) -> bool:
        request = request_for(visit._replace(once=False), None, self._definition.rendering)
        request.meta["dont_cache"] = True
        with suppress(Exception):  # a download that fails shows nothing, and a login is harmless
            result, refusal = await self._fetch_alone(request)
            return isinstance(result, Response) and not refusal
        return False

    async def _fetch_alone(self, request: Request) -> tuple[Request | Response, str | None]:
        """Return what a request comes to, and how it was refused if it was.

        Its redirects and retries are followed here, since the scheduler promises no order.
        """
        request.meta[_GOES_ALONE] = True
        result: Request | Response = request
        while isinstance(result, Request) and self.crawler.engine.running:
            if self.signs.is_redirect_to_login(result):
                return result, REDIRECT
            request = result
            result = await download_once(self.crawler, request)
        if isinstance(result, Request):
            del result.meta[_GOES_ALONE]
            return result, None
        result.request = result.request or request
        del result.meta[_GOES_ALONE]
        return result, self.signs.refusal_in(request, result)

    def _fail(self, message: str) -> None:
        self._has_failed = True
        health_of(self.crawler).fail("login", message)
        self._stop_if_failed()

    def _stop_if_failed(self) -> None:
        if self._has_failed:
            raise CloseSpider("login", error=True)

    def _on_download_ended(self, download: object) -> None:
        self._downloads.discard(download)
        if not self._downloads:
            self._no_downloads.set()


def _is_exempt(request: Request) -> bool:
    """Whether it is part of a login, or is made on behalf of a request that has passed already."""
    meta = request.meta
    is_on_behalf = meta.get("is_robotstxt_request") or NAVIGATION in meta
    return bool(LOGGING_IN in meta or _GOES_ALONE in meta or is_on_behalf)
