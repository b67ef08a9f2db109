"""A browser for saved pages: outside any crawl, with no Scrapy and no network."""

import asyncio
import atexit
import os
import threading
import weakref
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from scrapekit_suite.browser.test_hooks import BrowserHooks, Clock
from scrapekit_suite.core.flow import FlowSettings, ScriptedExtractor
from scrapekit_suite.core.page import Page

if TYPE_CHECKING:
    from playwright.async_api import Browser

    from scrapekit_suite.browser.sandbox import SandboxTabs

_T = TypeVar("_T")
# Only the extractors that were used last keep their tab.
_SANDBOXES_KEPT = 4
# For the connections that a browser opens ahead of any request.
_NO_NETWORK = ("--host-resolver-rules=MAP * ~NOTFOUND",)
_lock = threading.Lock()
# What time it is for scripts, if not the real one.
clock: ContextVar[Clock | None] = ContextVar("clock", default=None)


class OfflineHost:
    """Runs Chromium on a thread of its own, from its first use until the process ends."""

    def __init__(self, program: str | None) -> None:
        from scrapekit_suite.browser.launch import Chromium

        self.chromium = Chromium(self._launch)
        self._program = program
        self._process = os.getpid()
        self._sandboxes: dict[tuple[weakref.ref[ScriptedExtractor], Clock | None], SandboxTabs] = {}
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="browser", daemon=True).start()
        atexit.register(self._close)

    def run(self, work: Coroutine[Any, Any, _T]) -> _T:
        """Run a coroutine on the browser's thread, and wait for its result."""
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    async def extract(
        self, extractor: ScriptedExtractor, page: Page, settings: FlowSettings, time: Clock | None
    ) -> list[Any]:
        from scrapekit_suite.browser.sandbox import SandboxTabs

        key = weakref.ref(extractor), time
        sandbox = self._sandboxes.pop(key, None)
        if sandbox is None:
            sandbox = SandboxTabs(self.chromium, BrowserHooks(time), replace(settings, tabs=1))
        self._sandboxes[key] = sandbox
        if len(self._sandboxes) > _SANDBOXES_KEPT:
            oldest = next(iter(self._sandboxes))
            await self._sandboxes.pop(oldest).close()
        return await extractor.extract_in(sandbox, page)

    async def _launch(self, stack: AsyncExitStack) -> "Browser":
        from playwright.async_api import async_playwright

        from scrapekit_suite.browser.launch import launch_options

        kind = (await stack.enter_async_context(async_playwright())).chromium
        options = launch_options(kind, self._program, False, {"args": _NO_NETWORK})
        return await kind.launch(**options)

    def _close(self) -> None:
        if os.getpid() == self._process:
            self.run(self.chromium.close())


def offline_host(settings: FlowSettings) -> OfflineHost:
    """Return this process's host. A forked process has no use for its parent's thread."""
    return _host_for(os.getpid(), settings.browser)


@cache
def _host_for(process: int, program: str | None) -> OfflineHost:
    return OfflineHost(program)


def extract(extractor: ScriptedExtractor, page: Page, settings: FlowSettings) -> list[Any]:
    """Run a scripted step on a saved page, from any thread."""
    with _lock:
        host = offline_host(settings)
        return host.run(host.extract(extractor, page, settings, clock.get()))
