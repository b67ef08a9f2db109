"""Drives a flow through its queue: its start, then its visits, then its finish."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any, NamedTuple

from scrapekit_suite.browser.pool import Pool
from scrapekit_suite.browser.tab import BrowserTab
from scrapekit_suite.core.flow import BrowserError, FlowError, RefusedError, SessionStorage, Tab
from scrapekit_suite.core.flow_queue import FLOW_MEMORY, FlowQueue, FlowTask, Stage
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.visit import Visit

logger = logging.getLogger(__name__)


class Reporting(NamedTuple):
    """Where a flow's results are counted."""

    health: Health
    # Each takes a reason, a URL and a detail.
    page_failed: Callable[[str, str, str], None]
    page_lost: Callable[[str, str, str], None]
    # Counts a record, and returns the items that are made of it.
    collect: Callable[[dict[str, Any]], list[Any]]


class FlowRun:
    """See `core.flow.Run`."""

    def __init__(
        self, definition: Definition, pool: Pool, queue: FlowQueue, reporting: Reporting
    ) -> None:
        assert definition.flow
        self.settings = pool.settings
        self._definition = definition
        self._pool = pool
        self._queue = queue
        self._reporting = reporting
        self._items: deque[Any] = deque()
        self._has_news = asyncio.Event()
        self._main: BrowserTab | None = None
        self._stoppable: set[asyncio.Task[None]] = set()
        self._is_stopped = False
        self._is_replaying = False
        self._flow = definition.flow.open(self)

    async def main_tab(self) -> Tab:
        if not self._main:
            self._main = BrowserTab(self._pool, await self._pool.take())
        return self._main

    def tab(
        self, *, user_agent: str | None = None, storage: SessionStorage | None = None
    ) -> AbstractAsyncContextManager[Tab]:
        return self._pool.lend(user_agent, storage)

    def deliver(self, item: dict[str, Any]) -> None:
        if not self._is_replaying:
            self._items += self._queue.route(self._reporting.collect(item))
            self._has_news.set()

    def queue(self, visit: Visit) -> None:
        self._queue.add(visit)

    def skip(self, reason: str, url: str) -> None:
        self._reporting.health.skipped.add(reason, url)

    def fail(self, reason: str, url: str, detail: str = "") -> None:
        self._reporting.page_failed(reason, url, detail)

    def lose(self, reason: str, url: str, detail: str = "") -> None:
        self._reporting.page_lost(reason, url, detail)

    def remember(self, *fact: Any) -> None:
        self._reporting.health.tell(FLOW_MEMORY, *fact)

    def stop(self) -> None:
        self._is_stopped = True
        for task in self._stoppable:
            task.cancel()

    async def items(self) -> AsyncIterator[Any]:
        """Run the flow, for as long as the items are read. It may raise `BrowserError`."""
        loop = asyncio.create_task(self._work_through_queue())
        loop.add_done_callback(lambda _: self._has_news.set())
        reader = asyncio.current_task()
        assert reader
        # Scrapy stops a crawl by cancelling the reader, which may then be outside this generator.
        reader.add_done_callback(lambda _: loop.cancel())
        while self._items or not loop.done():
            if self._items:
                yield self._items.popleft()
            else:
                self._has_news.clear()
                await self._has_news.wait()
        loop.result()

    async def _work_through_queue(self) -> None:
        is_session_kept = False
        try:
            async with asyncio.TaskGroup() as visits:
                async for task in self._queue.lease(self.settings.tabs):
                    if task.stage is not Stage.VISIT:
                        await self._run(task)
                        continue
                    if not is_session_kept:
                        is_session_kept = True
                        await self._keep_session()
                    visits.create_task(self._run(task))
        except ExceptionGroup as errors:
            # Only what ends the whole run gets this far, and it must be known for what it is.
            raise _first_of(errors) from None
        finally:
            if self._main:
                # Its page may go on navigating, which would keep the crawl open.
                self._main.state.live.kill()

    async def _run(self, task: FlowTask) -> None:
        flow, name = self._flow, self._definition.name
        async with self._queue.working_on(task):
            if task.visit:
                await self._until_stopped(flow.visit(task.visit), task.visit.url)
            elif task.stage is Stage.START:
                if task.memory:
                    flow.restore(task.memory)
                await self._until_stopped(flow.start(self._definition.starts()), name)
            elif task.stage is Stage.REPLAY:
                self._is_replaying = True
                await self._until_stopped(flow.start(self._definition.starts()), name)
                self._is_replaying = self._is_stopped = False
                flow.restore(task.memory)
            else:
                await self._guarded(flow.finish(), name)

    async def _keep_session(self) -> None:
        """Back up what a login left in localStorage."""
        if self._main:
            with suppress(FlowError):
                await self._main.session_storage()

    async def _until_stopped(self, work: Coroutine[Any, Any, None], url: str) -> None:
        """Run until the work ends, or `stop` ends it."""
        if self._is_stopped:
            work.close()
            return
        task = asyncio.create_task(self._guarded(work, url))
        task.add_done_callback(lambda _: work.close())  # it may be cancelled before it begins
        self._stoppable.add(task)
        try:
            await asyncio.wait([task])
            if not task.cancelled():
                task.result()
        finally:
            self._stoppable.remove(task)
            task.cancel()

    async def _guarded(self, work: Coroutine[Any, Any, None], url: str) -> None:
        """Count an error as a failed page, unless it ends the whole run."""
        try:
            await work
        except BrowserError:
            raise
        except RefusedError:
            pass
        except FlowError as error:
            self.fail(str(error), url)
        except Exception as error:
            fatal = error.subgroup(BrowserError) if isinstance(error, ExceptionGroup) else None
            if fatal:
                raise _first_of(fatal) from None
            logger.exception("The flow failed at %s", url)
            self.fail(type(error).__name__, url)


def _first_of(error: BaseException) -> BaseException:
    return _first_of(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
