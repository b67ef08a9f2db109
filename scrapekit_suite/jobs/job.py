"""One process's part in a job."""

import asyncio
from collections.abc import AsyncIterator

from scrapy.crawler import Crawler

from scrapekit_suite.core.collector import Collector
from scrapekit_suite.core.health import Fact, counted
from scrapekit_suite.core.model import Definition
from scrapekit_suite.dupefilters import Frontier
from scrapekit_suite.exceptions import HostUnavailableError
from scrapekit_suite.extensions.health import Judge, described, run_judged
from scrapekit_suite.jobs.log import Ledger
from scrapekit_suite.jobs.queue import Queue
from scrapekit_suite.jobs.settings import JobSettings
from scrapekit_suite.jobs.store import StoreError
from scrapekit_suite.jobs.store_client import Line
from scrapekit_suite.jobs.work import Entry, Work

_MOST_DEATHS = 3
# The store knows all that was seen. This many keys of each kind are at hand to spare it questions.
_REMEMBERED = 20_000


class Job:
    def __init__(
        self,
        crawler: Crawler,
        ledger: Ledger,
        settings: JobSettings,
        definition: Definition,
        collector: Collector,
        frontier: Frontier,
        judge: Judge,
    ) -> None:
        self.ledger, self.codec, self.settings = ledger, ledger.codec, settings
        self.is_shared = ledger.store.is_shared
        self.drives_browser = definition.flow is not None
        self.health = collector.health
        self.line = Line(ledger.store, self._patience)
        self.queue = queue = Queue(ledger, self.line, settings.lease_seconds)
        self.is_broken = False
        # Whether stopping has cost a download that a callback or a pipeline was waiting for.
        self.is_cut_short = False
        self.page_of = frontier.page_of
        self._crawler, self._definition, self._judge = crawler, definition, judge
        self._memories = [*frontier.memories, collector.keys]
        self._pump: asyncio.Task[None] | None = None
        self._commits_counted = -1
        for memory in self._memories:
            memory.limit = _REMEMBERED
        queue.forget = self._forget
        self.health.journal = self._journal
        collector.on_item = lambda record, item: queue.current().expect(record, item)
        crawler.signals.connect(self._on_judged, run_judged)

    @property
    def is_over(self) -> bool:
        return self.queue.is_over

    def open(self) -> None:
        self._pump = asyncio.create_task(self._run_queue())

    def objection_to(self, work: Work) -> Exception | None:
        if work.lease and work.lease.deaths >= _MOST_DEATHS:
            return HostUnavailableError(f"{_MOST_DEATHS} workers died while they had it")
        return None

    def claim(self, page: str) -> None:
        """The answer that is being read is this page, which only one task may give."""
        self.queue.current().page = page

    async def entries(self, after: int = 0) -> AsyncIterator[Entry]:
        while batch := await self.line.call(self.ledger.batch, after):
            for entry in batch:
                yield entry
            after = batch[-1].position

    async def count_all(self) -> None:
        """Put the whole job's counts in the place of this process's."""
        if self._commits_counted == self.queue.commits:
            return
        self._commits_counted = self.queue.commits
        health = self.health
        try:
            # If the store is out of reach, this process's counts are better than none.
            await self.line.call(self.ledger.store.note, "header")
            health.journal = None
            health.clear_counts()
            async for entry in self.entries():
                entry.count_into(health, self._definition.declares_fields)
        except StoreError as error:
            self.fail(error)
        health.journal = self._journal

    async def close(self) -> None:
        if self._pump:
            self.queue.stop()
            await self._pump
        await self.count_all()
        place = self.ledger.store.place
        if not self.is_over:
            self.health.notices.append(f"{place} is not finished: the same command goes on with it")
        elif not self.queue.commits:
            began = self.ledger.header.began
            self.health.notices.append(f"nothing was left to fetch in {place}, begun {began}")
        if self.is_over and (failed := self.health.failed.total):
            how = "the same command with -s SCRAPEKIT_RETRY_FAILED=1"
            self.health.notices.append(f"to try {counted(failed, 'failure')} again, run {how}")

    def fail(self, error: Exception) -> None:
        self.is_broken = True
        reason = error if isinstance(error, StoreError) else described(error)
        self._judge.stop_for("job", f"{self.ledger.store.place} cannot be used: {reason}")

    async def _run_queue(self) -> None:
        try:
            await self.queue.run()
        except Exception as error:
            self.fail(error)

    def _patience(self) -> float:
        """None once it is told to stop: its leases run out by themselves."""
        return self.settings.patience if self._crawler.engine.running or self.is_over else 0

    def _journal(self, fact: Fact) -> None:
        self.queue.current().facts.append(fact)

    def _forget(self) -> None:
        for memory in self._memories:
            memory.clear()

    def _on_judged(self) -> None:
        self.line.close()
