"""Gives a run the earlier ones to be compared with, and remembers it for later ones."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from scrapy import signals
from scrapy.crawler import Crawler

from scrapekit_suite.components import Component, DefinitionSpider
from scrapekit_suite.core.checks import ACCEPTABLE, describe, drifts_of
from scrapekit_suite.core.drift import drifts
from scrapekit_suite.core.errors import StoreError, bad_setting
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.profile import Profile
from scrapekit_suite.extensions.health import health_of, run_counted, run_judged
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.extensions.saving import saving_of
from scrapekit_suite.settings import ACCEPT, HISTORY, history_folder
from scrapekit_suite.storage.history import History, Outcome, Run

# A job's note of the runs that it is compared with, whichever machine judges it.
_EARLIER = "earlier_runs"
_SELECTORS_SHOWN = 5
_HOW_TO_ACCEPT = (
    "if the site has really changed so, run it again with --accept, or -s SCRAPEKIT_ACCEPT=1"
)


class HistoryExtension(Component):
    """Keeps the history. One that cannot be used costs the comparison, and never the items."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        spider = crawler.spider
        assert isinstance(spider, DefinitionSpider)
        self._run = Run(spider.series(), uuid4().hex, spider.compiled.name, spider.fingerprint(), 0)
        self._mask = spider.compiled.secrets.mask
        self._error: Exception | None = None
        self._earlier: list[Profile] = []
        self._before_change: Profile | None = None
        with told_as_load_error(crawler.settings):
            self._is_accepted = ACCEPT.read(crawler.settings)
            folder = history_folder(crawler.settings)
            self._history = folder and History(folder)
            self._look_back()
            if self._error and HISTORY.is_set(crawler.settings):
                message = f"{HISTORY.name}: {folder} cannot be used: {self._error}"
                raise bad_setting(message, "name a folder that can be written, or say off")
        crawler.signals.connect(self._on_opened, signals.spider_opened)
        crawler.signals.connect(self._agree_with_other_workers, run_counted)
        crawler.signals.connect(self._on_judged, run_judged)

    def _look_back(self) -> None:
        with self._unless_broken():
            if self._history:
                self._earlier = self._history.healthy_before(self._run)
            if self._history and not self._earlier:
                self._before_change = self._history.last_of_another_version(self._run)

    async def _on_opened(self) -> None:
        health, job = health_of(self.crawler).health, saving_of(self.crawler).log
        health.earlier, health.is_accepted = self._earlier, self._is_accepted
        self._run = self._run._replace(id=job.id if job else self._run.id, started=time.time())
        with self._unless_broken():
            if self._history:
                self._history.begin(self._run)
        # A worker on a new machine leaves it to one that knows of earlier runs.
        if self._earlier:
            await self._agree_with_other_workers()

    async def _agree_with_other_workers(self) -> None:
        """Compare with the runs that a job has noted first, so that it has one verdict."""
        job = saving_of(self.crawler).log
        with suppress(StoreError):  # the job fails the run for that by itself
            if job:
                noted = json.loads(await job.set_note_once(_EARLIER, json.dumps(self._earlier)))
                health_of(self.crawler).health.earlier = list(map(Profile.from_json, noted))

    def _on_judged(self, healthy: bool) -> None:
        health = health_of(self.crawler).health
        with self._unless_broken():
            if self._history and health.is_sample:
                self._history.forget(self._run)
            elif self._history:
                self._history.end(self._run, self._outcome(health))
        health.notices += self._notices(health)

    def _outcome(self, health: Health) -> Outcome:
        failed = next(health.failed_checks(), None)
        return Outcome(
            time.time() - self._run.started,
            healthy=not failed,
            accepted=self._is_accepted and not failed,
            cause=failed and self._mask(f"{failed.check}: {failed.message}"),
            items=health.items,
            profile=health.profile() if health.is_complete else None,
        )

    def _notices(self, health: Health) -> Iterator[str]:
        failed = dict(health.failed_checks())
        if failed and failed.keys() <= set(ACCEPTABLE):
            yield _HOW_TO_ACCEPT + "; `optional: true` excuses a selector" * ("no_match" in failed)
        if self._error and self._history:
            yield f"the history in {self._history.path} cannot be used: {self._error}"
        elif failed or not self._history:
            return
        elif health.is_sample:
            yield "a limit ended this run, so it is neither compared nor remembered"
        elif not health.is_complete:
            yield "pages were lost, so this run is not compared with earlier ones"
        elif health.earlier and self._is_accepted:
            yield from (f"accepted: {describe(drift, health)}" for drift in drifts_of(health))
        elif self._before_change and not health.earlier:
            yield "the definition has changed, so its history starts afresh"
            yield from _differences(health, self._before_change)
        elif not health.earlier:
            yield "there is no earlier run to compare with"

    @contextmanager
    def _unless_broken(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self._error = self._error or error


def _differences(health: Health, before: Profile) -> Iterator[str]:
    """Say how a changed definition, and what it gave, differ from its last healthy run."""
    now = health.profile()
    for word, these, those in ("new", now, before), ("gone", before, now):
        # The other languages have fields, but no selectors.
        names = these.selectors or these.fields
        only = [name for name in names if name not in (those.selectors or those.fields)]
        if only:
            more = ", ..." if len(only) > _SELECTORS_SHOWN else ""
            yield f"{word} in it: {', '.join(only[:_SELECTORS_SHOWN])}{more}"
    for drift in drifts(now, [before], health.expect.max_drop):
        yield f"since the change: {drift.message}"
