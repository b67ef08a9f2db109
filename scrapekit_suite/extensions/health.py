"""Counts what goes wrong in a run, gives the run its verdict, and writes the report."""

import logging
from functools import partial
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DropItem
from scrapy.http import HtmlResponse, Response
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from scrapekit_suite.components import Component, DefinitionSpider, definition_of
from scrapekit_suite.convert import as_item
from scrapekit_suite.core.collector import Collector
from scrapekit_suite.core.errors import DefinitionError, described
from scrapekit_suite.core.expect import Expect, FailedCheck
from scrapekit_suite.core.health import ALREADY_READ
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.report import report_stats, save_report
from scrapekit_suite.exceptions import ReportedDropError
from scrapekit_suite.extensions.feed_stats import FEED_LOST, has_lost_items, has_other_exporter
from scrapekit_suite.extensions.load_errors import report_file, scrapyd_labels, told_as_load_error
from scrapekit_suite.settings import ITEM_CLASS, ONLY_CHANGED

logger = logging.getLogger("scrapekit_suite.health")

# Signals, in the order in which they are sent. Nothing more will be counted.
run_counted = object()
# The items are to be saved.
run_ending = object()
# The verdict is final. Its argument is `healthy`.
run_judged = object()
# The report is written, and nothing more will be counted or saved.
run_reported = object()

# A hand-written spider has no expectations: only a failure to save its items fails it.
_HAND_WRITTEN = Definition("", {}, expect=Expect(min_items=0, max_errors=1))
_CUT_SHORT = frozenset(
    {
        "closespider_errorcount",
        "closespider_pagecount_no_item",
        "closespider_timeout",
        "closespider_timeout_no_item",
        "memusage_exceeded",
        "shutdown",
    }
)
# The reasons for which a run is a sample. The last is a preview's.
_LIMITS = frozenset({"closespider_itemcount", "closespider_pagecount", "limit"})
_URL_SHOWN = 300
_MAY_BE_CUT = "the end of a page that may be cut off: it has no declared length and no </html>"


class HealthExtension(Component):
    """The one place where a run is failed, whichever component has met the error."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        definition = definition_of(crawler)
        self.has_definition = definition is not None
        with told_as_load_error(crawler.settings):
            make_item = partial(as_item, ITEM_CLASS.read(crawler.settings))
            self._report_file = report_file(crawler.settings) if definition else None
        self.collector = Collector(definition or _HAND_WRITTEN, make_item=make_item)
        if isinstance(crawler.spider, DefinitionSpider):
            self.collector.secrets = crawler.spider.unstored_secrets()
        self.health = self.collector.health
        self.may_replace_files = False
        # The local feeds that are written, and wait for the verdict to take their files' places.
        self.held_feeds: list[Deferred[None]] = []
        self._reason_when_idle = ""
        connect = crawler.signals.connect
        if definition:
            connect(self._on_opened, signals.spider_opened)
            connect(self._on_spider_error, signals.spider_error)
            connect(self._on_idle, signals.spider_idle)
        connect(self._on_closed, signals.spider_closed)
        connect(self._on_stopped, signals.engine_stopped)

    def fail(self, check: str, message: str) -> None:
        """Fail the run, and let it go on. Only the first message for each check is kept."""
        # A definition's run ends with a report, which says it.
        if not self.has_definition and not self.health.has_failed(check):
            logger.error("%s: %s", check, message)
        self.health.fail_check(check, message)

    def stop(self, check: str, message: str) -> None:
        """Fail the run and end it now, without waiting for its downloads."""
        self.fail(check, message)
        closing = self.crawler.engine.close_spider_async(reason=check, mode="fast", error=True)
        deferred_from_coro(closing)

    async def hold_feed(self) -> None:
        """Wait until local feeds may replace their files, if the run is healthy."""
        if not self.may_replace_files:
            self.held_feeds.append(Deferred())
            await maybe_deferred_to_future(self.held_feeds[-1])

    def release_feeds(self) -> None:
        self.may_replace_files = True
        while self.held_feeds:
            self.held_feeds.pop().callback(None)

    def no_browser(self, error: DefinitionError) -> CloseSpider:
        """Fail the run for a browser that cannot be started. Raise what this returns."""
        problems = (f"{problem.message}: {problem.hint}" for problem in error.problems)
        self.fail("no_browser", "; ".join(problems))
        return CloseSpider("no_browser", error=True)

    def count_repeat(self, request: Request) -> None:
        """Count a redirect to a page that was read already. Many are how a ban often looks."""
        asked = request.meta.get("redirect_urls")
        if asked:
            self.health.skipped.add(ALREADY_READ, asked[0])

    def count_dropped_item(self, error: DropItem) -> None:
        if not isinstance(error, ReportedDropError):
            self.health.count_dropped_item()

    def check_end(self, response: Response) -> None:
        """Fail the run for HTML that is cut off, and note what may be: a whole page can look so."""
        is_open_ended = "partial" in response.flags and isinstance(response, HtmlResponse)
        if is_open_ended and b"</html" not in response.body[-4096:].lower():
            from scrapekit_suite.core.cut_pages import is_cut_off

            if is_cut_off(response.body):
                self.page_lost("the connection was cut in the middle of the page", response.url)
            else:
                self.health.skipped.add(_MAY_BE_CUT, response.url)

    def refuse(self, reason: str, url: str) -> None:
        self.health.refused.add(reason, self.shortened(url))

    def shortened(self, url: str) -> str:
        """Cut a URL that is too long for a report. A secret cut in two could not be masked."""
        url = self.collector.mask(url)
        return url if len(url) < _URL_SHOWN else url[:100] + "..."

    def page_failed(self, reason: str, url: str, detail: str = "") -> None:
        self.health.failed.add(reason, url)
        logger.error("Failed %s: %s%s", url, reason, detail and f" ({detail})")

    def page_lost(self, reason: str, url: str, detail: str = "", check: str = "lost_page") -> None:
        """Count a failed page that stands for many, and so fails the run."""
        self.health.lose_page(reason, url, check)
        logger.error("Lost %s: %s%s", url, reason, detail and f" ({detail})")

    def _on_opened(self) -> None:
        # A run that is killed must not leave yesterday's good report.
        unfinished = FailedCheck("unfinished", "the run is still going, or was killed")
        self._write_report(healthy=False, faults=[unfinished._asdict()])

    def _on_spider_error(self, failure: Failure, response: Response | Failure | None) -> None:
        url = response.url if isinstance(response, Response) else None
        where = "in a spider middleware" if response else "while making the start requests"
        self.health.failed.add(f"{type(failure.value).__name__} {where}", url)

    def _on_idle(self) -> None:
        # Another extension may keep the spider open (DontCloseSpider wins over this).
        failed = next(self.health.failed_checks(), None)
        if failed:
            self._reason_when_idle = failed.check
            raise CloseSpider(failed.check, error=True)

    async def _on_closed(self, reason: str, error: bool = False) -> None:
        self._note_ending(reason, error)
        if has_other_exporter(self.crawler):
            # It is closing its feeds at this moment, so the verdict waits until the engine stops.
            self.release_feeds()
            self._set_stats()
        else:
            await self._end()

    def _note_ending(self, reason: str, error: bool) -> None:
        health = self.health
        if reason == self._reason_when_idle:
            return
        is_cut_short = reason in _CUT_SHORT and self.has_definition
        health.was_stopped = error or is_cut_short
        # A reason of the user's own may be a ban as well as an end, so such a run is compared.
        health.is_sample = not health.was_stopped and (health.is_sample or reason in _LIMITS)
        if health.was_stopped and not health.has_failed(reason):
            health.fail_check(reason, "the crawl was stopped before its end")

    async def _on_stopped(self) -> None:
        if has_other_exporter(self.crawler):
            await self._end()
        # Scrapy overwrites a value that is set any earlier.
        if not self.health.is_healthy:
            self.crawler.stats.set_value("finish_reason_error", True)

    async def _end(self) -> None:
        # A hand-written spider's feeds are left to Scrapy, unless a change state relies on them.
        is_ours_to_check = self.has_definition or ONLY_CHANGED.is_set(self.crawler.settings)
        if is_ours_to_check and has_other_exporter(self.crawler) and has_lost_items(self.crawler):
            self.fail("feed", FEED_LOST)
        await self._send(run_counted)
        await self._send(run_ending)
        await self._send(run_judged, healthy=self.health.is_healthy)
        if self.has_definition:
            self._write_report()
            self._set_stats()
            level = logging.INFO if self.health.is_healthy else logging.ERROR
            logger.log(level, "%s", "\n".join(self.collector.report_lines()))
        await self._send(run_reported)

    async def _send(self, signal: object, **arguments: Any) -> None:
        for _, result in await self.crawler.signals.send_catch_log_async(signal, **arguments):
            if isinstance(result, Exception):
                self.fail("pipeline", described(result))

    def _set_stats(self) -> None:
        if self.has_definition:
            for name, value in report_stats(self.collector.report()).items():
                self.crawler.stats.set_value(name, value)

    def _write_report(self, **changes: Any) -> None:
        try:
            if self._report_file:
                save_report(self.collector.report() | scrapyd_labels() | changes, self._report_file)
        except OSError as error:
            self.fail("report", described(error))


def health_of(crawler: Crawler) -> HealthExtension:
    """Find a crawl's health extension. Extensions can do so only once all have been built."""
    extension = crawler.get_extension(HealthExtension)
    assert extension, "the suite needs its health extension"
    return extension
