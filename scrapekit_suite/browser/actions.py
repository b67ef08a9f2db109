"""Clicking, filling, selecting, waiting and scrolling, for Skrapr and crawl files alike."""

import hashlib
import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from playwright.async_api import Page

from scrapekit_suite.browser.scripts import KIT, script
from scrapekit_suite.browser.traffic import Traffic
from scrapekit_suite.core.actions import Button, Target
from scrapekit_suite.core.flow import NoElementError, Tab, TaskError
from scrapekit_suite.core.urls import host_of

# The longest that a page may take to settle. It is then read as it stands.
SETTLE_SECONDS = 10
_LINK = re.compile(r' (?:href|src)="[^"]*')
_SETTLE = "(kit, ...args) => kit.settle?.(...args) ?? true"
# The longest timer that is waited for, and how long nothing must change, in milliseconds.
_WITHOUT_TIMERS = -1, 50
_USUAL = 2000, 50
_THOROUGH = 5000, 400


class TabActions:
    """See `core.actions.Actions`. `page` gives the tab's page, for listening to it."""

    def __init__(self, tab: Tab, page: Callable[[], Page], script_seconds: float) -> None:
        self._tab = tab
        self._page = page
        self._script_seconds = script_seconds
        self._traffic = Traffic()

    async def wait_for(self, target: Target, seconds: float, option: str | None = None) -> bool:
        deadline = time.monotonic() + seconds
        while True:
            # The page may move on by itself while it is being asked.
            async with self._tab.acting():
                is_there = await self._call("waitFor", target, option)
            if is_there or time.monotonic() >= deadline:
                return bool(is_there)

    async def locate(self, target: Target | None) -> tuple[float, float]:
        x, y = (await self._call("locate" if target else "randomPoint", target))["point"]
        return x, y

    async def click(
        self, target: Target, *, button: Button = "left", navigates: bool = False
    ) -> None:
        place = await self._call("locate", target)
        async with self._tab.acting(navigates=navigates):
            if place["isCovered"] and target.usable:
                await self._call("clickByScript", target)
            else:
                await self._tab.page.mouse.click(*place["point"], button=button)

    async def focus(self, target: Target) -> bool:
        return bool(await self._call("focus", target))

    async def fill(self, target: Target, text: str) -> None:
        await self._call("hold", target)
        async with self._tab.acting():
            page = self._tab.page
            field = (await page.evaluate_handle(f"{KIT}.held")).as_element()
            assert field
            await field.fill(text, force=True)
            # Filling sends only `input`, and many fields wait for a key or for `change`.
            await page.keyboard.press("Shift")
            await field.dispatch_event("change")

    async def select(self, target: Target, option: str) -> None:
        async with self._tab.acting():
            await self._call("select", target, option)

    async def scroll_to(self, target: Target) -> None:
        await self._call("scrollTo", target)

    async def scroll_to_end(self, seconds: float) -> bool:
        return bool(await self._call("scrollToEnd", None, seconds * 1000, seconds=seconds))

    async def scroll_on(self, pane: Target | None) -> bool:
        async with self._tab.acting():
            return bool(await self._call("scrollOn", pane))

    async def content_digest(self) -> str:
        markup: str = await self._tab.evaluate(script("markup"))
        text = "".join([re.sub(r"<[^<>]*>", "", markup), *_LINK.findall(markup)])
        return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()

    def watching(self, capture: re.Pattern[str] | None = None) -> AbstractContextManager[Traffic]:
        self._traffic = Traffic(capture)
        return self._traffic.following(self._page())

    def failed_request(self) -> str | None:
        failures = self._traffic.failures()
        own_host = host_of(self._tab.url)
        return next((reason for url, reason in failures if host_of(url) == own_host), None)

    async def settle(self, *, timers: bool = True, thorough: bool = False) -> None:
        timer_ms, quiet_ms = _THOROUGH if thorough else _USUAL if timers else _WITHOUT_TIMERS
        deadline = time.monotonic() + SETTLE_SECONDS
        while time.monotonic() < deadline:
            async with self._tab.acting():
                started, url = self._traffic.started, self._tab.url
                await self._traffic.wait(SETTLE_SECONDS)
                left = max(0, deadline - time.monotonic())
                is_quiet = await self._tab.evaluate(
                    _SETTLE, timer_ms, quiet_ms, left * 1000, timeout=left + self._script_seconds
                )
            if is_quiet and (self._traffic.started, self._tab.url) == (started, url):
                return

    async def _call(
        self, action: str, target: Target | None, argument: Any = None, seconds: float = 0
    ) -> Any:
        """Run one action of actions.js, which may take `seconds` more than another script."""
        try:
            result = await self._tab.evaluate(
                script("actions"),
                action,
                target._asdict() if target else None,
                argument,
                timeout=self._script_seconds + seconds,
            )
            if isinstance(result, dict) and "missing" in result:
                raise NoElementError(result["missing"])
        except TaskError as error:
            if target:
                error.add_note(target.css)
            raise
        return result
