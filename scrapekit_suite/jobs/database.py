"""A job's items go to the database once they are committed, and each under a name of its own."""

import asyncio
from contextlib import suppress
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from scrapekit_suite.extensions.health import described
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.jobs.codec import digest
from scrapekit_suite.jobs.scheduler import job_of
from scrapekit_suite.jobs.store import StoreError
from scrapekit_suite.pipelines.database import TABLE_SETTING, URL_SETTING, open_database, row_of
from scrapekit_suite.storage.sql.database import Row

_EVERY_SECONDS = 0.5
_ROWS_AT_ONCE = 1000


class JobDatabase:
    """Writing a row twice changes nothing, so a kill, or several workers at once, do no harm."""

    def __init__(self, crawler: Crawler) -> None:
        with told_as_load_error(crawler.settings):
            database = open_database(crawler)
        if not database:
            raise NotConfigured
        self._crawler, self._database, self._job = crawler, database, job_of(crawler)
        settings = crawler.settings
        self._note = f"saved:{digest(f'{settings[URL_SETTING]} {settings.get(TABLE_SETTING)}')}"
        self._is_closing = asyncio.Event()
        crawler.signals.connect(self._on_opened, signals.spider_opened)
        crawler.signals.connect(self._on_closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _on_opened(self) -> None:
        self._following = asyncio.create_task(self._follow())

    async def _on_closed(self) -> None:
        self._is_closing.set()
        await self._following
        self._database.close()

    async def _follow(self) -> None:
        try:
            while not self._is_closing.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._is_closing.wait(), _EVERY_SECONDS)
                if not self._is_closing.is_set():
                    await self._catch_up()
            await self._catch_up()
        except StoreError as error:
            self._job.fail(error)
        except Exception as error:
            message = f"the items cannot be saved: {described(error)}"
            self._crawler.spider.judge.stop_for("database", message)  # type: ignore[union-attr]

    async def _catch_up(self) -> None:
        job, rows = self._job, []
        position = known = int(await job.line.call(job.ledger.store.note, self._note) or 0)
        async for entry in job.entries(known):
            position = entry.position
            for name, item in entry.items():
                rows.append(row_of(item, self._crawler, f"{job.ledger.header.id}.{name}"))
            if len(rows) >= _ROWS_AT_ONCE:
                await self._write(rows, position)
                rows, known = [], position
        if position > known:
            await self._write(rows, position)

    async def _write(self, rows: list[Row], position: int) -> None:
        await asyncio.to_thread(self._database.write, rows)
        await self._job.line.call(self._job.ledger.store.set_note, self._note, str(position))
