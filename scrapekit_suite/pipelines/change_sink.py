"""The sink that finds out what was added, changed and removed since the last healthy run."""

import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from uuid import uuid4

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import run_in_thread

from scrapekit_suite.components import Component, DefinitionSpider
from scrapekit_suite.core.errors import bad_setting, described
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.seen import page_name
from scrapekit_suite.core.tally import counted
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.extensions.saving import saving_of
from scrapekit_suite.pipelines.change_file import ChangeFile
from scrapekit_suite.pipelines.comparison import Change, Comparison
from scrapekit_suite.pipelines.rows import Rows
from scrapekit_suite.settings import (
    CHANGES,
    DATABASE_REMOVED,
    HISTORY,
    ONLY_CHANGED,
    history_folder,
)
from scrapekit_suite.storage.change_store import ChangeStore
from scrapekit_suite.storage.codec import Codec
from scrapekit_suite.storage.sink import Envelope
from scrapekit_suite.storage.sql.removed import Mark
from scrapekit_suite.storage.state_file import state_path

# The very last, since the changes of a run that any other sink fails must come again.
_PRIORITY = 20_000
# The fact in a job's log that a page was read or has failed.
_PAGE_FACT = "page_outcome"


class ChangeSink(Component):
    """Compares in `flush`, so that the database can ask for removals before anything is final."""

    takes_unchanged = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        spider, settings = crawler.spider, crawler.settings
        with told_as_load_error(settings):
            written = CHANGES.read(settings)
            asker = (CHANGES if written else DATABASE_REMOVED).name
            if not isinstance(spider, DefinitionSpider):
                message = f"{asker} needs a definition, whose failed pages are known"
                raise bad_setting(message, "set it to None for a hand-written spider")
            folder = history_folder(settings)
            if not folder:
                raise bad_setting(f"{asker} needs the history", f"set {HISTORY.name} to a folder")
            self._file = ChangeFile(crawler, written, spider.compiled.name) if written else None
            rows = Rows.of(crawler)
            try:
                self._store = ChangeStore(state_path(folder, spider.state_name()))
            except (sqlite3.Error, OSError) as error:
                message = f"{asker}: the history in {folder} cannot be used: {error}"
                raise bad_setting(message, f"set {HISTORY.name} to another folder") from None
        self._comparison = Comparison(self._store, rows, Codec(spider.unstored_secrets()))
        self._fingerprint = spider.fingerprint()
        self._run_id = uuid4().hex
        self._counts = {"added": 0, "changed": 0, "removed": 0}
        self._notices: list[str] = []
        self._has_compared = False
        self._knows_failures = True
        crawler.signals.connect(self._on_opened, signals.spider_opened)

    def note_page(
        self, visit: Visit, has_failed: bool, leads_to: Iterable[Visit] = (), is_blank: bool = False
    ) -> None:
        """Note how a page has fared, which decides whether its items can count as removed."""
        outcome = page_name(visit), has_failed, list(map(page_name, leads_to)), is_blank
        if saving_of(self.crawler).log:
            self._health.tell(_PAGE_FACT, *outcome)
            return
        try:
            self._store.note_page(*outcome)
        except sqlite3.Error as error:
            health_of(self.crawler).stop("changes", f"{self._store.path}: {described(error)}")

    def marks(self) -> Iterable[Mark]:
        """Tell a database of removed items. It may be called between `flush` and `commit`."""
        # An item that has come back is saved again, unless it is dropped as unchanged.
        with_added = ONLY_CHANGED.is_set(self.crawler.settings)
        return self._comparison.marks(with_added) if self._has_compared else ()

    async def write(self, batch: Sequence[Envelope]) -> None:
        for envelope in batch:
            self._comparison.add(envelope)

    async def flush(self) -> None:
        job = saving_of(self.crawler).log
        if not self._health.is_healthy or (job and not job.is_due):
            return
        if job:
            self._run_id = job.id
            outcomes = 0
            async for _, *outcome in job.facts(_PAGE_FACT):
                self._store.note_page(*outcome)
                outcomes += 1
            # A process of the job that did not look for changes has told of no page.
            self._knows_failures = outcomes >= self._health.pages or not self._health.failed.total
        await run_in_thread(self._compare)

    async def commit(self, healthy: bool) -> None:
        health, file = self._health, self._file
        with closing(self._store):
            if not (healthy and self._has_compared):
                if file:
                    file.discard()
                    reason = self._why_not_compared() if healthy else "the run failed"
                    health.notices.append(f"no changes are written to {file.name}, as {reason}")
                return
            # The file comes first: after a kill between the two, the same changes come again.
            if file:
                file.publish()
            if not health.is_sample:
                await run_in_thread(self._store.commit, self._run_id, self._fingerprint)
        health.changes = self._counts
        health.notices += self._notices

    @property
    def _health(self) -> Health:
        return health_of(self.crawler).health

    def _why_not_compared(self) -> str:
        job = saving_of(self.crawler).log
        is_waiting = job and not job.is_due
        return "the job is not finished" if is_waiting else "a later run has overtaken this job"

    def _on_opened(self) -> None:
        saving_of(self.crawler).add(self, _PRIORITY, "changes", name=None)

    def _compare(self) -> None:
        if not self._store.begin(self._run_id):
            return
        changes = map(self._counted, self._changes())
        if self._file:
            self._file.write(changes)
        else:
            deque(changes, maxlen=0)
        self._has_compared = True

    def _changes(self) -> Iterator[Change]:
        health, store = self._health, self._store
        earlier = store.last_fingerprint()
        is_same_definition = earlier == self._fingerprint
        if not earlier:
            self._notices.append("no earlier run has looked for changes, so every item is added")
        yield from self._comparison.added_and_changed(is_same_definition)
        if health.is_complete and self._knows_failures:
            if earlier and not is_same_definition and health.items:
                store.forget_other_shapes()
            store.remove_absent(has_failures=bool(health.failed.total))
            yield from self._comparison.removed()
        absent = 0 if health.is_sample else store.count_absent()
        if absent:
            items = counted(absent, "missing item")
            self._notices.append(f"not counted as removed, since pages could not be read: {items}")

    def _counted(self, change: Change) -> Change:
        self._counts[change["change"]] += 1
        return change
