"""What one task has given so far, and that as an entry of the job's log."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from typing import Any, NamedTuple

from itemadapter import ItemAdapter

from scrapekit_suite.core.collector import REPEATED_KEY
from scrapekit_suite.core.health import BLANK, Fact, Health
from scrapekit_suite.core.model import KeyedItem
from scrapekit_suite.dupefilters import ALREADY_READ
from scrapekit_suite.jobs.codec import Codec, digest
from scrapekit_suite.jobs.store import Commit, Lease, Logged, Task

# The kinds of task.
START, PAGE, FLOW = "start", "page", "flow"

# Scrapy gives each answer a task of its own, in which its callback and its pipelines all run.
current_work: ContextVar["Work | None"] = ContextVar("current_work", default=None)


def make_task(codec: Codec, key: str, depth: int, priority: int, kind: str, detail: Any) -> Task:
    key = digest(key)
    return Task(key, depth, priority, codec.dump([f"{key}.{depth}", kind, detail]))


class Work:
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
        # For each record: its kind, which of its fields are filled, and its item once that is kept.
        self._records: list[list[Any]] = []
        self._claims: list[str] = []
        # Holds on to each item, so that its id stays its own.
        self._awaited: dict[int, tuple[Any, list[Any]]] = {}
        self._twins: Counter[str] = Counter()

    @property
    def has_failed(self) -> bool:
        return self.has("failed") or self.has("fault")

    @property
    def is_empty(self) -> bool:
        return not (self.facts or self.tasks or self._records)

    def has(self, kind: str) -> bool:
        return any(fact[0] == kind for fact in self.facts)

    def own_key(self, key: str) -> str:
        """For a task that is no duplicate of other pages', but must not come twice from this."""
        self._twins[key] += 1
        return f"{self.page or self.name} {self._twins[key]} {key}"

    def expect(self, record: Any, item: Any) -> None:
        """An item sets out for the pipelines."""
        fields = record if isinstance(record, dict | Mapping) else {}
        filled = {name: None if value in BLANK else 1 for name, value in fields.items()}
        kind, identity = (
            (record.kind, record.identity()) if isinstance(record, KeyedItem) else (None, ())
        )
        self._awaited[id(item)] = item, self._add([kind, filled, None], identity)

    def keep(self, item: Any, result: Any) -> None:
        """It has passed them, as `result`."""
        awaited = self._awaited.pop(id(item), None)
        record = awaited[1] if awaited else self._add([None, None, None], ())
        if isinstance(result, KeyedItem):
            record[2] = [dict(result), [result.key, result.kind, result.rule]]
        else:
            record[2] = [dict(ItemAdapter(result)), class_name(type(result))]

    def _add(self, record: list[Any], identity: tuple[str, ...]) -> list[Any]:
        self._records.append(record)
        self._claims.append(digest("\0".join(identity)) if identity else "")
        return record

    def commit(self) -> Commit:
        receipt = self.lease and self.lease.receipt
        if not (self.facts or self._records):
            return Commit(receipt, self.tasks)
        redo = None
        claims = [digest(self.page) if self.page else "", *self._claims]
        if self.lease and self.has_failed:
            redo = [self._codec.load(self.lease.data), claims]
        data = self._codec.dump([self.name, self.url, self.facts, self._records, redo])
        return Commit(receipt, self.tasks, data, claims)


def class_name(kind: type) -> str | None:
    return None if kind is dict else f"{kind.__module__}.{kind.__qualname__}"


class Entry(NamedTuple):
    position: int
    lost: frozenset[int]
    name: str
    url: str | None
    facts: list[Fact]
    records: list[list[Any]]
    # Of one that failed: its task, and its claims.
    redo: list[Any] | None

    @classmethod
    def of(cls, logged: Logged, codec: Codec) -> "Entry":
        return cls(logged.position, frozenset(logged.lost), *codec.load(logged.data))

    @property
    def has_fault(self) -> bool:
        return bool(self.redo) and any(fact[0] == "fault" for fact in self.facts)

    def count_into(self, health: Health, declares_fields: bool) -> None:
        is_repeat = 0 in self.lost
        for fact in self.facts:
            # A process tells only of the first page on which a selector matches.
            if not is_repeat or fact[0] == "matched":
                health.replay(fact)
        if is_repeat:
            health.skipped.add(ALREADY_READ, self.url)
            return
        for claim, (kind, filled, _) in enumerate(self.records, 1):
            if claim in self.lost:
                health.skipped.add(REPEATED_KEY, self.url)
            elif filled is not None:
                health.count_item(filled, kind, declares_fields)

    def items(self, classes: Mapping[str | None, Any] = {}) -> Iterator[tuple[str, Any]]:
        """Each with a name that a retry of the page gives it again.

        An item of a class that is not among `classes` becomes a dict: a store names no code.
        """
        for claim, (_, _, item) in enumerate(() if 0 in self.lost else self.records, 1):
            if item and claim not in self.lost:
                fields, made_of = item
                if isinstance(made_of, list):
                    fields = KeyedItem(fields, tuple(made_of[0]), *made_of[1:])
                elif made_of in classes:
                    fields = classes[made_of](**fields)
                yield f"{self.name}.{claim}", fields
