"""One borrower's use of a tab."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from playwright.async_api import Page
from scrapy import Request

from scrapekit_suite.browser.live import DocumentGoneError, in_background
from scrapekit_suite.browser.scripts import script
from scrapekit_suite.browser.tab_state import Progress
from scrapekit_suite.core.flow import (
    BLANK,
    LOAD_SECONDS,
    RetryableError,
    SessionStorage,
    TaskError,
)
from scrapekit_suite.core.urls import web_url

if TYPE_CHECKING:
    from scrapekit_suite.browser.pool import Pool, Turn

_DOCUMENTS_BETWEEN_COLLECTIONS = 50
# Chromium puts a page of its own in place of these, but the site did answer.
_ANSWERED = ("net::ERR_HTTP_RESPONSE_CODE_FAILURE", "net::ERR_INVALID_AUTH_CREDENTIALS")


class NotAPageError(TaskError):
    """The answer was a download, or had no content."""


class BrowserTab:
    """See `core.flow.Tab`. Until its first load, the page may still hold its last user's work."""

    def __init__(
        self,
        pool: "Pool",
        progress: Progress,
        turn: "Turn | None" = None,
        user_agent: str | None = None,
        storage: SessionStorage | None = None,
        model: Request | None = None,
    ) -> None:
        self.user_agent = user_agent
        self._pool = pool
        self._turn = turn
        self._storage = storage
        self._model = model
        self._is_acting = False
        self._adopt(progress)

    @property
    def page(self) -> Page:
        self.progress.has_had_input = True
        return self.progress.live.page

    @property
    def url(self) -> str:
        return self.progress.url if self._has_loaded else BLANK

    @property
    def status(self) -> int:
        return self.progress.status if self._has_loaded else 200

    @property
    def mime_type(self) -> str:
        return self.progress.mime_type if self._has_loaded else "text/html"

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
        if self.progress.live.is_dead:
            self._adopt(await self._pool.open())
        self.user_agent = user_agent or self.user_agent
        await self._pool.set_user_agent(self.progress, self.user_agent)
        address, has_fragment, _ = url.partition("#")
        stays = has_fragment and address == self.progress.url.partition("#")[0]
        if stays and (fresh or not self._has_loaded or self._is_broken):
            await self._load(BLANK, None, timeout, replace=self._has_loaded)
        async with self._first_load() if self._is_new else nullcontext():
            await self._load(url, referrer, timeout)

    async def go(self, steps: int, *, timeout: float = LOAD_SECONDS) -> None:
        await self._ready()
        progress = self.progress
        history = await progress.live.send("Page.getNavigationHistory")
        index = history["currentIndex"] + steps
        if not 0 <= index < len(history["entries"]):
            way = "back" if steps < 0 else "forward"
            raise TaskError(f"the history does not go {abs(steps)} {way}")
        if steps:
            progress.fault, moves = None, progress.moves
            entry = history["entries"][index]["id"]
            await progress.live.send("Page.navigateToHistoryEntry", entryId=entry)
            await self._arrive(lambda: progress.moves > moves, timeout)

    async def evaluate(self, function: str, *args: Any, timeout: float | None = None) -> Any:
        await self._ready()
        seconds = timeout or self._pool.settings.script_seconds
        try:
            return await self.progress.live.evaluate(function, args, seconds)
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
        progress, was_acting = self.progress, self._is_acting
        progress.fault, moves = None, progress.moves
        watchdog = in_background(self._watch_for_a_hang())
        try:
            self._is_acting = True
            async with progress.live.limited(None):
                yield
                # Whatever navigation the action asked for is known once the page has answered.
                if not progress.is_busy and progress.moves == moves:
                    await progress.live.answers(timeout)
        finally:
            self._is_acting = was_acting
            watchdog.cancel()
        if navigates or progress.is_busy or progress.fault or progress.moves > moves:
            await self._arrive(lambda: progress.moves > moves or not navigates, timeout)
        self._pool.session.back_up_cookies()

    async def session_storage(self) -> SessionStorage:
        origin, session, local = await self.evaluate(script("storage"), "read")
        if origin:
            self._pool.session.back_up_local_storage(origin, local)
        return SessionStorage(origin, dict(session))

    async def fetch(self, url: str) -> bytes:
        return await self._pool.fetch(_web_url(url), self.progress.live, self.user_agent)

    def waiting(self) -> AbstractAsyncContextManager[None]:
        return self._turn.given_up() if self._turn else nullcontext()

    @property
    def _has_loaded(self) -> bool:
        return self.progress.documents > self._documents_before

    def _adopt(self, progress: Progress) -> None:
        self.progress = progress
        self._documents_before = progress.documents
        self._is_new = True
        self._is_broken = False
        progress.model = self._model

    async def _ready(self) -> None:
        if self._is_new and not self._has_loaded:
            await self.goto(BLANK)
        elif self.progress.is_busy:
            self.progress.fault = None
            await self._arrive(lambda: True, LOAD_SECONDS)

    @asynccontextmanager
    async def _first_load(self) -> AsyncIterator[None]:
        live, filler = self.progress.live, None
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
        progress, live = self.progress, self.progress.live
        await self._collect_garbage()
        progress.drop_passage()
        progress.fault, progress.is_in_use, moves = None, True, progress.moves
        params = {"url": url}
        if referrer:
            params |= {"referrer": referrer, "referrerPolicy": "unsafeUrl"}
        self._is_broken = True
        async with self._loading(seconds):
            if replace:
                await live.evaluate("(kit, url) => location.replace(url)", [url], seconds)
            reply = {} if replace else await live.cdp.send("Page.navigate", params)
            error, loader = reply.get("errorText"), reply.get("loaderId")
            if error and error not in _ANSWERED:
                await progress.until(lambda: not progress.is_busy)
                raise self._fault_for(error, reply)
            await self._settle(lambda: loader in progress.loaders or progress.moves > moves)
        self._is_broken = False
        self._check()

    async def _collect_garbage(self) -> None:
        """Old documents are memory that JavaScript's collector does not feel."""
        progress = self.progress
        if progress.documents - progress.collected_at >= _DOCUMENTS_BETWEEN_COLLECTIONS:
            progress.collected_at = progress.documents
            await progress.live.send("HeapProfiler.collectGarbage")

    def _fault_for(self, error: str, reply: dict[str, Any]) -> Exception:
        progress = self.progress
        if error != "net::ERR_ABORTED":
            return RetryableError(error)
        if progress.fault:
            return progress.fault
        if reply.get("isDownload") or (progress.passage and progress.has_answer):
            return NotAPageError("this URL gives a download or nothing, not a page")
        return RetryableError(error)

    async def _arrive(self, has_moved: Callable[[], bool], seconds: float) -> None:
        async with self._loading(seconds):
            await self._settle(has_moved)
        self._check()

    async def _settle(self, has_moved: Callable[[], bool]) -> None:
        progress = self.progress
        await progress.until(lambda: (has_moved() or progress.fault) and not progress.is_busy)

    def _check(self) -> None:
        fault, self.progress.fault = self.progress.fault, None
        if fault:
            raise fault
        self._pool.session.back_up_cookies()
        if not self._model and self.status in self._pool.retry_statuses:
            raise RetryableError(f"HTTP {self.status}")

    @asynccontextmanager
    async def _loading(self, seconds: float) -> AsyncIterator[None]:
        progress, live = self.progress, self.progress.live
        try:
            async with live.limited(seconds):
                yield
        except TimeoutError:
            what = "the page did not load" if progress.is_busy else "no navigation began"
            if progress.is_busy:
                self._pool.gate.hear_every_request()
                in_background(live.cdp.send("Page.stopLoading"))
                progress.stop()
            # A page that is stuck would hold up its tab's next load too.
            if not await live.answers():
                live.kill()
            raise progress.fault or RetryableError(f"{what} within {seconds:g} s") from None

    async def _watch_for_a_hang(self) -> None:
        live, seconds = self.progress.live, self._pool.settings.script_seconds
        # Later than the limit of an evaluation, which has a better message and keeps the page.
        await asyncio.sleep(seconds / 2)
        while await live.answers(seconds):
            await asyncio.sleep(seconds / 2)
        live.kill()


def _web_url(url: str) -> str:
    try:
        return web_url(url)
    except ValueError as error:
        raise TaskError(str(error)) from None
