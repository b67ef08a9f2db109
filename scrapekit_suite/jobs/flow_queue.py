"""A job as the queue of a flow: its start, each visit and its finish are each committed whole."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from scrapy.crawler import Crawler

from scrapekit_suite._scrapy import run_pipelines
from scrapekit_suite.core.flow_queue import FLOW_MEMORY, FlowTask, Stage
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.jobs.job import Job
from scrapekit_suite.jobs.work import FLOW, START, Work, current_work, make_task

_FINISH = "finish"


class JobFlowQueue:
    """See `core.flow_queue.FlowQueue`."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._crawler = crawler
        self._job = job
        self._queue = job.queue
        # Each task's items that are still in the pipelines.
        self._saving: defaultdict[Work, list[asyncio.Task[None]]] = defaultdict(list)

    async def lease(self, visits_at_once: int) -> AsyncIterator[FlowTask]:
        queue, codec = self._queue, self._job.codec
        memory = [
            fact[1:]
            async for entry in self._job.entries()
            for fact in entry.facts
            if fact[0] == FLOW_MEMORY
        ]
        is_finished = [_FINISH] in memory
        queue.room = lambda: 1 - len(queue.held)
        work = await queue.next_other()
        if not work and is_finished:
            return
        if work and work.kind == START:
            yield FlowTask(Stage.START, memory=memory, lease=work)
            work = None
        else:
            yield FlowTask(Stage.REPLAY, memory=memory, lease=Work(codec, None))
        queue.room = lambda: visits_at_once - len(queue.held)
        work = work or await queue.next_other()
        while work:
            yield FlowTask(Stage.VISIT, Visit(**work.detail), lease=work)
            work = await queue.next_other()
        if not is_finished:
            last = Work(codec, None, _FINISH)
            last.facts.append((FLOW_MEMORY, _FINISH))
            yield FlowTask(Stage.FINISH, lease=last)

    @asynccontextmanager
    async def working_on(self, task: FlowTask) -> AsyncIterator[None]:
        work: Work = task.lease
        work.url = task.visit.url if task.visit else None
        current_work.set(work)
        yield
        await asyncio.gather(*self._saving.pop(work, ()))
        if task.stage is Stage.REPLAY:
            work.is_open = False  # all that it gave is stored already
        elif self._crawler.engine.running:  # else whatever went wrong may be due to the stop
            self._queue.finish(work)

    def add(self, visit: Visit) -> None:
        work = self._queue.current()
        key = work.own_key(visit.url)
        work.tasks.append(make_task(self._job.codec, key, 0, 0, FLOW, visit._asdict()))

    def route(self, items: list[Any]) -> list[Any]:
        """Send the items through the pipelines from here, so that their task can wait for them."""
        for item in items:
            saving = run_pipelines(self._crawler, item)
            self._saving[self._queue.current()].append(asyncio.create_task(saving))
        return []
