"""Drives a flow as a job: its start, each visit and its finish are each committed whole."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from scrapy.crawler import Crawler

from scrapekit_suite.browser.run import MEMORY, FlowRun
from scrapekit_suite.core.flow import FlowPlan, FlowSettings
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.jobs.job import Job
from scrapekit_suite.jobs.work import FLOW, START, Work, current_work, make_task

_FINISH = "finish"


class JobRun(FlowRun):
    def __init__(
        self,
        plan: FlowPlan,
        settings: FlowSettings,
        health: Health,
        on_failure: Callable[[str, str, str], None],
        crawler: Crawler,
        job: Job,
        collect: Callable[[dict[str, Any]], list[Any]],
    ) -> None:
        super().__init__(plan, settings, health, on_failure)
        self._crawler, self._job, self._queue, self._collect = crawler, job, job.queue, collect
        self._is_replaying = self._is_stopped = False
        self._stoppable: set[asyncio.Task[None]] = set()
        # Each task's items that are still in the pipelines.
        self._saving: defaultdict[Work, list[asyncio.Task[None]]] = defaultdict(list)

    def deliver(self, item: dict[str, Any]) -> None:
        for made in () if self._is_replaying else self._collect(item):
            saving = self._crawler.engine.scraper.start_itemproc_async(made, response=None)
            self._saving[self._queue.current()].append(asyncio.create_task(saving))

    def queue(self, visit: Visit) -> None:
        work = self._queue.current()
        key = work.own_key(visit.url)
        work.tasks.append(make_task(self._job.codec, key, 0, 0, FLOW, visit._asdict()))

    def stop(self) -> None:
        self._is_stopped = True
        for task in self._stoppable:
            task.cancel()

    async def _run(self, definition: Definition) -> None:
        entries = self._job.entries()
        facts = [at[1:] async for entry in entries for at in entry.facts if at[0] == MEMORY]
        is_finished = [_FINISH] in facts
        self._queue.room = lambda: 1 - len(self._queue.held)
        work = await self._queue.next_other()
        if not work and is_finished:
            return

        def start() -> Awaitable[None]:
            return self._flow.start(definition.starts())

        if work and work.kind == START:
            self._flow.restore(facts)
            await self._do(work, start, definition.name)
            work = None
        else:
            await self._replay(start, definition.name)
            self._flow.restore(facts)
        await self._keep_session()
        await self._visit_all(work)
        if not is_finished:
            current_work.set(last := Work(self._job.codec, None, _FINISH))
            self.remember(_FINISH)
            await self._guarded(self._flow.finish(), definition.name)
            await self._settle(last)

    async def _replay(self, start: Callable[[], Awaitable[None]], name: str) -> None:
        """Only for the session that it leaves in the browser. All else that it gives is stored."""
        self._is_replaying = True
        current_work.set(scratch := Work(self._job.codec, None))
        await self._until_stopped(start, name)
        self._is_replaying = self._is_stopped = scratch.is_open = False

    async def _visit_all(self, work: Work | None) -> None:
        self._queue.room = lambda: self.settings.tabs - len(self._queue.held)
        try:
            async with asyncio.TaskGroup() as group:
                while work := work or await self._queue.next_other():
                    visit = Visit(**work.detail)
                    group.create_task(self._do(work, partial(self._flow.visit, visit), visit.url))
                    work = None
        except ExceptionGroup as faults:
            # Only what ends the whole run gets this far, and it must be known for what it is.
            raise faults.exceptions[0] from None

    async def _do(self, work: Work, action: Callable[[], Awaitable[None]], url: str) -> None:
        current_work.set(work)
        work.url = url
        await self._until_stopped(action, url)
        await self._settle(work)

    async def _until_stopped(self, action: Callable[[], Awaitable[None]], url: str) -> None:
        if self._is_stopped:
            return
        self._stoppable.add(task := asyncio.create_task(self._guarded(action(), url)))
        task.add_done_callback(self._stoppable.discard)
        await self._work_on(task)

    async def _settle(self, work: Work) -> None:
        await asyncio.gather(*self._saving.pop(work, ()))
        # While the crawl is stopping, whatever went wrong may be due to that.
        if self._crawler.engine.running:
            self._queue.finish(work)
