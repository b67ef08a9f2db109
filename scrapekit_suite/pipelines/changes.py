"""Lets through only the items that are new or changed since the last healthy run."""

import socket
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from scrapy.crawler import Crawler
from scrapy.utils.asyncio import run_in_thread

from scrapekit_suite.components import Component
from scrapekit_suite.core.errors import bad_setting
from scrapekit_suite.exceptions import ReportedDropError
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.extensions.saving import saving_of
from scrapekit_suite.pipelines.known_parts import KnownParts, field_digests
from scrapekit_suite.pipelines.rows import Rows
from scrapekit_suite.settings import ONLY_CHANGED
from scrapekit_suite.storage.cells import digest_of, text_of
from scrapekit_suite.storage.change_store import ChangeStore, StoredItem
from scrapekit_suite.storage.sink import Envelope, current_envelope
from scrapekit_suite.storage.sql.database import SqlRow

_UNCHANGED = "unchanged since the last run"
# Late, so that an item counts as delivered only once the feeds and the database have it.
_SINK_PRIORITY = 10_000


class ChangesPipeline(Component):
    """Drops the items that the state file knows. It is a sink too, which adds to that file."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        with told_as_load_error(crawler.settings):
            self._rows = Rows.of(crawler)
            path = ONLY_CHANGED.read(crawler.settings)
            assert path
            try:
                self._store = ChangeStore(path)
            except (sqlite3.Error, OSError) as error:
                message = f"{ONLY_CHANGED.name}: {path} cannot be used: {error}"
                raise bad_setting(message, "name a file of its own") from None
        self._parts = KnownParts(self._store)
        self._health = health_of(crawler).health
        name = f"{socket.gethostname()} {path.absolute()}"
        saving_of(crawler).add(self, _SINK_PRIORITY, "changes", name)

    def process_item(self, item: Any) -> Any:
        envelope = current_envelope.get()
        # It is kept, since later pipelines may change the item, or replace it.
        row = self._rows.row(Envelope(item, unfetched=envelope.unfetched))
        envelope.version = version_of(row)
        # A value that could not be fetched is no change, so the others decide.
        if self._store.has(*envelope.version) or (envelope.unfetched and self._parts.has(row)):
            envelope.item, envelope.is_unchanged = item, True
            self.crawler.stats.inc_value("scrapekit/items_unchanged")
            self._health.skipped.add(_UNCHANGED, None)
            raise ReportedDropError(_UNCHANGED, log_level="DEBUG")
        return item

    async def write(self, batch: Sequence[Envelope]) -> None:
        for envelope in batch:
            row = self._rows.row(Envelope(envelope.item, unfetched=envelope.unfetched))
            as_saved = version_of(row)
            # A job of version 1 has no versions in its log.
            identity, version = envelope.version or as_saved
            # What a later pipeline has made of the fields cannot be compared with the next run's.
            fields = field_digests(row) if (identity, version) == as_saved else None
            self._store.note(StoredItem(identity, version, item=fields))

    async def commit(self, healthy: bool) -> None:
        with closing(self._store):
            if healthy:
                await run_in_thread(self._store.advance)


def version_of(row: SqlRow) -> tuple[str, str]:
    """Return an item's identity and a digest of its fields. With no key, the two are the same."""
    texts = {name: None if cell is None else text_of(cell) for name, cell in row.fields.items()}
    version = digest_of([row.kind, texts])
    return row.identity() or version, version
