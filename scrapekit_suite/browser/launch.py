"""Finds Chromium, starts it, and starts it again if it dies."""

import asyncio
import os
import shutil
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, BrowserType

from scrapekit_suite.core.flow import BrowserError, RetryableError

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
# It draws no toolbar and no tabs, which saves a fifth of a page's cost. Playwright prefers it too.
_HEADLESS_PROGRAMS = ("chromium-headless-shell", "chrome-headless-shell")
_INSTALL = "run `playwright install chromium`, or set SCRAPEKIT_BROWSER to the path of one"
_CLOSE_SECONDS = 5

# Chromium reads only the last --disable-features, so this repeats what we need of Playwright's.
_FEATURES_OFF = (
    # They make requests of their own, or change ours.
    "AimEnabled AutofillServerCommunication HttpsFirstBalancedModeAutoEnable HttpsUpgrades "
    "LensOverlay MediaRouter NetworkTimeServiceQuerying OptimizationHints PreconnectToSearch "
    "Prerender2 Prewarm Translate "
    # They get in the way of automation.
    "AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync "
    "DestroyProfileOnBrowserClose PaintHolding ThirdPartyStoragePartitioning "
    # No page can tell, and they double its cost: a new frame for each document, a spare process,
    # and the processes that draw the address bar.
    "InitialWebUI PreloadTopChromeWebUI RenderDocument SpareRendererForSitePerProcess "
    "WebUIOmniboxAimPopup WebUIOmniboxPopup"
).split()
_ARGS = (
    # No switch stops it asking for one component and for a list of accounts, so both lead nowhere.
    "--component-updater=url-source=about:blank",
    '--gaia-config-contents={"urls": {"list_accounts_url": {"url": "data:,"}}}',
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-pings",
)


def launch_options(
    kind: BrowserType, program: str | None, images: bool, own: Mapping[str, Any]
) -> dict[str, Any]:
    """Return Playwright's launch options. `own` are the user's, which win."""
    flag = "--disable-features="
    own_args: list[str] = list(own.get("args") or ())
    features = [*_FEATURES_OFF, *(arg[len(flag) :] for arg in own_args if arg.startswith(flag))]
    args = [*_ARGS, *([] if images else ["--blink-settings=imagesEnabled=false"])]
    # On a signal it is for the crawl to end the browser, once it has finished with it.
    options = {"handle_sigint": False, "handle_sigterm": False, **own}
    options["args"] = [*args, *own_args, flag + ",".join(features)]
    if program or not (own.get("executable_path") or own.get("channel")):
        is_headless = own.get("headless") is not False
        options["executable_path"] = _find(kind, program, is_headless)
    return options


def _find(kind: BrowserType, program: str | None, is_headless: bool) -> str | None:
    """Return the path of the program. None stands for Playwright's own build."""
    if program:
        if found := shutil.which(os.path.expanduser(program)):  # noqa: PTH111
            return found
        raise BrowserError.saying(
            f"SCRAPEKIT_BROWSER: {program} is not a program", "check the path"
        )
    if Path(kind.executable_path).is_file():
        return None
    names = (*_HEADLESS_PROGRAMS, *_PROGRAMS) if is_headless else _PROGRAMS
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    raise BrowserError.saying("no Chromium was found", _INSTALL)


class Chromium:
    """One running browser. `launch` starts it, and puts on the stack what must end after it."""

    def __init__(self, launch: Callable[[AsyncExitStack], Awaitable[Browser]]) -> None:
        self._launch = launch
        self._stack = AsyncExitStack()
        self._starting: asyncio.Task[Browser] | None = None
        self._browser: Browser | None = None
        self._closed = False

    def start(self) -> asyncio.Task[Browser]:
        if self._closed:
            raise RetryableError("the browser has been closed")
        if not self._starting:
            self._starting = asyncio.create_task(self._start())
            self._starting.add_done_callback(lambda task: task.cancelled() or task.exception())
        return self._starting

    async def browser(self) -> Browser:
        # One caller that is cancelled must not leave the others with half a browser.
        return await asyncio.shield(self.start())

    def give_up(self, browser: Browser) -> None:
        """The next caller gets a new browser in place of this one."""
        if browser is self._browser:
            self._browser = self._starting = None

    async def close(self) -> None:
        self._closed = True
        if self._starting:
            await asyncio.wait([self._starting])
        await self._stop()

    async def _start(self) -> Browser:
        await self._stop()
        try:
            browser = await self._launch(self._stack)
        except BrowserError:
            raise
        except Exception as error:
            raise BrowserError.saying(f"Chromium did not start: {error}", _INSTALL) from error
        self._stack.push_async_callback(_close, browser)
        self._browser = browser
        browser.on("disconnected", self.give_up)
        return browser

    async def _stop(self) -> None:
        with suppress(Exception):  # it may be half dead already
            await self._stack.aclose()


async def _close(browser: Browser) -> None:
    await asyncio.wait_for(browser.close(), _CLOSE_SECONDS)
