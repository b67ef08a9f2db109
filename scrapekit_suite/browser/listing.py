"""Gathers the views of a rendered page: clicks or scrolls through its list, and captures JSON."""

import asyncio
import math
import time
from collections.abc import Callable

from scrapekit_suite.browser.policy import Policy
from scrapekit_suite.browser.scripts import script
from scrapekit_suite.browser.tab import BrowserTab
from scrapekit_suite.browser.traffic import Traffic
from scrapekit_suite.core.actions import Target
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.flow import MAX_LIST_PAGES, NoElementError, RetryableError, TaskError
from scrapekit_suite.core.rendering import ListAction, Rendering
from scrapekit_suite.core.views import View

# A list may be far down its page, or load many rows at a time.
_MAX_SCREENS_WITHOUT_A_ROW = 1000
_POLL_SECONDS = 0.1


class Listing:
    """One page's list. What it has gathered is in `keeper`, also after an error."""

    def __init__(
        self, tab: BrowserTab, traffic: Traffic, rendering: Rendering, policy: Policy, max_size: int
    ) -> None:
        assert rendering.make_keeper
        self.keeper = rendering.make_keeper()
        self._tab = tab
        self._traffic = traffic
        self._rendering = rendering
        self._policy = policy
        self._max_size = max_size
        # Endpoints that have only ever failed, and rows have come all the same.
        self._needless: set[str] = set()

    async def read(self, is_running: Callable[[], bool]) -> None:
        """Go on until a step brings no new row. Raise a `FlowError` if rows may be missing."""
        await self._take_first()
        action, pages = self._rendering.next, 1
        while action and pages != action.max_pages:
            if not is_running():
                raise RetryableError("the crawl was stopped")
            self._traffic.forget()
            if not (await self._step(action) or await self._take_late_rows()):
                return
            self._check_requests(has_new_rows=True)
            pages += 1
            if pages > MAX_LIST_PAGES and action.max_pages is None:
                raise TaskError(f"the list has not ended after {MAX_LIST_PAGES:,} pages: set 'max'")

    async def _take_first(self) -> None:
        has_rows = await self._take()
        if not self._rendering.capture:
            self._check_requests(has_rows)
            return
        deadline = time.monotonic() + self._rendering.timeout / 3
        while not self.keeper.views and time.monotonic() < deadline:
            self._check_requests(has_new_rows=False)
            await asyncio.sleep(_POLL_SECONDS)
            await self._take()
        self._check_requests(has_new_rows=False)
        if not self.keeper.views:
            pattern = self._rendering.capture.pattern
            raise TaskError(f"the page fetched no JSON from a URL that matches {pattern!r}")

    async def _step(self, action: ListAction) -> bool:
        """Click or scroll, and return whether that brought a new row."""
        if action.kind == "scroll":
            return await self._scroll(Target(action.css) if action.css else None)
        assert action.css
        button = Target(action.css, usable=True)
        actions = self._tab.actions
        if not await actions.wait_for(button, 0):
            # It may be hidden only while the rows load.
            await actions.settle(thorough=True)
        try:
            await actions.click(button)
        except NoElementError:
            return False
        await actions.settle()
        return await self._take()

    async def _scroll(self, pane: Target | None) -> bool:
        for _ in range(_MAX_SCREENS_WITHOUT_A_ROW):
            try:
                has_moved = await self._tab.actions.scroll_on(pane)
            except NoElementError:
                assert pane
                raise TaskError(f"'scroll' found nothing that matches {pane.css!r}") from None
            await self._tab.actions.settle()
            if await self._take():
                return True
            if not has_moved:
                return False
        raise TaskError(
            f"the page has not ended {_MAX_SCREENS_WITHOUT_A_ROW:,} screens after a row"
        )

    async def _take_late_rows(self) -> bool:
        """Tell the end of the list from a step that is slow, or that has failed."""
        await self._traffic.wait(self._rendering.timeout)
        await self._tab.actions.settle(thorough=True)
        if await self._take():
            return True
        self._check_requests(has_new_rows=False)
        if self.keeper.notice:
            raise RetryableError(f"the list led to {self.keeper.notice}")
        return False

    def _check_requests(self, has_new_rows: bool) -> None:
        """Raise `RetryableError` if a request has failed that was probably for rows."""
        capture, scope = self._rendering.capture, self._policy.scope
        timeout = math.inf if has_new_rows else self._rendering.timeout
        for failure in self._traffic.failures(timeout):
            if capture:
                is_for_rows = bool(capture.search(failure.url))
            elif scope and not scope.allows(failure.url):
                is_for_rows = False  # mostly statistics and advertisements
            elif failure.endpoint in self._traffic.working:
                is_for_rows = True
            else:
                if has_new_rows:
                    self._needless.add(failure.endpoint)
                is_for_rows = failure.endpoint not in self._needless
            if is_for_rows:
                raise RetryableError(f"a request for the list's rows failed: {failure.reason}")

    async def _take(self) -> bool:
        """Hand what is new to the keeper, and return whether it has a new row."""
        tab = self._tab
        if tab.status >= 400:
            raise RetryableError(f"HTTP {tab.status}")
        if self._policy.is_login and self._policy.is_login(tab.url):
            raise RetryableError("the list led to the login page")
        if self._rendering.capture:
            views = await self._traffic.take_captured()
        else:
            markup = await tab.evaluate(script("markup"), True)
            views = [View(tab.url.partition("#")[0], markup)] if markup else []
        try:
            new = [view for view in views if self.keeper.add(view)]
        except ExtractionError as error:
            raise TaskError(error.reason) from None
        if 0 < self._max_size < sum(len(view.text) for view in self.keeper.views):
            raise TaskError("the list's pages together are larger than DOWNLOAD_MAXSIZE")
        return bool(new)
