"""Saves items to the database of SCRAPEKIT_DATABASE_URL."""

import asyncio
from contextlib import suppress
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from scrapekit_suite.core.errors import bad_setting
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.pipelines.faults import Faults
from scrapekit_suite.pipelines.rows import Rows, shapes_of
from scrapekit_suite.pipelines.rows import row_of as row_of
from scrapekit_suite.settings import DATABASE_TABLE, DATABASE_URL
from scrapekit_suite.storage.cells import declared_by
from scrapekit_suite.storage.sql.database import DEFAULT_TABLE, Database, DatabaseError, Row

URL_SETTING = "SCRAPEKIT_DATABASE_URL"
TABLE_SETTING = "SCRAPEKIT_DATABASE_TABLE"
_BATCH_ROWS = 250
_BATCH_CHARACTERS = 2**21
_FLUSH_SECONDS = 1
# With this many batches waiting, the crawl waits too.
_BACKLOG = 8


def open_database(crawler: Crawler) -> Database | None:
    """None if no database is named. One that cannot be used is a `DefinitionError`."""
    if not (url := DATABASE_URL.read(crawler.settings)):
        return None
    table = DATABASE_TABLE.read(crawler.settings)
    Rows.of(crawler)  # A bad SCRAPEKIT_KEY is told now, and not at the first item.
    shapes = shapes_of(crawler)
    kinds = {shape.kind for shape in shapes}
    declared = {kind: declared_by(at for at in shapes if at.kind == kind) for kind in kinds}
    try:
        return Database(url, table or DEFAULT_TABLE, declared)
    except DatabaseError as error:
        message = f"{URL_SETTING}: the database cannot be used: {error}"
        hint = "check the URL, such as sqlite:///items.db or postgresql://user@host/name"
        raise bad_setting(message, hint) from None


class DatabasePipeline:
    """Writes in batches, while the crawl goes on."""

    def __init__(self, database: Database, rows: Rows, faults: Faults) -> None:
        self._database, self._rows, self._faults = database, rows, faults
        self._waiting: list[Row] = []
        self._characters = 0
        self._is_due = asyncio.Event()
        self._has_room = asyncio.Event()
        self._is_closing = self._has_failed = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        # A job saves an item only once its page is committed.
        if getattr(crawler.spider, "job", None):
            raise NotConfigured
        with told_as_load_error(crawler.settings):
            database = open_database(crawler)
        if database is None:
            raise NotConfigured
        return cls(database, Rows.of(crawler), Faults(crawler))

    async def open_spider(self) -> None:
        self._writing = asyncio.create_task(self._keep_writing())

    async def process_item(self, item: Any) -> Any:
        """Once the database has failed, so has the run; its items still go on to the feeds."""
        if not self._has_failed:
            self._waiting.append(row := self._rows.row(item))
            self._characters += sum(len(at) for at in row.fields.values() if isinstance(at, str))
            batches = max(len(self._waiting) / _BATCH_ROWS, self._characters / _BATCH_CHARACTERS)
            if batches >= 1:
                self._is_due.set()
            if batches >= _BACKLOG:
                self._has_room.clear()
                await self._has_room.wait()
        return item

    async def close_spider(self) -> None:
        self._is_closing = True
        self._is_due.set()
        await self._writing

    async def _keep_writing(self) -> None:
        try:
            while self._waiting or not self._is_closing:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._is_due.wait(), _FLUSH_SECONDS)
                batch, self._waiting, self._characters = self._waiting, [], 0
                if not self._is_closing:
                    self._is_due.clear()
                self._has_room.set()
                if batch:
                    await asyncio.to_thread(self._database.write, batch)
        except Exception as error:
            self._has_failed = True
            self._has_room.set()
            self._faults.stop_for("database", f"the items could not all be saved: {error}")
        await asyncio.to_thread(self._database.close)
