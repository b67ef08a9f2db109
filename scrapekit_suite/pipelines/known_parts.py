"""Tells whether an item that lacks fields is, as far as it goes, one that was delivered."""

import json

from scrapekit_suite.core.digest import digest
from scrapekit_suite.core.seen import SeenKeys
from scrapekit_suite.storage.cells import text_of
from scrapekit_suite.storage.change_store import ChangeStore
from scrapekit_suite.storage.sql.database import SqlRow

_DIGEST_LENGTH = 16


class KnownParts:
    """Compares field by field, with the digests that `field_digests` made for the store."""

    def __init__(self, store: ChangeStore) -> None:
        self._store = store
        # For each choice of fields that was asked about: what the items with no key have there.
        self._keyless: dict[tuple[str, ...], SeenKeys] = {}

    def has(self, row: SqlRow) -> bool:
        digests = _digests_of(row)
        identity = row.identity()
        if not identity:
            names = tuple(sorted(digests))
            return tuple(digests[name] for name in names) in self._parts_of_keyless(names)
        stored = self._store.content_of(identity)
        if not stored:
            # With no digests of its fields, nothing shows a change.
            return self._store.has(identity, None)
        earlier: dict[str, str] = json.loads(stored)
        return digests.items() <= earlier.items()

    def _parts_of_keyless(self, names: tuple[str, ...]) -> SeenKeys:
        if names not in self._keyless:
            self._keyless[names] = parts = SeenKeys()
            for stored in map(json.loads, self._store.keyless_contents()):
                if all(name in stored for name in names):
                    parts.add(tuple(stored[name] for name in names))
        return self._keyless[names]


def field_digests(row: SqlRow) -> bytes:
    """Return what the store keeps of an item: a digest of each field, and none of its text."""
    return json.dumps(_digests_of(row), separators=(",", ":")).encode()


def _digests_of(row: SqlRow) -> dict[str, str]:
    texts = {name: None if cell is None else text_of(cell) for name, cell in row.fields.items()}
    return {name: digest(ascii([row.kind, text]))[:_DIGEST_LENGTH] for name, text in texts.items()}
