"""Logs in, and again when the session expires."""

import asyncio

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from scrapekit_suite._scrapy import download_once, own_task, was_read_from_cache
from scrapekit_suite.components import Component, definition_of
from scrapekit_suite.convert import NAVIGATION, RENDER, is_visit, request_for, visit_of
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.middlewares.login_steps import LOGGING_IN, LoginSteps

# Meta keys: which login a request was sent under, and that it is the first after a login.
_LOGIN_NUMBER = "scrapekit_login_number"
_GOES_ALONE = "scrapekit_alone"
_KEPT_META = ("depth", "is_start_request", "scrapekit_lease")
_ALREADY_HANDLED = dict.fromkeys(
    ("dont_cache", "dont_merge_cookies", "dont_redirect", "dont_retry"), True
)


class LoginMiddleware(Component):
    """Logs in again when a request is redirected to the login page, and repeats the request.

    Other requests wait until that one has its response. So each login gives at least one page,
    and a page that leads to the login page even then shows that logging in does not help.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        definition = definition_of(crawler)
        assert definition
        self._rendering = definition.rendering
        self.steps = LoginSteps(crawler, definition)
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
        meta = request.meta
        # The last two are made on behalf of a request that has passed already.
        if LOGGING_IN in meta or meta.get("is_robotstxt_request") or NAVIGATION in meta:
            return None
        if "redirect_urls" in meta and self._is_sent_to_login(request, request.url):
            return await self._log_in_and_repeat(request)
        if _GOES_ALONE in meta:
            return None
        await self.log_in()
        self._stop_if_failed()
        # The task ends only after the response's cookies are in the jar.
        download = own_task()
        download.add_done_callback(self._on_download_ended)
        self._downloads.add(download)
        self._no_downloads.clear()
        meta[_LOGIN_NUMBER] = self._logins
        return None

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        # The browser follows redirects by itself.
        if RENDER in request.meta and self._is_sent_to_login(request, response.url):
            return await self._log_in_and_repeat(request)
        return response

    def _is_sent_to_login(self, request: Request, led_to: str) -> bool:
        is_login_page = self.steps.is_login_page
        return is_login_page(led_to) and not is_login_page(self._repeat_of(request).url)

    async def _log_in_and_repeat(self, request: Request) -> Request | Response:
        """Return the request to schedule again, or the response to its repetition."""
        repeat = self._repeat_of(request)
        if _GOES_ALONE in request.meta:
            self._fail(f"{repeat.url} leads to the login page even after logging in again")
            self._stop_if_failed()
        if was_read_from_cache(request):  # which says nothing about this session
            return repeat
        # Whoever has the turn must not wait for a download that is waiting for the turn.
        self._on_download_ended(own_task())
        async with self._turn:
            if request.meta.get(_LOGIN_NUMBER) != self._logins:
                return repeat
            await self._renew()
            # The middlewares have dealt with the response by the time it stands in for this one's.
            request.meta.update(_ALREADY_HANDLED)
            return await self._fetch_alone(repeat)

    def _repeat_of(self, request: Request) -> Request:
        """Return the request as it was before its redirects."""
        meta = request.meta
        if request.callback is NO_CALLBACK and not is_visit(request):  # it downloads a file
            kept = {key: meta[key] for key in meta if not key.startswith(("redirect_", "cache_"))}
            repeat = request.replace(url=meta.get("redirect_urls", [request.url])[0], meta=kept)
        else:
            repeat = request_for(visit_of(request), request.errback, self._rendering)
            repeat.meta.update({key: meta[key] for key in _KEPT_META if key in meta})
            repeat.meta["skip_dupefilter_once"] = True
            repeat.priority = request.priority
        # An HTTP cache now holds the redirect to the login page.
        repeat.meta["dont_cache"] = True
        return repeat

    async def _renew(self) -> None:
        self._stop_if_failed()
        # A late response under the old session could set a cookie that spoils the new one.
        await self._no_downloads.wait()
        try:
            await self.steps.run()
        except ExtractionError as error:
            self._fail(error.reason)
        self._logins += 1
        self.crawler.stats.set_value("scrapekit/logins", self._logins)
        self._stop_if_failed()

    async def _fetch_alone(self, request: Request) -> Request | Response:
        """Follow a request's redirects and retries here: the scheduler promises no order."""
        request.meta[_GOES_ALONE] = True
        result: Request | Response = request
        while isinstance(result, Request) and self.crawler.engine.running:
            request = result
            result = await download_once(self.crawler, request)
        if isinstance(result, Response):
            result.request = result.request or request
        del result.meta[_GOES_ALONE]
        return result

    def _fail(self, message: str) -> None:
        self._has_failed = True
        health_of(self.crawler).fail("login", message)

    def _stop_if_failed(self) -> None:
        if self._has_failed:
            raise CloseSpider("login", error=True)

    def _on_download_ended(self, download: object) -> None:
        self._downloads.discard(download)
        if not self._downloads:
            self._no_downloads.set()
