"""A browser that knows one page, for ZScrape and Skrapr. It has no network."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright import async_api as playwright

from scrapekit_suite.browser.actions import TabActions
from scrapekit_suite.browser.context import DurableContext
from scrapekit_suite.browser.live import DocumentGoneError, LivePage, in_background
from scrapekit_suite.browser.offline import offline_host
from scrapekit_suite.browser.sandbox import SandboxTabs
from scrapekit_suite.browser.scripts import runtime, script
from scrapekit_suite.browser.test_hooks import BrowserHooks
from scrapekit_suite.core.flow import (
    BLANK,
    LOAD_SECONDS,
    FlowError,
    FlowPlan,
    FlowSettings,
    RefusedError,
    ScriptedExtractor,
    SessionStorage,
    Tab,
)
from scrapekit_suite.core.model import Failed, Found, Skipped
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.workbench.script_errors import extract_with_lines

# The page comes as its scripts left it, so they must not run again. The definition's own may.
_POLICY = "script-src 'unsafe-eval'; frame-src 'none'; object-src 'none'"
# A refresh would move the page on, and a policy of its own could forbid the definition's scripts.
_PRAGMA = re.compile(r"(<meta\s[^<>]*?)\b(http-equiv)", re.IGNORECASE)


class PreviewBrowser:
    """Runs a definition's scripts on the workbench's page. Its tabs stay warm between edits."""

    def __init__(self, settings: FlowSettings) -> None:
        self._settings = replace(settings, attempts=1, tabs=1, pause_scale=0)
        self._host = offline_host(settings)
        chromium, hooks = self._host.chromium, BrowserHooks()
        self._new_sandbox = partial(SandboxTabs, chromium, hooks, self._settings)
        self._sandbox = self._new_sandbox()
        self._warming: asyncio.Task[None] | None = None
        options = {"offline": True, "accept_downloads": False}
        self._context = DurableContext(
            chromium, hooks, runtime("settle", "lean"), options, self._intercept
        )
        self._idle: list[tuple[LivePage, Page, asyncio.Task[None]]] = []
        self._run: _PageRun | None = None

    def extract(self, step: ScriptedExtractor, page: Page, source: Source) -> list[Found]:
        """Run a parser. An error in it is placed at its line, if the parser is in `source`."""
        return self._host.run(self._extract(step, page, source))

    async def _extract(self, step: ScriptedExtractor, page: Page, source: Source) -> list[Found]:
        if self._warming:
            await self._warming
        try:
            return await extract_with_lines(step, self._sandbox, page, source)
        finally:
            self._warming = in_background(self._renew_sandbox())

    async def _renew_sandbox(self) -> None:
        """A parser may change prototypes and globals, which the next edit must not see."""
        used, self._sandbox = self._sandbox, self._new_sandbox()
        in_background(used.close())
        await self._sandbox.evaluate("() => null")

    def drive(self, plan: FlowPlan, page: Page) -> list[Found]:
        """Run a flow on the page. Screenshots and other files are thrown away."""
        with TemporaryDirectory() as folder:
            settings = replace(self._settings, output_folder=Path(folder))
            self._run = run = _PageRun(self, page, settings)
            self._host.run(plan.open(run).read(page.url or BLANK))
        return run.found

    async def take(self, page: Page) -> tuple[LivePage, bool]:
        """A tab, and whether it has just loaded this page."""
        while self._idle:
            live, held, loading = self._idle.pop()
            await loading
            if not live.is_dead:
                return live, held is page
        return await self._context.open(), False

    def take_back(self, live: LivePage, page: Page) -> None:
        self._idle.append((live, page, in_background(_start_over(live, page))))

    async def _intercept(self, context: playwright.BrowserContext) -> None:
        await context.route("**/*", self._respond)

    async def _respond(self, route: playwright.Route) -> None:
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


async def _start_over(live: LivePage, page: Page) -> None:
    """Load the page anew before the next edit comes, since tasks may have changed it."""
    try:
        origin, *_ = await live.evaluate(script("storage"), ["read"], LOAD_SECONDS)
        await live.evaluate(script("storage"), ["clear"], LOAD_SECONDS)
        await live.send("Storage.clearDataForOrigin", origin=origin, storageTypes="all")
        await live.page.goto((page.url or BLANK).partition("#")[0])
    except (FlowError, playwright.Error):
        live.kill()


class _PageRun:
    """See `core.flow.Run`."""

    def __init__(self, browser: PreviewBrowser, page: Page, settings: FlowSettings) -> None:
        self.browser, self.page, self.settings = browser, page, settings
        self.found: list[Found] = []
        self._has_refused = False

    def is_loaded(self, url: str) -> bool:
        return url.partition("#")[0] == (self.page.url or "").partition("#")[0]

    def refuse(self, what: str) -> RefusedError:
        self.found.append(Skipped(f"{what} needs another request, so its later tasks did not run"))
        self._has_refused = True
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
                self.browser.take_back(tab.live, self.page)

    def deliver(self, item: dict[str, Any]) -> None:
        self.found.append(item)

    def queue(self, visit: Visit) -> None:
        self.found.append(Visit(visit.url))

    def skip(self, reason: str, url: str) -> None:
        self.found.append(Skipped(reason))

    def fail(self, reason: str, url: str, detail: str = "") -> None:
        self.found.append(Failed(f"{reason} ({detail})" if detail else reason))

    def lose(self, reason: str, url: str, detail: str = "") -> None:
        # A refusal here is the preview's own, and has its note already.
        if not self._has_refused:
            self.fail(reason, url, detail)

    def remember(self, *fact: Any) -> None:
        """No run is taken up again."""

    def stop(self) -> None:
        """Nothing follows the one page."""


class _PageTab:
    """See `core.flow.Tab`. Any move to another page is refused, and its URL becomes a link."""

    def __init__(self, run: _PageRun, user_agent: str | None) -> None:
        self._run, self.user_agent = run, user_agent
        self.status, self.mime_type = run.page.status, run.page.media_type or "text/html"
        self.live: LivePage | None = None
        self._is_acting = False
        self.actions = TabActions(self, lambda: self.page, run.settings.script_seconds)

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
        is_ready = False
        if not self.live:
            self.live, is_ready = await self._run.browser.take(self._run.page)
        async with self.live.limited(timeout):
            if fresh and "#" in url:
                await self.page.goto(BLANK)
            if not is_ready or url != self.url:
                await self.page.goto(url)

    async def go(self, steps: int, *, timeout: float = LOAD_SECONDS) -> None:
        raise self._run.refuse("a move in the history")

    async def evaluate(self, function: str, *args: Any, timeout: float | None = None) -> Any:
        if not self.live:
            raise self._run.refuse("a tab with no page")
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
        await self.evaluate("(kit) => kit.reveal()")
        assert self.live
        before, self._is_acting = self.url, True
        try:
            async with self.live.limited(None):
                yield
                await self.live.responds(timeout)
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
