"""The tabs of one crawl: one context, and pages that are lent again and again."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http.request import NO_CALLBACK

from scrapekit_suite.browser.challenges import Challenges
from scrapekit_suite.browser.context import DurableContext
from scrapekit_suite.browser.interceptor import Interceptor
from scrapekit_suite.browser.launch import Chromium
from scrapekit_suite.browser.live import LivePage, in_background
from scrapekit_suite.browser.policy import Policy
from scrapekit_suite.browser.proxy import Proxy
from scrapekit_suite.browser.requests import ONE_EXCHANGE
from scrapekit_suite.browser.scripts import runtime, script
from scrapekit_suite.browser.tab import BrowserTab
from scrapekit_suite.browser.tab_state import TabState
from scrapekit_suite.browser.test_hooks import BrowserHooks
from scrapekit_suite.core.flow import FlowSettings, RetryableError, SessionStorage, TaskError
from scrapekit_suite.core.urls import WEB_SCHEMES, resolve

# A page's process never gives back all that its documents took.
_DOCUMENTS_IN_A_TAB = 200
_TIDY_SECONDS = 2


class TabPermit:
    """A share of the limit on tabs."""

    def __init__(self, permits: asyncio.Semaphore) -> None:
        self._permits = permits
        self._is_held = False

    async def take(self) -> None:
        await self._permits.acquire()
        self._is_held = True

    def give_back(self) -> None:
        if self._is_held:
            self._is_held = False
            self._permits.release()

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
    """Opens and lends the tabs of one crawl, which share one context."""

    def __init__(
        self,
        crawler: Crawler,
        chromium: Chromium,
        hooks: BrowserHooks,
        settings: FlowSettings,
        policy: Policy,
        proxy: Proxy | None,
    ) -> None:
        self.settings = settings
        self.policy = policy
        self.proxy = proxy
        self.retry_statuses = frozenset(map(int, crawler.settings.getlist("RETRY_HTTP_CODES")))
        self._crawler = crawler
        options = _context_options(crawler, proxy)
        self.interceptor = Interceptor(crawler, policy, proxy, Challenges(options))
        self._user_agent: str | None = options.get("user_agent")
        parts = {"exact": ["settle"], "lean": ["settle", "lean"], "static": ["lean"]}[policy.render]
        self.context = DurableContext(
            chromium, hooks, runtime(*parts), options, self.interceptor.install
        )
        self._permits = asyncio.Semaphore(settings.tabs)
        self._idle: list[tuple[TabState, asyncio.Task[None]]] = []

    async def open(self) -> TabState:
        live = await self.context.open()
        state = TabState(live)
        state.on_page = lambda: self._count_page(state)
        self.interceptor.watch(state)
        await live.send("Page.enable")
        if self.policy.is_static:
            await live.send("Emulation.setScriptExecutionDisabled", value=True)
        return state

    @asynccontextmanager
    async def lend(
        self,
        user_agent: str | None = None,
        storage: SessionStorage | None = None,
        rendered: Request | None = None,
    ) -> AsyncIterator[BrowserTab]:
        permit = TabPermit(self._permits)
        await permit.take()
        try:
            tab = BrowserTab(self, await self.take(), permit, user_agent, storage, rendered)
            try:
                yield tab
            finally:
                self._take_back(tab.state)
        finally:
            permit.give_back()

    async def take(self) -> TabState:
        while self._idle:
            state, tidying = self._idle.pop(0)
            await asyncio.wait([tidying])
            if not state.live.is_dead:
                return state
        return await self.open()

    async def close_when_idle(self) -> None:
        """Close the context once every tab is back. A later loan would open another."""
        async with AsyncExitStack() as permits:
            for _ in range(self.settings.tabs):
                await permits.enter_async_context(self._permits)
            self._idle.clear()
            await self.context.close()
            self.context.stop_backing_up()

    async def set_user_agent(self, state: TabState, user_agent: str | None) -> None:
        if user_agent != state.user_agent:
            wanted = user_agent or self._user_agent or ""
            await state.live.send("Emulation.setUserAgentOverride", userAgent=wanted)
            state.user_agent = user_agent

    async def fetch(self, url: str, live: LivePage, user_agent: str | None) -> bytes:
        """Download a URL with the browser's cookies. Each redirect is checked, and gets its own."""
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
                raise self.interceptor.error_for(error, url) from error
            if response.status in self.retry_statuses:
                raise RetryableError(f"HTTP {response.status}")
            if response.status >= 400:
                raise TaskError(f"HTTP {response.status}")
            location = response.headers.get("Location")
            if not (location and 300 <= response.status < 400):
                return response.body
            url = resolve(url, location.decode(errors="replace")) or ""
            if not url.startswith(WEB_SCHEMES):
                raise TaskError("a redirect leads to a URL that is not http or https")
        raise TaskError("too many redirects")

    def _count_page(self, state: TabState) -> None:
        is_page = state.status < 400
        if self.policy.health and is_page and not state.rendered:
            self.policy.health.count_page()

    def _take_back(self, state: TabState) -> None:
        state.is_in_use, state.rendered = False, None
        state.drop_navigation()
        is_worn = state.documents >= _DOCUMENTS_IN_A_TAB or len(self._idle) >= self.settings.tabs
        # Only the storage of the origin that a tab is on can be cleared.
        has_strayed = len(state.origins) > 1 or not state.url.startswith(WEB_SCHEMES)
        if is_worn or state.is_busy or state.has_had_input or (state.origins and has_strayed):
            state.live.kill()
        else:
            state.origins.clear()
            self._idle.append((state, in_background(self._tidy(state.live))))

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
        # A service worker would serve navigations that the interceptor never sees.
        "service_workers": "block",
        "user_agent": settings["USER_AGENT"] or None,
    }
    if proxy:
        options["proxy"] = proxy.for_playwright(settings["HTTPPROXY_AUTH_ENCODING"])
    own: dict[str, Any] = settings.getdict("PLAYWRIGHT_CONTEXTS").get("default", {})
    return options | own
