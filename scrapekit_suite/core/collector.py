"""Sorts what pages give into items and visits, and counts it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from scrapekit_suite.core.health import Expect, Health
from scrapekit_suite.core.model import Definition, Found, KeyedItem
from scrapekit_suite.core.notes import Coverage, Dropped, Failed, Fallback, Note, Unreadable
from scrapekit_suite.core.report import report_lines, report_of
from scrapekit_suite.core.visit import Visit

# Items whose keys are data, not fields, would fill the report.
_MAX_FIELDS = 200
_SAMPLE_LENGTH = 60
_BLANK: tuple[object, ...] = (None, "", [], {})


class Collector:
    def __init__(
        self,
        definition: Definition,
        expect: Expect | None = None,
        make_item: Callable[[Any], Any] | None = None,
    ) -> None:
        self.health = Health(expect or definition.expect, definition.selectors)
        self._definition = definition
        self.mask = definition.secrets.mask
        self._make_item = make_item
        self._keys: set[tuple[str, ...]] = set()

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
        items = [item for at, item in zip(records, made, strict=True) if self._count(at, url)]
        for note in notes:
            self._note(note, url)
        self.health.pages += is_page and not any(isinstance(note, Failed) for note in notes)
        return items, visits

    def report(self) -> dict[str, Any]:
        return report_of(self.health, self._definition.secrets)

    def report_lines(self) -> list[str]:
        return report_lines(self.report())

    def _count(self, item: Any, url: str | None) -> bool:
        health = self.health
        if isinstance(item, KeyedItem):
            if (identity := item.identity()) in self._keys:
                health.skipped.add("an item with this key was already given", url)
                return False
            if identity:
                self._keys.add(identity)
            if item.kind:
                health.kinds[item.kind] += 1
        health.items += 1
        filled, declared = health.filled, health.declared
        declares = self._definition.declares_fields
        for name, value in item.items() if isinstance(item, dict | Mapping) else ():
            if name in filled or len(filled) < _MAX_FIELDS:
                filled[name] += value not in _BLANK
                declared[name] += declares
        return True

    def _note(self, note: Note, url: str | None) -> None:
        health = self.health
        match note:
            case Coverage():
                health.values.update(note.values)
                for selector in note.matched.intersection(health.unmatched):
                    del health.unmatched[selector]
            case Unreadable():
                text = repr(self.mask(note.text)[:_SAMPLE_LENGTH])
                health.unreadable.add(note.reason, f"{text} on {url}" if url else text)
            case Failed():
                health.failed.add(note.reason, url)
            case Dropped():
                health.dropped.add(note.reason, url)
            case Fallback():
                health.fallback.add(note.reason, url)
            case _:
                health.skipped.add(note.reason, url)
