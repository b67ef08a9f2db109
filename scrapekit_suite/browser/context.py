"""A browser context that outlives the browser."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from playwright.async_api import Browser, BrowserContext

from scrapekit_suite.browser.launch import Chromium
from scrapekit_suite.browser.live import LivePage, in_background
from scrapekit_suite.browser.test_hooks import BrowserHooks
from scrapekit_suite.core.flow import RetryableError

_OPEN_SECONDS = 60
_BACKUP_SECONDS = 0.5


class DurableContext:
    """Opens pages. After a crash it starts again, with the last cookies that it saw."""

    def __init__(
        self,
        chromium: Chromium,
        hooks: BrowserHooks,
        runtime: str,
        options: Mapping[str, Any],
        prepare: Callable[[BrowserContext], Awaitable[None]] | None = None,
    ) -> None:
        self._chromium = chromium
        self._hooks = hooks
        self._runtime = runtime
        self._options = options
        self._prepare = prepare
        self._lock = asyncio.Lock()
        self._context: BrowserContext | None = None
        self._cookies: list[Any] | None = None
        self._local_storage: dict[str, list[dict[str, str]]] = {}
        self._backup: asyncio.Task[None] | None = None
        self._is_stale = False

    async def open(self) -> LivePage:
        try:
            return await self._open()
        except RetryableError:
            # The browser may have died just now, and then this starts another.
            return await self._open()

    def back_up_cookies(self) -> None:
        self._is_stale = True
        if not self._backup or self._backup.done():
            self._backup = in_background(self._copy_cookies())

    def back_up_local_storage(self, origin: str, entries: list[list[str]]) -> None:
        self._local_storage[origin] = [{"name": name, "value": value} for name, value in entries]

    def backup(self) -> tuple[list[Any], dict[str, list[dict[str, str]]]]:
        """Return the cookies and the local storage that another context can begin with."""
        return self._cookies or [], self._local_storage

    def restore(self, cookies: list[Any], storage: dict[str, list[dict[str, str]]]) -> None:
        self._cookies, self._local_storage = cookies, storage

    def stop_backing_up(self) -> None:
        self._context = None
        if self._backup:
            self._backup.cancel()

    async def close(self) -> None:
        if self._context:
            await asyncio.wait([in_background(self._context.close())], timeout=_OPEN_SECONDS)

    async def _open(self) -> LivePage:
        browser = await self._chromium.browser()
        try:
            async with asyncio.timeout(_OPEN_SECONDS):
                context = await self._context_in(browser)
                page = await context.new_page()
                cdp = await context.new_cdp_session(page)
                target = await cdp.send("Target.getTargetInfo")
        except Exception as error:
            self._chromium.give_up(browser)
            raise RetryableError("the browser could not open a tab") from error
        page.on("popup", lambda popup: in_background(popup.close()))
        return LivePage(page, cdp, target["targetInfo"])

    async def _copy_cookies(self) -> None:
        while self._is_stale and self._context:
            self._is_stale = False
            self._cookies = await self._context.cookies()
            await asyncio.sleep(_BACKUP_SECONDS)

    async def _context_in(self, browser: Browser) -> BrowserContext:
        async with self._lock:
            if not self._context or self._context.browser is not browser:
                self._context = await self._new_context(browser)
            return self._context

    async def _new_context(self, browser: Browser) -> BrowserContext:
        options = {**self._options, **self._hooks.context_options()}
        if self._cookies is not None:
            kept = self._local_storage.items()
            origins = [{"origin": origin, "localStorage": held} for origin, held in kept if held]
            options["storage_state"] = {"cookies": self._cookies, "origins": origins}
        context = await browser.new_context(**options)
        await self._hooks.prepare(context)
        if self._prepare:
            await self._prepare(context)
        context.on("dialog", lambda dialog: in_background(dialog.accept()))
        await context.add_init_script(self._runtime)
        return context
