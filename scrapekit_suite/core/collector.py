"""Sorts what pages give into items and visits, and counts it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from scrapekit_suite.core.expect import Expect
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.model import Definition, Found, KeyedItem
from scrapekit_suite.core.notes import (
    Coverage,
    Dropped,
    Failed,
    Fallback,
    Filtered,
    Lost,
    Note,
    Runaway,
    Unreadable,
)
from scrapekit_suite.core.report import report_lines, report_of
from scrapekit_suite.core.seen import SeenKeys
from scrapekit_suite.core.visit import Visit

REPEATED_KEY = "an item with this key was already given"
_SAMPLE_LENGTH = 60


class Collector:
    """Takes in what pages give: it drops repeated keys, makes items, and counts in `health`."""

    def __init__(
        self,
        definition: Definition,
        expect: Expect | None = None,
        make_item: Callable[[Any], Any] | None = None,
    ) -> None:
        self.health = Health(expect or definition.expect, definition.selectors, definition.watches)
        self._definition = definition
        # What the report must not show. A crawl adds those of its arguments.
        self.secrets = definition.secrets
        self._make_item = make_item
        self.keys = SeenKeys()
        # By id: the items on their way to the pipelines that lack fields, with those fields.
        self._unfetched: dict[int, tuple[Any, tuple[str, ...]]] = {}
        # Is told of each record that counts, with the item that was made of it.
        self.on_item: Callable[[Any, Any], None] | None = None

    def collect(
        self, results: Iterable[Found], url: str | None, *, is_page: bool = True
    ) -> tuple[list[Any], list[Visit]]:
        """Take in one page. If `make_item` raises, nothing of the page is counted."""
        records, visits, notes = [], [], []
        for found in results:
            if isinstance(found, Visit):
                visits.append(found)
            elif isinstance(found, Note):
                notes.append(found)
            else:
                records.append(found)
        made = list(map(self._make_item, records)) if self._make_item else records
        pairs = zip(records, made, strict=True)
        items = [item for record, item in pairs if self._count(record, item, url)]
        for note in notes:
            self._note(note, url)
        if is_page and not any(isinstance(note, Failed) for note in notes):
            self.health.count_page()
        return items, visits

    def mask(self, text: str) -> str:
        """Take the secrets out of a text that is about to be cut."""
        return self.secrets.mask(self.health.tokens.mask(text))

    def take_unfetched(self, item: Any) -> tuple[str, ...]:
        """Return the fields of an item that could not be fetched, whatever class it was given."""
        return self._unfetched.pop(id(item), (item, ()))[1]

    def report(self) -> dict[str, Any]:
        return report_of(self.health, self.secrets)

    def report_lines(self) -> list[str]:
        return report_lines(self.report())

    def _count(self, record: Any, item: Any, url: str | None) -> bool:
        kind = None
        if isinstance(record, KeyedItem):
            kind = record.kind
            identity = record.identity()
            if identity and not self.keys.add(identity):
                self.health.skipped.add(REPEATED_KEY, url)
                return False
            if record.unfetched:
                self._unfetched[id(item)] = item, record.unfetched
        fields = record if isinstance(record, dict | Mapping) else {}
        self.health.count_item(fields, kind, self._definition.declares_fields, url)
        if self.on_item:
            self.on_item(record, item)
        return True

    def _note(self, note: Note, url: str | None) -> None:
        health = self.health
        match note:
            case Coverage():
                health.count_coverage(note.matched, note.values)
            case Unreadable():
                text = repr(self.mask(note.text)[:_SAMPLE_LENGTH])
                health.unreadable.add(note.reason, f"{text} on {url}" if url else text)
            case Lost():
                health.lose_page(note.reason, url or self._definition.name)
            case Runaway():
                health.failed.add(note.reason, url)
                health.fail_check("expression", note.reason, of_page=True)
            case Filtered():
                health.filtered.add(note.reason, None)
            case Failed():
                health.failed.add(note.reason, url)
            case Dropped():
                health.dropped.add(note.reason, url)
            case Fallback():
                health.fallback.add(note.reason, url)
            case _:
                health.skipped.add(note.reason, url)
