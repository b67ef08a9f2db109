"""What one task of a job has given so far, until that is committed."""

from collections import Counter
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

from scrapekit_suite.core.digest import digest
from scrapekit_suite.core.health import FILE_MISSING, RUN_FAILING, Fact
from scrapekit_suite.core.model import KeyedItem
from scrapekit_suite.core.profile import token_of
from scrapekit_suite.core.seen import identity_digest
from scrapekit_suite.jobs.items import stored_item
from scrapekit_suite.jobs.store import Commit, Lease, Task
from scrapekit_suite.storage.codec import Codec
from scrapekit_suite.storage.sink import Envelope

# The kinds of task.
START, PAGE, FLOW = "start", "page", "flow"

# Scrapy runs each response's callback and pipelines in an asyncio task of their own.
current_work: ContextVar["Work | None"] = ContextVar("current_work", default=None)


def make_task(codec: Codec, key: str, depth: int, priority: int, kind: str, detail: Any) -> Task:
    key = digest(key)
    return Task(key, depth, priority, codec.dump([f"{key}.{depth}", kind, detail]))


class Work:
    """Gathers the counts, items and further tasks of one task."""

    def __init__(self, codec: Codec, lease: Lease | None, name: str = "") -> None:
        """With no lease, it gathers what comes from outside any task."""
        self._codec = codec
        self.lease = lease
        task: list[Any] = codec.load(lease.data) if lease else [name, "", None]
        self.name, self.kind, self.detail = task
        self.is_open = True
        self.url: str | None = None
        # The page that it turned out to be, after redirects. Empty if that is no concern.
        self.page = ""
        self.facts: list[Fact] = []
        self.tasks: list[Task] = []
        # For each record: its kind, a token of each field's value, and its item once that is kept.
        self._records: list[list[Any]] = []
        self._claims: list[str] = []
        # Holds on to each item, so that its id stays its own.
        self._in_pipelines: dict[int, tuple[Any, list[Any]]] = {}
        self._twins: Counter[str] = Counter()

    @property
    def has_failed(self) -> bool:
        return self.has("failed") or self.has(FILE_MISSING) or self.fails_the_run

    @property
    def fails_the_run(self) -> bool:
        return any(fact[0] in RUN_FAILING for fact in self.facts)

    @property
    def is_empty(self) -> bool:
        return not (self.facts or self.tasks or self._records)

    def has(self, kind: str) -> bool:
        return any(fact[0] == kind for fact in self.facts)

    def own_key(self, key: str) -> str:
        """Make a key for a task that other pages may repeat, but a second try of this may not."""
        self._twins[key] += 1
        return f"{self.page or self.name} {self._twins[key]} {key}"

    def expect(self, record: Any, item: Any) -> None:
        """Note that an item sets out for the pipelines."""
        fields = record if isinstance(record, dict | Mapping) else {}
        filled = {name: token_of(value) for name, value in fields.items()}
        is_keyed = isinstance(record, KeyedItem)
        kind, identity = (record.kind, record.identity()) if is_keyed else (None, ())
        self._in_pipelines[id(item)] = item, self._add([kind, filled, None], identity)

    def keep(self, item: Any, result: Envelope) -> None:
        """Note that an item has passed the pipelines, and what they made of it."""
        expected = self._in_pipelines.pop(id(item), None)
        record = expected[1] if expected else self._add([None, None, None], ())
        record[2] = stored_item(result)

    def commit(self) -> Commit:
        receipt = self.lease and self.lease.receipt
        if not (self.facts or self._records):
            return Commit(receipt, self.tasks)
        verbatim = self._codec.verbatim
        claims = [digest(self.page) if self.page else "", *self._claims]
        redo = None
        if self.lease and self.has_failed:
            redo = verbatim([self.lease.data.decode(), claims])
        data = self._codec.dump([self.name, self.url, self.facts, verbatim(self._records), redo])
        return Commit(receipt, self.tasks, data, claims)

    def _add(self, record: list[Any], identity: tuple[str, ...]) -> list[Any]:
        self._records.append(record)
        self._claims.append(identity_digest(identity) if identity else "")
        return record
