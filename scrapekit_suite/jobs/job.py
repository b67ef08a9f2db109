"""The extension that is one process's part in a job."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from scrapy.crawler import Crawler

from scrapekit_suite.components import Component, DefinitionSpider
from scrapekit_suite.core.checks import drifts_of
from scrapekit_suite.core.errors import StoreError, described
from scrapekit_suite.core.health import Fact
from scrapekit_suite.core.seen import Seen, SeenKeys
from scrapekit_suite.core.tally import counted
from scrapekit_suite.dupefilters import frontier_of
from scrapekit_suite.exceptions import HostUnavailableError
from scrapekit_suite.extensions.health import health_of, run_reported
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.extensions.saving import saving_of
from scrapekit_suite.jobs.entry import LogEntry
from scrapekit_suite.jobs.log import batch_size_after
from scrapekit_suite.jobs.queue import TaskQueue
from scrapekit_suite.jobs.settings import JobSettings, open_log
from scrapekit_suite.jobs.store import Logged
from scrapekit_suite.jobs.store_client import StoreClient
from scrapekit_suite.jobs.work import Work
from scrapekit_suite.storage.sink import Envelope

_MOST_DEATHS = 3
# The store knows all that was seen. This many keys of each kind are at hand to spare it questions.
_REMEMBERED = 20_000
_TURN_POLL_SECONDS = 0.05


class Job(Component):
    """Opens the job that the settings name. To the saving extension it is the `ItemLog`."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        spider = crawler.spider
        assert isinstance(spider, DefinitionSpider)
        self._definition = spider.compiled
        with told_as_load_error(crawler.settings):
            self.settings = JobSettings.read(crawler.settings)
            self.log = open_log(
                self.settings, spider.compiled, spider.fingerprint(), spider.given_secrets()
            )
        self.id = self.log.header.id
        self.codec = self.log.codec
        self.is_shared = self.log.store.is_shared
        self.drives_browser = spider.compiled.flow is not None
        self.client = StoreClient(self.log.store, self._store_timeout)
        self.queue = TaskQueue(self.log, self.client, self.settings.lease_seconds)
        self.is_broken = False
        # Whether stopping has cost a download that a callback or a pipeline was waiting for.
        self.is_cut_short = False
        self._pump: asyncio.Task[None] | None = None
        self._commits_counted = -1
        self._is_held_back = False
        crawler.signals.connect(self._on_reported, run_reported)

    @property
    def is_over(self) -> bool:
        return self.queue.is_over

    def attach(self) -> None:
        """Take over the run's counts and items. It needs the other extensions to be built."""
        collector = health_of(self.crawler).collector
        self.health = collector.health
        self.health.journal = self._journal
        collector.on_item = lambda record, item: self.queue.current().expect(record, item)
        saving_of(self.crawler).log = self
        if self.log.has_whole_keys:
            frontier_of(self.crawler).ignores_noise = False
        self._memories: list[Seen | SeenKeys] = [
            *frontier_of(self.crawler).memories,
            collector.keys,
        ]
        for memory in self._memories:
            memory.limit = _REMEMBERED
        self.queue.forget = self._forget

    def open(self) -> None:
        self._pump = asyncio.create_task(self._run_queue())

    def objection_to(self, work: Work) -> Exception | None:
        if work.lease and work.lease.deaths >= _MOST_DEATHS:
            return HostUnavailableError(f"{_MOST_DEATHS} workers died while they had it")
        return None

    def claim(self, page: str) -> None:
        """Note that the response being read is this page, which only one task may give."""
        self.queue.current().page = page

    async def entries(self, after: int = 0) -> AsyncIterator[LogEntry]:
        batch: list[Logged] = []
        while batch := await self.client.call(self.log.store.log, after, batch_size_after(batch)):
            for logged in batch:
                yield LogEntry.of(logged, self.codec)
            after = batch[-1].position

    async def count_all(self) -> None:
        """Put the whole job's counts in the place of this process's."""
        if self._commits_counted == self.queue.commits:
            return
        self._commits_counted = self.queue.commits
        health = self.health
        try:
            # If the store is out of reach, this process's counts are better than none.
            await self.note("header")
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
        place, notices = self.log.store.place, self.health.notices
        if not self.is_over:
            self.health.is_sample = True
            notices.append(f"{place} is not finished: the same command goes on with it")
            self._hold_back_if_drifted()
            return
        if not self.queue.commits:
            notices.append(f"nothing was left to fetch in {place}, begun {self.log.header.began}")
        if self.health.failed.total:
            failures = counted(self.health.failed.total, "failure")
            how = "the same command with -s SCRAPEKIT_RETRY_FAILED=1"
            notices.append(f"to try {failures} again, run {how}")

    def _hold_back_if_drifted(self) -> None:
        """A part of a site may differ from the whole, so this fails no run. It only saves none."""
        drifts = () if self.health.is_accepted else drifts_of(self.health)
        drift = next((each for each in drifts if each.field), None)
        if drift:
            self._is_held_back = True
            notice = "its items are not saved until it ends, as they differ from earlier runs'"
            self.health.notices.append(f"{notice}: {drift.message}")

    def fail(self, error: Exception) -> None:
        self.is_broken = True
        reason = error if isinstance(error, StoreError) else described(error)
        health_of(self.crawler).stop("job", f"{self.log.store.place} cannot be used: {reason}")

    @property
    def is_due(self) -> bool:
        # One that was interrupted ends at once. Its items are safe, and are not all there yet.
        is_waiting = self.health.was_stopped or self._is_held_back
        return not self.is_broken and (self.is_over or not is_waiting)

    def keep(self, item: Any, result: Envelope) -> None:
        self.queue.current().keep(item, result)

    async def envelopes(self, after: int) -> AsyncIterator[tuple[int, list[Envelope]]]:
        async for entry in self.entries(after):
            yield entry.position, entry.envelopes(self.id)

    async def facts(self, kind: str) -> AsyncIterator[Fact]:
        async for entry in self.entries():
            for fact in entry.facts:
                if fact[0] == kind:
                    yield fact

    async def note(self, name: str) -> str | None:
        return await self.client.call(self.log.store.note, name)

    async def set_note(self, name: str, value: str) -> None:
        await self.client.call(self.log.store.set_note, name, value)

    async def set_note_once(self, name: str, value: str) -> str:
        return await self.client.call(self.log.store.set_note_once, name, value)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        store = self.log.store
        while not await self.client.call(store.take_turn):
            await asyncio.sleep(_TURN_POLL_SECONDS)
        renewing = asyncio.create_task(self._keep_turn())
        try:
            yield
        finally:
            renewing.cancel()
            with suppress(StoreError):  # a turn runs out by itself
                await self.client.call(store.end_turn)

    async def _keep_turn(self) -> None:
        with suppress(StoreError):
            while True:
                await asyncio.sleep(self.settings.lease_seconds / 5)
                await self.client.call(self.log.store.take_turn)

    async def _run_queue(self) -> None:
        try:
            await self.queue.run()
        except Exception as error:
            self.fail(error)

    def _store_timeout(self) -> float:
        """A worker that is told to stop does not wait: its leases run out by themselves."""
        return self.settings.timeout if self.crawler.engine.running or self.is_over else 0

    def _journal(self, fact: Fact) -> None:
        self.queue.current().facts.append(fact)

    def _forget(self) -> None:
        for memory in self._memories:
            memory.clear()

    def _on_reported(self) -> None:
        self.client.close()


def job_of(crawler: Crawler) -> Job:
    """Find the job of a crawl that is one."""
    job = crawler.get_extension(Job)
    assert job
    return job
