"""The one interface behind which items are saved, in a plain run and in a job alike."""

from collections.abc import Awaitable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(slots=True)
class Envelope:
    """An item that has passed the pipelines, with what a sink may need to know about it."""

    item: Any
    # In a job: a name that is the same in every process, and when its page is tried again.
    id: str | None = None
    # Fields that are empty only because their page could not be fetched.
    unfetched: tuple[str, ...] = ()
    # The item's identity and a digest of its fields, if the changes pipeline has seen it.
    version: tuple[str, str] | None = None
    # Whether that pipeline has dropped it. Only a sink with `takes_unchanged` gets such an item.
    is_unchanged: bool = False
    # A digest of its page's request, if the run looks for changes.
    page: str = ""
    # In a job: its page's place in the log, and whether the next run will do that page again.
    position: int = 0
    will_be_redone: bool = False


# The envelope of the item that is in the pipelines.
current_envelope: ContextVar[Envelope] = ContextVar("current_envelope")
# The `page` of the items that the spider is giving.
current_page: ContextVar[str] = ContextVar("current_page", default="")


class Sink(Protocol):
    """A destination for items. Any exception that it raises fails the run.

    Plain methods are called on a thread of the sink's own, with batches. Coroutines are awaited
    as each item comes. A sink may also have `flush`, which is called after the last `write` and
    before the verdict, and `name`, by which a job remembers how much it has been given.
    """

    def write(self, batch: Sequence[Envelope]) -> Awaitable[None] | None:
        """Take items, without yet replacing what an earlier run has saved."""

    def commit(self, healthy: bool) -> Awaitable[str | None] | str | None:
        """End the run, and keep its items if it was healthy. Text goes into the report."""
