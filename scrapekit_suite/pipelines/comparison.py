"""Compares a run's items with those of the last healthy run."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from itemadapter import ItemAdapter

from scrapekit_suite.core.digest import digest
from scrapekit_suite.pipelines.changes import version_of
from scrapekit_suite.pipelines.rows import Rows
from scrapekit_suite.storage.cells import cells_of
from scrapekit_suite.storage.change_store import ChangeStore, StoredItem
from scrapekit_suite.storage.codec import Codec
from scrapekit_suite.storage.sink import Envelope
from scrapekit_suite.storage.sql.removed import Mark

Change = dict[str, Any]


class _Content(NamedTuple):
    """What the store keeps of an item, so that it can be shown and its row found."""

    fields: dict[str, Any]
    # The fields whose values are not known, since their page could not be fetched.
    unfetched: list[str]
    key: list[str]
    kind: str | None
    # What a database knows its row by.
    row_identity: str | None


class Comparison:
    """Takes a run's items, and then gives the changes while it brings the store up to date."""

    def __init__(self, store: ChangeStore, rows: Rows, codec: Codec) -> None:
        self._store, self._rows, self._codec = store, rows, codec

    def add(self, envelope: Envelope) -> None:
        item, unfetched = envelope.item, envelope.unfetched
        row = self._rows.row(Envelope(item, unfetched=unfetched))
        identity, version = envelope.version or version_of(row)
        if unfetched and identity == version:
            # With no key, nothing tells which of the earlier items this is a part of.
            self._store.note_page(envelope.page, has_failed=True)
            return
        fields = item if isinstance(item, dict) else dict(ItemAdapter(item))
        key = list(row.key) if row.has_key else []
        shape = digest(repr([row.kind, row.twin, sorted(key or row.fields), bool(key)]))
        content = self._codec.dump([fields, unfetched, key, row.kind, row.identity()])
        known_version = None if unfetched else version
        self._store.note(StoredItem(identity, known_version, envelope.page, shape, content))

    def added_and_changed(self, is_same_definition: bool) -> Iterator[Change]:
        for stored, earlier in self._store.differing():
            assert stored.item
            now = self._content(stored.item)
            if earlier is None:
                self._store.replace(stored)
                yield {"change": "added", "item": now.fields}
                continue
            before = self._content(earlier)
            if now.unfetched:
                known = (name for name in now.unfetched if name in before.fields)
                now.fields.update({name: before.fields[name] for name in known})
                stored = stored._replace(item=self._codec.dump(list(now)))
            self._store.replace(stored)
            old_values = _old_values(before.fields, now.fields, is_same_definition)
            if old_values:
                yield {"change": "changed", "item": now.fields, "before": old_values}

    def removed(self) -> Iterator[Change]:
        for content in map(self._content, self._store.removed()):
            yield {"change": "removed", "item": content.fields}

    def marks(self, with_added: bool) -> Iterator[Mark]:
        """Say which rows of a database are removed and, if it is wanted, which may be back."""
        for is_removed, items in (True, self._store.removed), (False, self._store.added):
            if is_removed or with_added:
                for fields, _, key, kind, identity in map(self._content, items()):
                    if key:
                        cells = cells_of({name: fields.get(name) for name in key})
                        yield Mark(kind, cells, identity, is_removed)

    def _content(self, data: bytes) -> _Content:
        return _Content(*self._codec.load(data))


def _old_values(
    before: dict[str, Any], now: dict[str, Any], is_same_definition: bool
) -> dict[str, Any]:
    """A field that an edit of the definition has added or taken away is no change of the site."""
    names = [
        name for name in before | now if is_same_definition or (name in before and name in now)
    ]
    return {name: before.get(name) for name in names if before.get(name) != now.get(name)}
