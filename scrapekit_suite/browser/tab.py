"""A tab of the crawl's browser, as one borrower uses it."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from playwright.async_api import Page
from scrapy import Request

from scrapekit_suite.browser.actions import TabActions
from scrapekit_suite.browser.live import DocumentGoneError, in_background
from scrapekit_suite.browser.scripts import script
from scrapekit_suite.browser.tab_state import TabState
from scrapekit_suite.core.flow import (
    BLANK,
    LOAD_SECONDS,
    NoNavigationError,
    RetryableError,
    SessionStorage,
    TaskError,
)
from scrapekit_suite.core.urls import web_url

if TYPE_CHECKING:
    from scrapekit_suite.browser.pool import Pool, TabPermit

_DOCUMENTS_BETWEEN_COLLECTIONS = 50
# Chromium puts a page of its own in place of these, but the site did respond.
_ERROR_RESPONSES = ("net::ERR_HTTP_RESPONSE_CODE_FAILURE", "net::ERR_INVALID_AUTH_CREDENTIALS")


class NotAPageError(TaskError):
    """The response was a download, or had no content."""


class BrowserTab:
    """See `core.flow.Tab`. Until its first load, the page may still hold its last user's work."""

    def __init__(
        self,
        pool: "Pool",
        state: TabState,
        permit: "TabPermit | None" = None,
        user_agent: str | None = None,
        storage: SessionStorage | None = None,
        rendered: Request | None = None,
    ) -> None:
        self.user_agent = user_agent
        self._pool = pool
        self._permit = permit
        self._storage = storage
        self._rendered = rendered
        self._is_acting = False
        self._adopt(state)
        self.actions = TabActions(self, lambda: self.state.live.page, pool.settings.script_seconds)

    @property
    def page(self) -> Page:
        self.state.has_had_input = True
        return self.state.live.page

    @property
    def url(self) -> str:
        return self.state.url if self._has_loaded else BLANK

    @property
    def status(self) -> int:
        return self.state.status if self._has_loaded else 200

    @property
    def mime_type(self) -> str:
        return self.state.mime_type if self._has_loaded else "text/html"

    async def goto(
        self,
        url: str,
        *,
        referrer: str | None = None,
        user_agent: str | None = None,
        fresh: bool = False,
        timeout: float = LOAD_SECONDS,
    ) -> None:
        url = url if url == BLANK else _web_url(url)
        if self.state.live.is_dead:
            self._adopt(await self._pool.open())
        self.user_agent = user_agent or self.user_agent
        await self._pool.set_user_agent(self.state, self.user_agent)
        address, has_fragment, _ = url.partition("#")
        stays = has_fragment and address == self.state.url.partition("#")[0]
        if stays and (fresh or not self._has_loaded or self._is_broken):
            await self._load(BLANK, None, timeout, replace=self._has_loaded)
        async with self._first_load() if self._is_new else nullcontext():
            await self._load(url, referrer, timeout)

    async def go(self, steps: int, *, timeout: float = LOAD_SECONDS) -> None:
        await self._ready()
        state = self.state
        history = await state.live.send("Page.getNavigationHistory")
        index = history["currentIndex"] + steps
        if not 0 <= index < len(history["entries"]):
            way = "back" if steps < 0 else "forward"
            raise TaskError(f"the history does not go {abs(steps)} {way}")
        if steps:
            state.error, moves = None, state.moves
            entry = history["entries"][index]["id"]
            await state.live.send("Page.navigateToHistoryEntry", entryId=entry)
            await self._arrive(lambda: state.moves > moves, timeout)

    async def evaluate(self, function: str, *args: Any, timeout: float | None = None) -> Any:
        await self._ready()
        seconds = timeout or self._pool.settings.script_seconds
        try:
            return await self.state.live.evaluate(function, args, seconds)
        except DocumentGoneError:
            if not self._is_acting:
                raise
            return None

    @asynccontextmanager
    async def acting(
        self, *, navigates: bool = False, timeout: float = LOAD_SECONDS
    ) -> AsyncIterator[None]:
        await self._ready()
        await self._collect_garbage()
        if self._pool.policy.render != "exact":
            await self.evaluate("(kit) => kit.reveal()")
        state, was_acting = self.state, self._is_acting
        state.error, moves = None, state.moves
        watchdog = in_background(self._watch_for_a_hang())
        try:
            self._is_acting = True
            async with state.live.limited(None):
                yield
                # Whatever navigation the action asked for is known once the page has responded.
                if not state.is_busy and state.moves == moves:
                    await state.live.responds(timeout)
        finally:
            self._is_acting = was_acting
            watchdog.cancel()
        if navigates or state.is_busy or state.error or state.moves > moves:
            await self._arrive(lambda: state.moves > moves or not navigates, timeout)
        self._pool.context.back_up_cookies()

    async def session_storage(self) -> SessionStorage:
        origin, session, local = await self.evaluate(script("storage"), "read")
        if origin:
            self._pool.context.back_up_local_storage(origin, local)
        return SessionStorage(origin, dict(session))

    async def fetch(self, url: str) -> bytes:
        return await self._pool.fetch(_web_url(url), self.state.live, self.user_agent)

    def waiting(self) -> AbstractAsyncContextManager[None]:
        return self._permit.given_up() if self._permit else nullcontext()

    @property
    def _has_loaded(self) -> bool:
        return self.state.documents > self._documents_before

    def _adopt(self, state: TabState) -> None:
        self.state = state
        self._documents_before = state.documents
        self._is_new = True
        self._is_broken = False
        state.rendered = self._rendered

    async def _ready(self) -> None:
        if self._is_new and not self._has_loaded:
            await self.goto(BLANK)
        elif self.state.is_busy:
            self.state.error = None
            await self._arrive(lambda: True, LOAD_SECONDS)

    @asynccontextmanager
    async def _first_load(self) -> AsyncIterator[None]:
        live, filler = self.state.live, None
        if self._storage and self._storage.entries:
            args = json.dumps(
                [None, "fill", self._storage.origin, [*self._storage.entries.items()]]
            )
            source = f"({script('storage')})(...{args})"
            filler = await live.send("Page.addScriptToEvaluateOnNewDocument", source=source)
        try:
            yield
        finally:
            if filler:
                in_background(live.send("Page.removeScriptToEvaluateOnNewDocument", **filler))
        await live.send("Page.resetNavigationHistory")
        # A blank page is no start of a history, and takes no storage.
        self._is_new = self.url == BLANK

    async def _load(
        self, url: str, referrer: str | None, seconds: float, replace: bool = False
    ) -> None:
        state, live = self.state, self.state.live
        await self._collect_garbage()
        state.drop_navigation()
        state.error, state.is_in_use, moves = None, True, state.moves
        params = {"url": url}
        if referrer:
            params |= {"referrer": referrer, "referrerPolicy": "unsafeUrl"}
        self._is_broken = True
        async with self._loading(seconds):
            if replace:
                await live.evaluate("(kit, url) => location.replace(url)", [url], seconds)
            reply = {} if replace else await live.cdp.send("Page.navigate", params)
            error_text, loader = reply.get("errorText"), reply.get("loaderId")
            if error_text and error_text not in _ERROR_RESPONSES:
                await state.until(lambda: not state.is_busy)
                raise self._error_for(error_text, reply)
            await self._settle(lambda: loader in state.loaders or state.moves > moves)
        self._is_broken = False
        self._check()

    async def _collect_garbage(self) -> None:
        """Free old documents, whose memory JavaScript's collector does not count."""
        state = self.state
        if state.documents - state.collected_at >= _DOCUMENTS_BETWEEN_COLLECTIONS:
            state.collected_at = state.documents
            await state.live.send("HeapProfiler.collectGarbage")

    def _error_for(self, error_text: str, reply: dict[str, Any]) -> Exception:
        state = self.state
        if error_text != "net::ERR_ABORTED":
            return RetryableError(error_text)
        if state.error:
            return state.error
        if reply.get("isDownload") or (state.navigation and state.has_response):
            return NotAPageError("this URL gives a download or nothing, not a page")
        return RetryableError(error_text)

    async def _arrive(self, has_moved: Callable[[], bool], seconds: float) -> None:
        async with self._loading(seconds):
            await self._settle(has_moved)
        self._check()

    async def _settle(self, has_moved: Callable[[], bool]) -> None:
        state = self.state
        await state.until(lambda: (has_moved() or state.error) and not state.is_busy)

    def _check(self) -> None:
        error, self.state.error = self.state.error, None
        if error:
            raise error
        self._pool.context.back_up_cookies()
        if not self._rendered and self.status in self._pool.retry_statuses:
            raise RetryableError(f"HTTP {self.status}")

    @asynccontextmanager
    async def _loading(self, seconds: float) -> AsyncIterator[None]:
        state, live = self.state, self.state.live
        try:
            async with live.limited(seconds):
                yield
        except TimeoutError:
            error = (
                RetryableError(f"the page did not load within {seconds:g} s")
                if state.is_busy
                else NoNavigationError(f"no navigation began within {seconds:g} s")
            )
            if state.is_busy:
                self._pool.interceptor.hear_every_request()
                in_background(live.cdp.send("Page.stopLoading"))
                state.stop()
            # A page that is stuck would hold up its tab's next load too.
            if not await live.responds():
                live.kill()
            raise state.error or error from None

    async def _watch_for_a_hang(self) -> None:
        live, seconds = self.state.live, self._pool.settings.script_seconds
        # Later than the limit of an evaluation, which has a better message and keeps the page.
        await asyncio.sleep(seconds / 2)
        while await live.responds(seconds):
            await asyncio.sleep(seconds / 2)
        live.kill()


def _web_url(url: str) -> str:
    try:
        return web_url(url)
    except ValueError as error:
        raise TaskError(str(error)) from None
