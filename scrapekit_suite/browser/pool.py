"""The tabs of one crawl: one context, and pages that are lent again and again."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http.request import NO_CALLBACK

from scrapekit_suite.browser.challenges import Challenges
from scrapekit_suite.browser.interceptor import ONE_EXCHANGE, Gate
from scrapekit_suite.browser.launch import Chromium
from scrapekit_suite.browser.live import LivePage, in_background
from scrapekit_suite.browser.policy import Policy
from scrapekit_suite.browser.proxy import Proxy
from scrapekit_suite.browser.scripts import runtime, script
from scrapekit_suite.browser.session import Session
from scrapekit_suite.browser.tab import BrowserTab
from scrapekit_suite.browser.tab_state import Progress
from scrapekit_suite.core.flow import FlowSettings, RetryableError, SessionStorage, TaskError
from scrapekit_suite.core.urls import WEB_SCHEMES, resolve

# A page's process never gives back all that its documents took.
_DOCUMENTS_IN_A_TAB = 200
_TIDY_SECONDS = 2


class Turn:
    """A share of the limit on tabs."""

    def __init__(self, turns: asyncio.Semaphore) -> None:
        self._turns = turns
        self._is_held = False

    async def take(self) -> None:
        await self._turns.acquire()
        self._is_held = True

    def give_back(self) -> None:
        if self._is_held:
            self._is_held = False
            self._turns.release()

    @asynccontextmanager
    async def given_up(self) -> AsyncIterator[None]:
        was_held = self._is_held
        self.give_back()
        try:
            yield
        except asyncio.CancelledError:
            was_held = False
            raise
        finally:
            if was_held:
                await self.take()


class Pool:
    def __init__(
        self,
        crawler: Crawler,
        chromium: Chromium,
        settings: FlowSettings,
        policy: Policy,
        proxy: Proxy | None,
    ) -> None:
        self.settings = settings
        self.policy = policy
        self.retry_statuses = frozenset(map(int, crawler.settings.getlist("RETRY_HTTP_CODES")))
        self._crawler = crawler
        options = _context_options(crawler, proxy)
        self.gate = Gate(crawler, policy, proxy, Challenges(options))
        self._user_agent: str | None = options.get("user_agent")
        parts = () if policy.render == "exact" else ("lean",)
        self.session = Session(chromium, runtime(*parts), options, self.gate.install)
        self._turns = asyncio.Semaphore(settings.tabs)
        self._idle: list[tuple[Progress, asyncio.Task[None]]] = []

    async def open(self) -> Progress:
        live = await self.session.open()
        progress = Progress(live)
        progress.on_page = lambda: self._count_page(progress)
        self.gate.watch(progress)
        await live.send("Page.enable")
        if self.policy.is_static:
            await live.send("Emulation.setScriptExecutionDisabled", value=True)
        return progress

    @asynccontextmanager
    async def lend(
        self,
        user_agent: str | None = None,
        storage: SessionStorage | None = None,
        model: Request | None = None,
    ) -> AsyncIterator[BrowserTab]:
        turn = Turn(self._turns)
        await turn.take()
        try:
            tab = BrowserTab(self, await self.take(), turn, user_agent, storage, model)
            try:
                yield tab
            finally:
                self._take_back(tab.progress)
        finally:
            turn.give_back()

    async def take(self) -> Progress:
        while self._idle:
            progress, tidying = self._idle.pop(0)
            await asyncio.wait([tidying])
            if not progress.live.is_dead:
                return progress
        return await self.open()

    async def set_user_agent(self, progress: Progress, user_agent: str | None) -> None:
        if user_agent != progress.user_agent:
            wanted = user_agent or self._user_agent or ""
            await progress.live.send("Emulation.setUserAgentOverride", userAgent=wanted)
            progress.user_agent = user_agent

    async def fetch(self, url: str, live: LivePage, user_agent: str | None) -> bytes:
        """Redirects are followed here, so that each hop is in scope and gets its own cookies."""
        for _ in range(self._crawler.settings.getint("REDIRECT_MAX_TIMES") + 1):
            async with live.limited(None):
                cookies = await live.page.context.cookies(url)
            header = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in cookies)
            given = {"Cookie": header, "User-Agent": user_agent}
            headers = {name: value for name, value in given.items() if value}
            meta = {**ONE_EXCHANGE, "dont_retry": True}
            try:
                self.policy.check(url)
                request = Request(url, NO_CALLBACK, headers=headers, meta=meta)
                download = asyncio.ensure_future(self._crawler.engine.download_async(request))
                response = await asyncio.shield(download)
            except Exception as error:
                raise self.gate.fault_for(error, url) from error
            if response.status in self.retry_statuses:
                raise RetryableError(f"HTTP {response.status}")
            location = response.headers.get("Location")
            if not (location and 300 <= response.status < 400):
                return response.body
            url = resolve(url, location.decode(errors="replace")) or ""
            if not url.startswith(WEB_SCHEMES):
                raise TaskError("a redirect leads to a URL that is not http or https")
        raise TaskError("too many redirects")

    def _count_page(self, progress: Progress) -> None:
        is_page = progress.status not in self.retry_statuses
        if self.policy.health and is_page and not progress.model:
            self.policy.health.count_page()

    def _take_back(self, progress: Progress) -> None:
        progress.is_in_use, progress.model = False, None
        progress.drop_passage()
        is_worn = progress.documents >= _DOCUMENTS_IN_A_TAB or len(self._idle) >= self.settings.tabs
        # Only the storage of the origin that a tab is on can be cleared.
        has_strayed = len(progress.origins) > 1 or not progress.url.startswith(WEB_SCHEMES)
        if (
            is_worn
            or progress.is_busy
            or progress.has_had_input
            or (progress.origins and has_strayed)
        ):
            progress.live.kill()
        else:
            progress.origins.clear()
            self._idle.append((progress, in_background(self._tidy(progress.live))))

    async def _tidy(self, live: LivePage) -> None:
        try:
            await live.evaluate(script("storage"), ["clear"], _TIDY_SECONDS)
        except Exception:
            live.kill()


def _context_options(crawler: Crawler, proxy: Proxy | None) -> dict[str, Any]:
    settings = crawler.settings
    options: dict[str, Any] = {
        "accept_downloads": False,
        "bypass_csp": True,
        "ignore_https_errors": not settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
        # A service worker would answer navigations from behind the gate.
        "service_workers": "block",
        "user_agent": settings["USER_AGENT"] or None,
    }
    if proxy:
        options["proxy"] = proxy.for_playwright(settings["HTTPPROXY_AUTH_ENCODING"])
    own: dict[str, Any] = settings.getdict("PLAYWRIGHT_CONTEXTS").get("default", {})
    return options | own
