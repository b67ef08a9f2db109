"""What one task gave, as it is read back from a job's log."""

from typing import Any, NamedTuple

from scrapekit_suite.core.collector import REPEATED_KEY
from scrapekit_suite.core.health import ALREADY_READ, RUN_FAILING, Fact, Health
from scrapekit_suite.jobs.items import restored_item
from scrapekit_suite.jobs.store import Logged
from scrapekit_suite.storage.codec import Codec
from scrapekit_suite.storage.sink import Envelope


class LogEntry(NamedTuple):
    position: int
    # The indexes of the claims that another task got first. 0 is the page, and the rest records.
    lost: frozenset[int]
    name: str
    url: str | None
    facts: list[Fact]
    records: list[list[Any]]
    # Of a task that failed: the task, and its claims.
    redo: list[Any] | None

    @classmethod
    def of(cls, logged: Logged, codec: Codec) -> "LogEntry":
        return cls(logged.position, frozenset(logged.lost), *codec.load(logged.data))

    @property
    def will_be_redone(self) -> bool:
        """Whether it has failed the run, so that the next run does its task again by itself."""
        return bool(self.redo) and any(fact[0] in RUN_FAILING for fact in self.facts)

    def count_into(self, health: Health, declares_fields: bool) -> None:
        is_repeat = 0 in self.lost
        for fact in self.facts:
            # A process tells only of the first page on which a selector matches.
            if not is_repeat or fact[0] == "matched":
                health.replay(fact)
        if is_repeat:
            health.skipped.add(ALREADY_READ, self.url)
            return
        for claim, (kind, tokens, _) in enumerate(self.records, 1):
            if claim in self.lost:
                health.skipped.add(REPEATED_KEY, self.url)
            elif tokens is not None:
                health.count_item(tokens, kind, declares_fields, self.url, raw=False)

    def envelopes(self, job_id: str) -> list[Envelope]:
        """Return its items, each with an id that a second try of the page gives it again."""
        if 0 in self.lost:
            return []
        envelopes, will_be_redone = [], self.will_be_redone
        for claim, (_, _, stored) in enumerate(self.records, 1):
            if stored and claim not in self.lost:
                envelope = restored_item(stored)
                envelope.id = f"{job_id}.{self.name}.{claim}"
                envelope.position, envelope.will_be_redone = self.position, will_be_redone
                envelopes.append(envelope)
        return envelopes
