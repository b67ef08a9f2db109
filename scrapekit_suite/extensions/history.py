"""Gives a run the earlier ones to be compared with, and remembers it for later ones."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from scrapy import signals
from scrapy.crawler import Crawler

from scrapekit_suite.components import Component, DefinitionSpider
from scrapekit_suite.core.checks import ACCEPTABLE, describe, drifts_of
from scrapekit_suite.core.drift import drifts
from scrapekit_suite.core.errors import StoreError, bad_setting
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.profile import Profile
from scrapekit_suite.extensions.feedexport import pipe_closed
from scrapekit_suite.extensions.health import health_of, run_counted, run_judged
from scrapekit_suite.extensions.launch import Launch, current_launch
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.extensions.overlap import StillRunningError, lock_without_history, output_of
from scrapekit_suite.extensions.saving import saving_of
from scrapekit_suite.settings import ACCEPT, HISTORY, REDIS_URL, history_folder
from scrapekit_suite.storage.history import History, Outcome, OverlapError, Run
from scrapekit_suite.storage.history_file import HISTORY_ERRORS
from scrapekit_suite.storage.outbox import Outbox
from scrapekit_suite.storage.run_lock import RunLock

# A job's note of the runs that it is compared with, whichever machine judges it.
_EARLIER = "earlier_runs"
# A job's note that its results were accepted, which holds for each later process too.
_ACCEPTED = "accepted"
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
        launch = current_launch.get() or Launch(spider.compiled, {})
        self.scraper = launch.scraper(spider.compiled)._replace(
            series=spider.series(), fingerprint=spider.fingerprint()
        )
        self._run: Run | None = None
        self._lock: RunLock | None = None
        self._spider, self._launch = spider, launch
        self._error: Exception | None = None
        self._earlier: list[Profile] = []
        self._before_change: Profile | None = None
        self._has_lost_reader = False
        with told_as_load_error(crawler.settings):
            self._is_accepted = ACCEPT.read(crawler.settings)
            folder = history_folder(crawler.settings)
            self._history = folder and History(folder)
            # Before any feed or report is touched, which may belong to a run that is still going.
            self._begin(output_of(crawler.settings))
            launch.run = self._run
            if self._error and HISTORY.is_set(crawler.settings):
                message = f"{HISTORY.name}: {folder} cannot be used: {self._error}"
                raise bad_setting(message, "name a folder that can be written, or say off")
        crawler.signals.connect(self._on_opened, signals.spider_opened)
        crawler.signals.connect(self._on_pipe_closed, pipe_closed)
        crawler.signals.connect(self._agree_with_other_workers, run_counted)
        crawler.signals.connect(self._on_judged, run_judged)

    @property
    def is_remembered(self) -> bool:
        """Whether the run, which has ended, says anything about how its scraper is."""
        job = saving_of(self.crawler).log
        is_worker = REDIS_URL.is_set(self.crawler.settings)
        health = health_of(self.crawler).health
        # A worker that is told to stop leaves the run to the others.
        has_left = is_worker and job and not job.is_due and health.has_failed("shutdown")
        return not (health.is_sample or self._has_lost_reader or has_left)

    @property
    def outbox(self) -> Outbox | None:
        if self._history and self._run:
            return Outbox(self._history.path, self._run.scraper)
        return None

    def mask(self, text: str) -> str:
        """Take every secret out of a text that is to be stored or sent."""
        return self._spider.unstored_secrets().mask(self._launch.secrets().mask(text))

    def killed_before(self) -> float | None:
        """If the run before this one was killed: when that began."""
        with self._unless_broken():
            if self._history and self._run:
                return self._history.killed_before(self._run)
        return None

    def _begin(self, output: str | None) -> None:
        try:
            self._enter_history(output)
            if output and not self._run:
                self._lock = lock_without_history(self.scraper, output)
        except OverlapError as error:
            raise StillRunningError.since(error.started, self.scraper.definition) from None

    def _enter_history(self, output: str | None) -> None:
        if not self._history:
            return
        with self._unless_broken():
            rules_digest = self._spider.compiled.rules_digest
            self._run = self._history.begin(self.scraper, output, rules_digest)
            self._earlier = self._history.healthy_before(self._run)
            if not self._earlier:
                self._before_change = self._history.last_of_another_version(self._run)

    async def _on_opened(self) -> None:
        health, job = health_of(self.crawler).health, saving_of(self.crawler).log
        health.earlier, health.is_accepted = self._earlier, self._is_accepted
        if self._spider.compiled.rules_digest:
            health.start_list = self.scraper.fingerprint
        with self._unless_broken():
            if self._history and self._run and job:
                self._history.join(self._run, job.id)
        # A worker on a new machine leaves it to one that knows of earlier runs.
        if self._earlier:
            await self._agree_with_other_workers()

    def _on_pipe_closed(self) -> None:
        self._has_lost_reader = True

    async def _agree_with_other_workers(self) -> None:
        """Compare with the runs that a job has noted first, so that it has one verdict."""
        job = saving_of(self.crawler).log
        with suppress(StoreError):  # the job fails the run for that by itself
            if job:
                noted = json.loads(await job.set_note_once(_EARLIER, json.dumps(self._earlier)))
                health = health_of(self.crawler).health
                health.earlier = list(map(Profile.from_json, noted))
                if self._is_accepted:
                    await job.set_note(_ACCEPTED, "yes")
                self._is_accepted = health.is_accepted = bool(await job.note(_ACCEPTED))

    def _on_judged(self, healthy: bool) -> None:
        health = health_of(self.crawler).health
        with self._unless_broken():
            if self._history and self._run and self.is_remembered:
                self._history.end(self._run, self._outcome(health, self._run))
            elif self._history and self._run:
                self._history.forget(self._run)
        if self._lock:
            self._lock.remove()
        health.notices += self._notices(health)

    def _outcome(self, health: Health, run: Run) -> Outcome:
        failed = next(health.failed_checks(), None)
        return Outcome(
            time.time() - run.started,
            healthy=not failed,
            accepted=self._is_accepted and not failed,
            cause=failed and self.mask(f"{failed.check}: {failed.message}"),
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
        except HISTORY_ERRORS as error:
            self._error = self._error or error


def history_of(crawler: Crawler) -> HistoryExtension:
    history = crawler.get_extension(HistoryExtension)
    assert history, "notices need the history extension"
    return history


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
