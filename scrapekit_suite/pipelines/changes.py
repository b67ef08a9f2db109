"""Lets through only the items that are new or changed since the last healthy run."""

import logging
import sqlite3
from contextlib import closing
from contextvars import ContextVar
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.extensions.feedexport import FeedExporter

from scrapekit_suite.core.errors import bad_setting
from scrapekit_suite.extensions.health import run_judged
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.jobs.store import StoreError
from scrapekit_suite.pipelines.faults import FAULTS_STAT, Faults, collector_of
from scrapekit_suite.pipelines.rows import Rows
from scrapekit_suite.settings import JOBDIR, ONLY_CHANGED
from scrapekit_suite.storage.cells import cells_of, digest_of, text_of
from scrapekit_suite.storage.change_store import FORMAT_VERSION, Versions
from scrapekit_suite.storage.sql.database import Row

_SETTING = "SCRAPEKIT_ONLY_CHANGED"
_UNCHANGED = "unchanged since the last run"
_SAVING_LOGS = ("scrapy.core", "scrapy.extensions.feedexport", "scrapy.utils.signal", "asyncio")
# The identity and version of the item in hand, which later pipelines may change or replace.
_passing: ContextVar[tuple[str, str] | None] = ContextVar("passing", default=None)


class ChangesPipeline:
    def __init__(self, crawler: Crawler, rows: Rows, versions: Versions) -> None:
        self._crawler, self._rows, self._versions = crawler, rows, versions
        self._job = getattr(crawler.spider, "job", None)
        self._collector = collector_of(crawler)
        self._faults = Faults(crawler)
        self._errors = _SavingErrors()
        connect = crawler.signals.connect
        connect(self._on_scraped, signals.item_scraped)
        if self._job:
            connect(self._confirm_kept, signals.spider_closed)
        if self._collector:
            connect(self._on_judged, run_judged)
        else:
            connect(self._errors.watch, signals.spider_opened)
            connect(self._on_stopped, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        with told_as_load_error(crawler.settings):
            rows = Rows.of(crawler)
            path = ONLY_CHANGED.read(crawler.settings)
            folder = JOBDIR.read(crawler.settings)
            assert path
            # A resumed job does not see its earlier pages again, so their notes stay with it.
            is_job = getattr(crawler.spider, "job", None)
            notes = folder / f"changes-v{FORMAT_VERSION}.sqlite" if folder and is_job else None
            try:
                return cls(crawler, rows, Versions(path, notes))
            except (sqlite3.Error, OSError) as error:
                message = f"{_SETTING}: {path} cannot be used: {error}"
                raise bad_setting(message, "name a file of its own") from None

    def process_item(self, item: Any) -> Any:
        row = self._rows.row(item)
        version = _version_of(row)
        identity = row.identity() or version
        if self._versions.has(identity, version):
            self._crawler.stats.inc_value("scrapekit/items_unchanged")
            if self._collector:
                self._collector.health.skipped.add(_UNCHANGED, None)
            raise DropItem(_UNCHANGED, log_level="DEBUG")
        _passing.set((identity, version))
        return item

    def _on_scraped(self, item: Any) -> None:
        if passing := _passing.get():
            try:
                self._versions.note(*passing, _receipt_of(item) if self._job else "")
            except sqlite3.Error as error:
                self._faults.stop_for("changes", f"{_SETTING} could not be kept: {error}")

    async def _confirm_kept(self) -> None:
        """A job may note an item and be killed before it keeps it, so what it has kept decides."""
        assert self._job
        if self._job.is_over:
            try:
                async for entry in self._job.entries():
                    self._versions.confirm(_receipt_of(item) for _, item in entry.items())
            except (sqlite3.Error, StoreError) as error:
                self._fail(error)

    def _on_judged(self, healthy: bool) -> None:
        with closing(self._versions):
            try:
                # A job that was stopped at a limit is healthy, and needs its notes to go on.
                if healthy and (not self._job or self._job.is_over):
                    self._versions.advance()
            except sqlite3.Error as error:
                self._fail(error)

    def _fail(self, error: Exception) -> None:
        self._faults.fail("changes", f"{_SETTING} could not be kept: {error}")

    def _on_stopped(self) -> None:
        """A hand-written spider has no verdict, so it is judged here."""
        logging.root.removeHandler(self._errors)
        stat = self._crawler.stats.get_value
        has_failed = self._errors.are_seen or stat("finish_reason_error") or stat(FAULTS_STAT)
        # Scrapy goes on without any feed if one of them cannot be set up.
        if self._crawler.settings["FEEDS"] and not self._crawler.get_extension(FeedExporter):
            has_failed = True
        self._on_judged(stat("finish_reason") == "finished" and not has_failed)


class _SavingErrors(logging.Handler):
    """Scrapy only logs it when a pipeline or a feed fails. A page that fails gives no item."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.are_seen = False

    def watch(self) -> None:
        logging.root.addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        is_of_page = record.name == "scrapy.core.scraper" and not hasattr(record, "item")
        if record.name.startswith(_SAVING_LOGS) and not is_of_page:
            self.are_seen = True


def _version_of(row: Row) -> str:
    fields = {name: None if at is None else text_of(at) for name, at in row.fields.items()}
    return digest_of([row.kind, fields])


def _receipt_of(item: Any) -> str:
    return _version_of(Row(cells_of(ItemAdapter(item))))
