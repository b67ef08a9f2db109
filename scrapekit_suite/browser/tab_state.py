"""Where a tab is, and whether it is on its way elsewhere, kept up from the browser's events."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Any

from scrapy import Request
from scrapy.http import Headers

from scrapekit_suite.browser.live import LivePage
from scrapekit_suite.browser.navigation import Navigation
from scrapekit_suite.core.flow import BLANK, FlowError, RetryableError
from scrapekit_suite.core.urls import WEB_SCHEMES, origin_of

# How long a navigation that the page has asked for may take to begin.
_BEGIN_SECONDS = 1.0
# After `load`, how long to wait for the frame to stop, by when an instant refresh has shown itself.
_STOP_SECONDS = 0.05
# A tab that is clicked from page to page never begins another chain.
_LONGEST_CHAIN = 50


class TabState:
    """One tab's document and navigation. It outlasts the tab's borrowers."""

    def __init__(self, live: LivePage) -> None:
        self.live = live
        self.url = BLANK
        self.mime_type = "text/html"
        self.status = 200
        self.headers = Headers()
        # Changes of URL, and those of them that brought a new document.
        self.moves = 0
        self.documents = 0
        # How many documents there had been when garbage was last collected.
        self.collected_at = 0
        self.loaders: deque[str] = deque(maxlen=20)
        self.origins: set[str] = set()
        self.user_agent: str | None = None
        # Where the pointer is, and which buttons and keys are down, outlasts a document.
        self.has_had_input = False
        self.error: FlowError | None = None
        # An idle tab goes nowhere, whatever its last page tries.
        self.is_in_use = True
        # The request that is being rendered, if there is one.
        self.rendered: Request | None = None
        self.navigation: Navigation | None = None
        self.has_response = False
        # Each URL that led on to the document since the last `goto`, with Scrapy's reason for that.
        self.redirects: list[tuple[str, int | str]] = []
        # The document's URL before any script changed it.
        self.document_url = BLANK
        self._chain: deque[tuple[str, int | str]] = deque(maxlen=_LONGEST_CHAIN)
        self._asked_by = "script"
        self.on_page: Callable[[], object] = lambda: None
        self._response = (200, Headers())
        self._is_loading = False
        self._is_leaving = False
        self._is_asked = False
        self._timer: asyncio.TimerHandle | None = None
        self._changed = asyncio.Event()
        handlers = {
            "frameScheduledNavigation": self._on_asked,
            "frameRequestedNavigation": self._on_asked,
            "frameStartedNavigating": self._on_started,
            "frameNavigated": self._on_document,
            "navigatedWithinDocument": self._on_moved,
            "loadEventFired": self._on_load,
            "frameStoppedLoading": self._on_stopped,
        }
        for name, handler in handlers.items():
            live.cdp.on(f"Page.{name}", self._for_top_frame(handler))
        live.on_death.append(self.drop_navigation)

    @property
    def is_busy(self) -> bool:
        return self._is_loading or self._is_asked

    async def until(self, is_done: Callable[[], object]) -> None:
        while not is_done():
            self._changed.clear()
            await self._changed.wait()

    def begin(self, navigation: Navigation) -> None:
        """Note a navigation. The first since `drop_navigation` begins a chain of redirects."""
        navigation.is_first = self.navigation is None
        if self.navigation:
            reason = self._response[0] if navigation.is_redirect else self._asked_by
            self._chain.append((self.navigation.browser_request["url"], reason))
        else:
            self._chain.clear()
        self.drop_navigation()
        self.navigation, self.has_response = navigation, False

    def drop_navigation(self) -> None:
        if self.navigation:
            self.navigation.abandon()
            self.navigation = None

    def expect(self, status: int, headers: Headers) -> None:
        """Note the response that the next document comes from. Status 0 is a network error."""
        self._response, self.has_response = (status, headers), True

    def fail(self, error: FlowError) -> None:
        self.error = error
        self._changed.set()

    def stop(self) -> None:
        self.drop_navigation()
        self._on_stopped({})

    def _for_top_frame(
        self, handler: Callable[[dict[str, Any]], None]
    ) -> Callable[[dict[str, Any]], None]:
        def on_event(event: dict[str, Any]) -> None:
            frame = event.get("frameId") or event.get("frame", {}).get("id") or self.live.id
            if frame == self.live.id:
                handler(event)
                self._changed.set()

        return on_event

    def _on_asked(self, event: dict[str, Any]) -> None:
        is_here = event.get("disposition", "currentTab") == "currentTab"
        if is_here and not event.get("delay") and event["url"].startswith((*WEB_SCHEMES, BLANK)):
            self._is_asked = True
            self._asked_by = "meta refresh" if event["reason"].endswith("Refresh") else "script"
            self._later(_BEGIN_SECONDS)

    def _on_started(self, event: dict[str, Any]) -> None:
        if "samedocument" not in event["navigationType"].lower():
            self._is_loading = self._is_leaving = True
            self._is_asked = False
            self._later(None)

    def _on_document(self, event: dict[str, Any]) -> None:
        frame = event["frame"]
        failed_url = frame.get("unreachableUrl")
        self.url = failed_url or frame["url"] + frame.get("urlFragment", "")
        self.mime_type = frame["mimeType"]
        # Forms that are posted to one URL each give another page.
        is_get = self.navigation and self.navigation.browser_request["method"] == "GET"
        self.document_url, self.redirects = self.url, list(self._chain) if is_get else []
        self.moves += 1
        self.documents += 1
        self.loaders.append(frame["loaderId"])
        self._is_loading, self._is_leaving = True, False
        if not self.url.startswith(WEB_SCHEMES):
            self.status, self.headers = 200, Headers()
            return
        self.status, self.headers = self._response
        self.origins.add(origin_of(self.url))
        if failed_url and self.status < 400:
            self.error = self.error or RetryableError("the page could not be loaded")
        else:
            self.on_page()

    def _on_moved(self, event: dict[str, Any]) -> None:
        # Replacing the state at the same URL is no move.
        self.moves += event["url"] != self.url or event.get("navigationType") == "fragment"
        self.url = event["url"]
        self._is_asked = False

    def _on_load(self, _: dict[str, Any]) -> None:
        if not self._is_leaving and not self._is_asked:
            self._later(_STOP_SECONDS)

    def _on_stopped(self, _: dict[str, Any]) -> None:
        self._is_loading = self._is_leaving = False
        if not self._is_asked:
            self._later(None)

    def _later(self, seconds: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        if seconds is not None:
            self._timer = asyncio.get_running_loop().call_later(seconds, self._on_quiet)

    def _on_quiet(self) -> None:
        if self._is_asked:
            self._is_asked = False
        else:
            self._is_loading = False
        self._changed.set()
