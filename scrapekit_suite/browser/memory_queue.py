"""The queue of a flow that is not a job."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from scrapekit_suite.core.flow_queue import FlowTask, Stage
from scrapekit_suite.core.visit import Visit


class MemoryQueue:
    """See `core.flow_queue.FlowQueue`."""

    def __init__(self) -> None:
        self.visits: deque[Visit] = deque()
        self._unsettled = 0
        self._has_changed = asyncio.Event()

    async def lease(self, visits_at_once: int) -> AsyncIterator[FlowTask]:
        yield FlowTask(Stage.START)
        while self.visits or self._unsettled:
            if self.visits and self._unsettled < visits_at_once:
                self._unsettled += 1
                yield FlowTask(Stage.VISIT, self.visits.popleft())
            else:
                self._has_changed.clear()
                await self._has_changed.wait()
        yield FlowTask(Stage.FINISH)

    @asynccontextmanager
    async def working_on(self, task: FlowTask) -> AsyncIterator[None]:
        yield
        if task.stage is Stage.VISIT:
            self._unsettled -= 1
            self._has_changed.set()

    def add(self, visit: Visit) -> None:
        self.visits.append(visit)
        self._has_changed.set()

    def route(self, items: list[Any]) -> list[Any]:
        return items
