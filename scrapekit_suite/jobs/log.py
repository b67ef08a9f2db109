"""A stored job: whose it is, and what has been done in it."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple
from uuid import uuid4

from scrapekit_suite.core.errors import StoreError
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.jobs.entry import LogEntry
from scrapekit_suite.jobs.store import FORMAT_VERSION, Logged, Store, Task
from scrapekit_suite.jobs.work import START, make_task
from scrapekit_suite.storage.appends import HAS_REPLACED_ITEMS
from scrapekit_suite.storage.codec import Codec

# How much of the log is read at once. A page's items are all in one entry.
_BATCH_ENTRIES = 100
_BATCH_BYTES = 2**20
# A note that is set once a task has failed the run. It spares other jobs a search of their log.
HAS_TASKS_TO_REDO = "has_faults"
# A note of a job begun in format 1, whose pages are known by URLs with all their parameters.
_HAS_WHOLE_KEYS = "has_whole_keys"
_FIRST = 2**40


class Header(NamedTuple):
    version: int
    # Tells this job's items from any other's.
    id: str
    began: str
    definition: str
    # Of the definition's files and arguments.
    fingerprint: str
    # The names of the variables that it refers to.
    secrets: list[str]
    # For a report that is made without the definition.
    expect: list[Any]
    declares_fields: bool

    @classmethod
    def read(cls, text: str) -> "Header":
        fields = json.loads(text)
        version = fields["version"]
        if not 1 <= version <= FORMAT_VERSION:
            raise StoreError(f"it is in format {version}, which needs a newer scrapekit_suite")
        return cls(**fields)

    def text(self) -> str:
        return json.dumps(self._asdict())


def batch_size_after(batch: list[Logged]) -> int:
    """Return how many entries to read next, by the size of those that were read last."""
    largest = max((len(logged.data) for logged in batch), default=1)
    return min(2 * len(batch), _BATCH_BYTES // largest, _BATCH_ENTRIES) or 1


class JobLog:
    """Reads a store's header and entries, and queues failed tasks again."""

    def __init__(self, store: Store, header: Header, secrets: Secrets) -> None:
        self.store = store
        self.header = header
        self.secrets = secrets
        self.codec = Codec(secrets)
        self.has_whole_keys = False

    @classmethod
    def begin(
        cls, store: Store, definition: Definition, fingerprint: str, secrets: Secrets
    ) -> "JobLog":
        """Open the job in the store, or make one. It may be another definition's."""
        now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
        expect = definition.expect
        ours = Header(
            FORMAT_VERSION,
            uuid4().hex,
            now,
            definition.name,
            fingerprint,
            definition.secrets.names,
            [expect.min_items, expect.max_errors, dict(expect.filled)],
            definition.declares_fields,
        )
        first = make_task(Codec(secrets), START, 0, _FIRST, START, None)
        return cls(store, Header.read(store.begin(ours.text(), first)), secrets)

    def upgrade(self) -> None:
        """Mark an older job as of this version, which reads the older entries as they are."""
        if self.header.version == 1:
            self.store.set_note(_HAS_WHOLE_KEYS, "true")
        self.has_whole_keys = bool(self.store.note(_HAS_WHOLE_KEYS))
        if self.header.version < FORMAT_VERSION:
            self.header = self.header._replace(version=FORMAT_VERSION)
            self.store.set_note("header", self.header.text())

    def entries(self) -> Iterator[LogEntry]:
        after = 0
        batch: list[Logged] = []
        while batch := self.store.log(after, batch_size_after(batch)):
            yield from (LogEntry.of(logged, self.codec) for logged in batch)
            after = batch[-1].position

    def reopen(self, all_failed: bool) -> None:
        """Queue again the tasks that have failed the run, or all that failed."""
        if not (all_failed or self.store.note(HAS_TASKS_TO_REDO)):
            return
        for entry in self.entries():
            if entry.redo and (all_failed or entry.will_be_redone):
                task, claims = entry.redo
                if entry.records and not entry.will_be_redone:
                    self.store.set_note(HAS_REPLACED_ITEMS, "true")
                # Version 1 kept the task's values, and not its text.
                data = task.encode() if isinstance(task, str) else self.codec.dump(task)
                is_start = self.codec.load(data)[1] == START
                held = [name for index, name in enumerate(claims) if index not in entry.lost]
                freed = [] if 0 in entry.lost else list(filter(None, held))
                self.store.reopen(entry.position, Task("", 0, _FIRST + is_start, data), freed)
