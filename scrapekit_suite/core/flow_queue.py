"""The queue that a flow's loop works through: in memory for a plain run, or a job's."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from scrapekit_suite.core.visit import Visit

# The kind of fact that a flow remembers with `Run.remember`.
FLOW_MEMORY = "flow"


class Stage(Enum):
    START = auto()
    # The start of a job that goes on, run only for the session that it leaves in the browser.
    REPLAY = auto()
    VISIT = auto()
    FINISH = auto()


class FlowTask(NamedTuple):
    """One call of a flow, leased from a queue."""

    stage: Stage
    visit: Visit | None = None
    # With a start or a replay: what the finished work of earlier runs had remembered.
    memory: Sequence[Sequence[Any]] = ()
    # What its queue knows it by.
    lease: Any = None


class FlowQueue(Protocol):
    """Orders a flow's work, and takes what that gives."""

    def lease(self, visits_at_once: int) -> AsyncIterator[FlowTask]:
        """Give a start or a replay, then the visits, and the finish once all those are settled."""

    def working_on(self, task: FlowTask) -> AbstractAsyncContextManager[None]:
        """Count what happens in the block as this task's, and settle the task at its end."""

    def add(self, visit: Visit) -> None:
        """Put a visit at the back."""

    def route(self, items: list[Any]) -> list[Any]:
        """Take the items of the running task. Return those that the spider is to yield."""
