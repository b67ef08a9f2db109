"""A store as a job: whose it is, and what has been done in it."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple
from uuid import uuid4

from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.jobs.codec import Codec
from scrapekit_suite.jobs.store import FORMAT_VERSION, Store, StoreError, Task
from scrapekit_suite.jobs.work import START, Entry, make_task

# Entries read at once. A page's items are all in one.
BATCH = 100
# Set once a page has had a fault, which spares other jobs a search of their log.
HAS_FAULTS = "has_faults"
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
        if fields["version"] != FORMAT_VERSION:
            version = fields["version"]
            raise StoreError(f"it is in format {version}, which needs a newer scrapekit_suite")
        return cls(**fields)


class Ledger:
    def __init__(self, store: Store, header: Header, secrets: Secrets) -> None:
        self.store = store
        self.header = header
        self.secrets = secrets
        self.codec = Codec(secrets)

    @classmethod
    def begin(cls, store: Store, definition: Definition, fingerprint: str) -> "Ledger":
        """The job in the store, which is made if there is none. It may be another definition's."""
        now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
        secrets, expect = definition.secrets, definition.expect
        ours = Header(
            FORMAT_VERSION,
            uuid4().hex,
            now,
            definition.name,
            fingerprint,
            secrets.names,
            [expect.min_items, expect.max_errors, dict(expect.filled)],
            definition.declares_fields,
        )
        first = make_task(Codec(secrets), START, 0, _FIRST, START, None)
        return cls(store, Header.read(store.begin(json.dumps(ours._asdict()), first)), secrets)

    def batch(self, after: int) -> list[Entry]:
        return [Entry.of(logged, self.codec) for logged in self.store.log(after, BATCH)]

    def entries(self) -> Iterator[Entry]:
        after = 0
        while batch := self.batch(after):
            yield from batch
            after = batch[-1].position

    def reopen(self, all_failed: bool) -> int:
        """Queue again the pages that had a fault, or all that failed. Return how many."""
        count = 0
        for entry in self.entries() if all_failed or self.store.note(HAS_FAULTS) else ():
            if entry.redo and (all_failed or entry.has_fault):
                task, claims = entry.redo
                held = [name for at, name in enumerate(claims) if name and at not in entry.lost]
                again = Task("", 0, _FIRST + (task[1] == START), self.codec.dump(task))
                self.store.reopen(entry.position, again, [] if 0 in entry.lost else held)
                count += 1
        return count
