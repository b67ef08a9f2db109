"""A browser that knows one page, for ZScrape and Skrapr. It has no network."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright import async_api as playwright

from scrapekit_suite.browser.launch import Chromium, launch_options
from scrapekit_suite.browser.live import DocumentGoneError, LivePage
from scrapekit_suite.browser.sandbox import SandboxTabs
from scrapekit_suite.browser.scripts import runtime, script
from scrapekit_suite.browser.session import Session
from scrapekit_suite.core.flow import (
    BLANK,
    LOAD_SECONDS,
    FlowPlan,
    FlowSettings,
    RefusedError,
    ScriptedExtractor,
    SessionStorage,
    Tab,
)
from scrapekit_suite.core.model import Failed, Found, Skipped
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.visit import Visit

# For the connections that a browser opens ahead of any request.
_NO_NETWORK = ("--host-resolver-rules=MAP * ~NOTFOUND",)
# The page comes as its scripts left it, so they must not run again. The definition's own may.
_POLICY = "default-src 'none'; script-src 'unsafe-eval'; style-src 'unsafe-inline'"
# A refresh would move the page on, and a policy of its own could forbid the definition's scripts.
_PRAGMA = re.compile(r"(<meta\s[^<>]*?)\b(http-equiv)", re.IGNORECASE)


class OfflineBrowser:
    """It stays warm between edits, and ends with its process."""

    def __init__(self, settings: FlowSettings) -> None:
        self._settings = replace(settings, attempts=1, tabs=1, pause_scale=0)
        self._loop = asyncio.new_event_loop()
        chromium = Chromium(self._launch)
        self._sandbox = SandboxTabs(chromium, self._settings)
        options = {"offline": True, "accept_downloads": False}
        self._session = Session(chromium, runtime(), options, self._intercept)
        self._idle: list[LivePage] = []
        self._run: _PageRun | None = None

    def extract(self, step: ScriptedExtractor, page: Page) -> list[Found]:
        return self._loop.run_until_complete(step.extract_in(self._sandbox, page))

    def drive(self, plan: FlowPlan, page: Page) -> list[Found]:
        """Screenshots and other files are thrown away."""
        with TemporaryDirectory() as folder:
            settings = replace(self._settings, output_folder=Path(folder))
            self._run = run = _PageRun(self, page, settings)
            self._loop.run_until_complete(plan.open(run).read(page.url or BLANK))
        return run.found

    async def take(self) -> LivePage:
        self._idle = [live for live in self._idle if not live.is_dead]
        return self._idle.pop() if self._idle else await self._session.open()

    async def take_back(self, live: LivePage) -> None:
        """What one edit leaves behind must not change the result of the next."""
        if not live.is_dead:
            origin, *_ = await live.evaluate(script("storage"), ["read"], LOAD_SECONDS)
            await live.evaluate(script("storage"), ["clear"], LOAD_SECONDS)
            await live.send("Storage.clearDataForOrigin", origin=origin, storageTypes="all")
            self._idle.append(live)

    async def _launch(self, stack: AsyncExitStack) -> playwright.Browser:
        kind = (await stack.enter_async_context(playwright.async_playwright())).chromium
        own = {"args": _NO_NETWORK}
        return await kind.launch(**launch_options(kind, self._settings.browser, False, own))

    async def _intercept(self, context: playwright.BrowserContext) -> None:
        await context.route("**/*", self._answer)

    async def _answer(self, route: playwright.Route) -> None:
        run, request = self._run, route.request
        is_top = request.is_navigation_request() and request.frame.parent_frame is None
        if run and is_top and request.method == "GET" and run.is_loaded(request.url):
            kind = f"{run.page.media_type or 'text/html'}; charset=utf-8"
            headers = {"Content-Type": kind, "Content-Security-Policy": _POLICY}
            body = _PRAGMA.sub(r"\1data-\2", run.page.text) if "html" in kind else run.page.text
            await route.fulfill(status=run.page.status, headers=headers, body=body)
            return
        if run and is_top:
            run.found.append(Visit(request.url, method=request.method))
        # Unlike any other error, this one leaves a tab on its page.
        await route.abort("aborted")


class _PageRun:
    """See `core.flow.Run`."""

    def __init__(self, browser: OfflineBrowser, page: Page, settings: FlowSettings) -> None:
        self.browser, self.page, self.settings = browser, page, settings
        self.found: list[Found] = []

    def is_loaded(self, url: str) -> bool:
        return url.partition("#")[0] == (self.page.url or "").partition("#")[0]

    def refuse(self, what: str) -> RefusedError:
        self.found.append(Skipped(f"{what} needs another request, so its later tasks did not run"))
        return RefusedError()

    async def main_tab(self) -> Tab:
        raise self.refuse("the main tab")

    @asynccontextmanager
    async def tab(
        self, *, user_agent: str | None = None, storage: SessionStorage | None = None
    ) -> AsyncIterator[Tab]:
        tab = _PageTab(self, user_agent)
        try:
            yield tab
        finally:
            if tab.live:
                await self.browser.take_back(tab.live)

    def deliver(self, item: dict[str, Any]) -> None:
        self.found.append(item)

    def queue(self, visit: Visit) -> None:
        self.found.append(Visit(visit.url))

    def skip(self, reason: str, url: str) -> None:
        self.found.append(Skipped(reason))

    def fail(self, reason: str, url: str, detail: str = "") -> None:
        self.found.append(Failed(f"{reason} ({detail})" if detail else reason))

    def stop(self) -> None:
        """Nothing follows the one page."""


class _PageTab:
    """See `core.flow.Tab`. Any move to another page is refused, and its URL becomes a link."""

    def __init__(self, run: _PageRun, user_agent: str | None) -> None:
        self._run, self.user_agent = run, user_agent
        self.status, self.mime_type = run.page.status, run.page.media_type or "text/html"
        self.live: LivePage | None = None
        self._is_acting = False

    @property
    def page(self) -> playwright.Page:
        assert self.live
        return self.live.page

    @property
    def url(self) -> str:
        return self.live.page.url if self.live else BLANK

    async def goto(
        self,
        url: str,
        *,
        referrer: str | None = None,
        user_agent: str | None = None,
        fresh: bool = False,
        timeout: float = LOAD_SECONDS,
    ) -> None:
        if not self._run.is_loaded(url):
            self._run.found.append(Visit(url))
            raise self._run.refuse("a navigation")
        is_new = self.live is None
        self.live = live = self.live or await self._run.browser.take()
        async with live.limited(timeout):
            if (is_new or fresh) and "#" in url:
                await live.page.goto(BLANK)
            await live.page.goto(url)

    async def go(self, steps: int, *, timeout: float = LOAD_SECONDS) -> None:
        raise self._run.refuse("a move in the history")

    async def evaluate(self, function: str, *args: Any, timeout: float | None = None) -> Any:
        self.live = self.live or await self._run.browser.take()
        try:
            seconds = timeout or self._run.settings.script_seconds
            return await self.live.evaluate(function, args, seconds)
        except DocumentGoneError:
            if not self._is_acting:
                raise
            return None

    @asynccontextmanager
    async def acting(
        self, *, navigates: bool = False, timeout: float = LOAD_SECONDS
    ) -> AsyncIterator[None]:
        self.live = live = self.live or await self._run.browser.take()
        before, self._is_acting = self.url, True
        try:
            async with live.limited(None):
                yield
                await live.answers(timeout)
        finally:
            self._is_acting = False
        if navigates and self.url == before:
            raise self._run.refuse("a navigation")

    async def session_storage(self) -> SessionStorage:
        origin, session, _ = await self.evaluate(script("storage"), "read")
        return SessionStorage(origin, dict(session))

    async def fetch(self, url: str) -> bytes:
        raise self._run.refuse("a download")

    def waiting(self) -> AbstractAsyncContextManager[None]:
        return nullcontext()
