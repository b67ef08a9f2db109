"""Warm, blank tabs with no network, for scripts that read pages which are already downloaded."""

import asyncio
import os
from typing import Any

from scrapekit_suite.browser.context import DurableContext
from scrapekit_suite.browser.launch import Chromium
from scrapekit_suite.browser.live import DocumentGoneError, LivePage
from scrapekit_suite.browser.scripts import runtime
from scrapekit_suite.browser.test_hooks import BrowserHooks
from scrapekit_suite.core.flow import FlowSettings, RetryableError, TaskError

# A parsed document is memory that JavaScript's collector does not feel, so it must be told.
_PAGES_BETWEEN_COLLECTIONS = 100
_PAGES_IN_A_TAB = 1000


class SandboxTabs:
    """See `core.flow.Sandbox`. A tab reads one page at a time, so a hang costs only that page."""

    def __init__(self, chromium: Chromium, hooks: BrowserHooks, settings: FlowSettings) -> None:
        options = {"offline": True, "accept_downloads": False}
        self._context = DurableContext(chromium, hooks, runtime("detach"), options)
        self._settings = settings
        # These tabs never wait for a network, so more of them than cores would gain nothing.
        self._turns = asyncio.Semaphore(min(settings.tabs, max(2, os.cpu_count() or 1)))
        self._idle: list[tuple[LivePage, int]] = []

    async def evaluate(self, function: str, *args: Any, timeout: float | None = None) -> Any:
        seconds = timeout or self._settings.script_seconds
        async with self._turns:
            for _ in range(self._settings.attempts - 1):
                try:
                    return await self._evaluate(function, args, seconds)
                except RetryableError:
                    continue
            return await self._evaluate(function, args, seconds)

    async def close(self) -> None:
        await self._context.close()

    async def _evaluate(self, function: str, args: tuple[Any, ...], seconds: float) -> Any:
        live, pages = await self._take()
        is_sound = False
        try:
            result = await live.evaluate(function, args, seconds)
            is_sound = True
        except DocumentGoneError as error:
            raise TaskError("the script left its page") from error
        except TaskError as error:
            # A script that was cut short may have left work running.
            is_sound = not isinstance(error.__context__, TimeoutError)
            raise
        finally:
            if is_sound and pages + 1 < _PAGES_IN_A_TAB:
                self._idle.append((live, pages + 1))
            else:
                live.kill()
        return result

    async def _take(self) -> tuple[LivePage, int]:
        while self._idle:
            live, pages = self._idle.pop()
            if live.is_dead:
                continue
            if pages % _PAGES_BETWEEN_COLLECTIONS == 0:
                await live.send("HeapProfiler.collectGarbage")
            return live, pages
        return await self._context.open(), 0
