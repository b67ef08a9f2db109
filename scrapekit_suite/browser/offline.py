"""A browser for saved pages: outside any crawl, with no Scrapy, on a thread of its own."""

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

from scrapekit_suite.browser.test_hooks import Clock, Rig
from scrapekit_suite.core.flow import FlowSettings, ScriptedExtractor
from scrapekit_suite.core.page import Page

if TYPE_CHECKING:
    from playwright.async_api import Browser

    from scrapekit_suite.browser.sandbox import SandboxTabs

_T = TypeVar("_T")
# Only the extractors that were used last keep their tab.
_SANDBOXES_KEPT = 4
_lock = threading.Lock()
# What time it is for scripts, if not the real one.
clock: ContextVar[Clock | None] = ContextVar("clock", default=None)


def extract(extractor: ScriptedExtractor, page: Page, settings: FlowSettings) -> list[Any]:
    """The browser starts at the first call, and ends with the process."""
    with _lock:
        desk = _desk(os.getpid(), settings.browser)
        return desk.run(desk.extract(extractor, page, settings, clock.get()))


@cache
def _desk(process: int, program: str | None) -> "_Desk":
    """A forked process has no use for its parent's thread."""
    return _Desk(program)


class _Desk:
    def __init__(self, program: str | None) -> None:
        from scrapekit_suite.browser.launch import Chromium

        self._program = program
        self._process = os.getpid()
        self._chromium = Chromium(self._launch)
        self._sandboxes: dict[tuple[weakref.ref[ScriptedExtractor], Clock | None], SandboxTabs] = {}
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="browser", daemon=True).start()
        atexit.register(self._close)

    def run(self, work: Coroutine[Any, Any, _T]) -> _T:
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
        self._chromium.rig = Rig(time)
        sandbox = self._sandboxes.pop(key, None)
        self._sandboxes[key] = sandbox or SandboxTabs(self._chromium, replace(settings, tabs=1))
        if len(self._sandboxes) > _SANDBOXES_KEPT:
            await self._sandboxes.pop(next(iter(self._sandboxes))).close()
        return await extractor.extract_in(self._sandboxes[key], page)

    async def _launch(self, stack: AsyncExitStack) -> "Browser":
        from playwright.async_api import async_playwright

        from scrapekit_suite.browser.launch import launch_options

        kind = (await stack.enter_async_context(async_playwright())).chromium
        return await kind.launch(**launch_options(kind, self._program, False, {}))

    def _close(self) -> None:
        if os.getpid() == self._process:
            self.run(self._chromium.close())
