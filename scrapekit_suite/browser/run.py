"""Drives a flow: its start, then its queue of visits, then its finish."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.defer import maybe_deferred_to_future

from scrapekit_suite.browser.crawler import browser_of
from scrapekit_suite.browser.pool import Pool
from scrapekit_suite.browser.proxy import Proxy, proxy_of
from scrapekit_suite.browser.tab import BrowserTab
from scrapekit_suite.convert import NAVIGATION
from scrapekit_suite.core.flow import (
    BrowserError,
    FlowError,
    FlowPlan,
    FlowSettings,
    RefusedError,
    SessionStorage,
    Tab,
)
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.visit import Visit

logger = logging.getLogger(__name__)

# The kind of fact that a flow remembers.
MEMORY = "flow"


class FlowRun:
    """See `core.flow.Run`. The queue is in memory, like the state of the flow that it serves."""

    _pool: Pool

    def __init__(
        self,
        plan: FlowPlan,
        settings: FlowSettings,
        health: Health,
        on_failure: Callable[[str, str, str], None],
    ) -> None:
        self.settings = settings
        self._health = health
        self._on_failure = on_failure
        self._visits: deque[Visit] = deque()
        self._items: deque[dict[str, Any]] = deque()
        self._has_news = asyncio.Event()
        self._has_visits = asyncio.Event()
        self._main: BrowserTab | None = None
        self._work: asyncio.Task[None] | None = None
        self._flow = plan.open(self)

    async def main_tab(self) -> Tab:
        if not self._main:
            self._main = BrowserTab(self._pool, await self._pool.take())
        return self._main

    def tab(
        self, *, user_agent: str | None = None, storage: SessionStorage | None = None
    ) -> AbstractAsyncContextManager[Tab]:
        return self._pool.lend(user_agent, storage)

    def deliver(self, item: dict[str, Any]) -> None:
        self._items.append(item)
        self._has_news.set()

    def queue(self, visit: Visit) -> None:
        self._visits.append(visit)
        self._has_visits.set()

    def skip(self, reason: str, url: str) -> None:
        self._health.skipped.add(reason, url)

    def fail(self, reason: str, url: str, detail: str = "") -> None:
        self._on_failure(reason, url, detail)

    def remember(self, *fact: Any) -> None:
        self._health.tell(MEMORY, *fact)

    def stop(self) -> None:
        if self._work:
            self._work.cancel()

    async def items(
        self, crawler: Crawler, definition: Definition
    ) -> AsyncIterator[dict[str, Any]]:
        """Run the flow, for as long as the items are read. It may raise `BrowserError`."""
        driver = asyncio.create_task(self._drive(crawler, definition))
        driver.add_done_callback(lambda _: self._has_news.set())
        reader = asyncio.current_task()
        assert reader
        # Scrapy stops a crawl by cancelling the reader, which may then be outside this generator.
        reader.add_done_callback(lambda _: driver.cancel())
        while self._items or not driver.done():
            if self._items:
                yield self._items.popleft()
            else:
                self._has_news.clear()
                await self._has_news.wait()
        driver.result()

    async def _drive(self, crawler: Crawler, definition: Definition) -> None:
        browser = browser_of(crawler)
        await browser.chromium.browser()
        first = next(definition.starts(), None)
        self._pool = browser.pool(await _proxy_for(crawler, first.url) if first else None)
        try:
            await self._run(definition)
        finally:
            if self._main:
                # Its page may go on navigating, which would keep the crawl open.
                self._main.progress.live.kill()

    async def _run(self, definition: Definition) -> None:
        await self._work_on(asyncio.create_task(self._start_and_visit(definition)))
        await self._guarded(self._flow.finish(), definition.name)

    async def _keep_session(self) -> None:
        if self._main:
            with suppress(FlowError):  # this backs up what a login left in localStorage
                await self._main.session_storage()

    async def _work_on(self, work: asyncio.Task[None]) -> None:
        """Until it ends, or `stop` ends it."""
        self._work = work
        try:
            await asyncio.wait([work])
            if not work.cancelled():
                work.result()
        finally:
            work.cancel()

    async def _start_and_visit(self, definition: Definition) -> None:
        await self._guarded(self._flow.start(definition.starts()), definition.name)
        if self._visits:
            await self._keep_session()
        running: set[asyncio.Task[None]] = set()
        try:
            while self._visits or running:
                while self._visits and len(running) < self.settings.tabs:
                    visit = self._visits.popleft()
                    task = asyncio.create_task(self._guarded(self._flow.visit(visit), visit.url))
                    task.add_done_callback(lambda _: self._has_visits.set())
                    running.add(task)
                self._has_visits.clear()
                await self._has_visits.wait()
                for task in [task for task in running if task.done()]:
                    running.remove(task)
                    task.result()
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def _guarded(self, work: Awaitable[None], url: str) -> None:
        try:
            await work
        except BrowserError:
            raise
        except RefusedError:
            pass
        except FlowError as error:
            self.fail(str(error), url)
        except Exception as error:
            if isinstance(error, ExceptionGroup) and (fatal := error.subgroup(BrowserError)):
                raise _first_of(fatal) from None
            logger.exception("The flow failed at %s", url)
            self.fail(type(error).__name__, url)


def _first_of(error: BaseException) -> BaseException:
    return _first_of(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


class _Probe:
    """Goes through the downloader middlewares in place of a navigation, and no further."""

    proxy: Proxy | None = None

    def route(self, request: Request) -> None:
        self.proxy = proxy_of(request)
        raise IgnoreRequest


async def _proxy_for(crawler: Crawler, url: str) -> Proxy | None:
    """The browser needs its proxy before its first page, and any middleware may choose it."""
    probe = _Probe()
    meta = dict.fromkeys(("dont_cache", "dont_obey_robotstxt", "dont_retry"), True)
    with suppress(Exception):
        request = Request(url, NO_CALLBACK, meta={**meta, NAVIGATION: probe})
        await maybe_deferred_to_future(crawler.engine.downloader.fetch(request))
    return probe.proxy
