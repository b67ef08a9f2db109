"""Counts what goes wrong in Scrapy, and gives a run its verdict."""

import logging
from pathlib import Path
from typing import Any, Protocol

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import HtmlResponse, Response
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.defer import deferred_from_coro
from twisted.python.failure import Failure

from scrapekit_suite.core.collector import Collector
from scrapekit_suite.core.health import FailedCheck, Health, counted
from scrapekit_suite.core.report import report_stats, save_report
from scrapekit_suite.dupefilters import ALREADY_READ

logger = logging.getLogger("scrapekit_suite.health")
_engine_logger = logging.getLogger("scrapy.core.engine")

# Scrapy raises IgnoreRequest for a page it cannot deliver too, and only the text tells which.
_UNDELIVERABLE = {
    "max redirections reached": "too many redirects",
    "DOWNLOAD_MAXSIZE": "larger than DOWNLOAD_MAXSIZE",
    "download max size": "larger than DOWNLOAD_MAXSIZE",
    "COMPRESSION_MAX_ENCODINGS": "compressed more than once",
    "certificate verify failed": "TLS certificate not trusted",
}
_CUT_SHORT = frozenset({"shutdown", "memusage_exceeded", "closespider_errorcount"})
_FEED_FILTERS = frozenset({"item_classes", "item_filter", "item_processor"})
_URL_SHOWN = 300
_MAY_BE_CUT = "the end of a page that may be cut off: it has no declared length and no </html>"
ITEM_FAULT = "a pipeline failed on an item"

# A signal, sent when the output is in place. Its argument `healthy` is the verdict.
run_judged = object()


class Output(Protocol):
    def publish(self, health: Health) -> None:
        """Put it in its place, or beside it, now that the run is over."""


def reason_for(error: BaseException | None) -> str:
    """Why a request gave no page."""
    if isinstance(error, HttpError):
        return f"HTTP {error.response.status}"
    text = str(error)
    known = next((said for sign, said in _UNDELIVERABLE.items() if sign in text), None)
    if not known and isinstance(error, IgnoreRequest):
        return text[:100] or "ignored by a middleware"
    return known or type(error).__name__


def stop_now(crawler: Crawler, reason: str) -> None:
    """End the crawl as failed, without waiting for its downloads."""
    deferred_from_coro(crawler.engine.close_spider_async(reason=reason, mode="fast", error=True))


class Judge:
    def __init__(self, crawler: Crawler, collector: Collector, report_file: Path | None) -> None:
        self._crawler = crawler
        self._collector = collector
        self._health = collector.health
        self._report_file = report_file
        self.outputs: list[Output] = []
        # Whether the suite's own feed exporter runs, or one that the user has put in its place.
        self.feeds_tell_faults = False
        self._item_errors = 0
        self._first_item_error = ""
        crawler.signals.connect(self._on_opened, signals.spider_opened)
        crawler.signals.connect(self._on_item_error, signals.item_error)
        crawler.signals.connect(self._on_spider_error, signals.spider_error)
        crawler.signals.connect(self._on_idle, signals.spider_idle)
        crawler.signals.connect(self._on_closed, signals.spider_closed)
        crawler.signals.connect(self._on_stopped, signals.engine_stopped)

    def count_failure(self, error: BaseException | None, request: Request) -> None:
        """Count a request that gave no page, after Scrapy's retries."""
        reason = reason_for(error)
        if reason == ALREADY_READ:
            self.count_repeat(request)
        elif type(error) is IgnoreRequest and reason not in _UNDELIVERABLE.values():
            self.refuse(reason, request.url)
        else:
            self.page_failed(
                reason, request.url, "" if isinstance(error, HttpError) else str(error)
            )

    def check_end(self, response: Response) -> None:
        """The page is still read, since a whole one may look the same. Cut JSON and XML fail."""
        is_open_ended = "partial" in response.flags and isinstance(response, HtmlResponse)
        if is_open_ended and b"</html" not in response.body[-4096:].lower():
            self._health.skipped.add(_MAY_BE_CUT, response.url)

    def count_repeat(self, request: Request) -> None:
        """Many of these are how a ban, or a missing page, often looks."""
        if asked := request.meta.get("redirect_urls"):
            self._health.skipped.add(ALREADY_READ, asked[0])

    def refuse(self, reason: str, url: str) -> None:
        url = self._collector.mask(url)
        self._health.refused.add(reason, url if len(url) < _URL_SHOWN else url[:100] + "...")

    def page_failed(self, reason: str, url: str, detail: str = "") -> None:
        self._health.failed.add(reason, url)
        logger.error("Failed %s: %s%s", url, reason, detail and f" ({detail})")

    def sitemap_failed(self, reason: str, url: str) -> None:
        """One request, but it may stand for any share of the site."""
        self.page_failed(reason, url)
        if self._health.expect.max_errors < 1:
            self._health.fail_check("sitemap", f"{url}: {reason}", of_page=True)

    def stop_for(self, check: str, message: str) -> None:
        """Fail the run now, since nothing more could be saved."""
        self._health.fail_check(check, message)
        stop_now(self._crawler, check)

    def _on_opened(self) -> None:
        # A run that is killed must not leave yesterday's good report.
        unfinished = FailedCheck("unfinished", "the run is still going, or was killed")
        self._write_report(healthy=False, faults=[unfinished._asdict()])
        _engine_logger.addFilter(self._watch_closing)

    def _watch_closing(self, record: logging.LogRecord) -> bool:
        """Scrapy only logs it when a pipeline cannot finish, and sends no signal."""
        is_ours = getattr(record, "spider", None) is self._crawler.spider
        if is_ours and record.exc_info and record.msg == "Scraper close failure":
            message = f"a pipeline could not finish: {described(record.exc_info[1])}"
            self._health.other_failed_checks.append(FailedCheck("pipeline", message))
        return True

    def _on_item_error(self, failure: Failure) -> None:
        self._first_item_error = self._first_item_error or described(failure.value)
        self._item_errors += 1

    def _on_spider_error(self, failure: Failure, response: Response | Failure | None) -> None:
        url = response.url if isinstance(response, Response) else None
        where = "in a spider middleware" if response else "while making the start requests"
        self._health.failed.add(f"{type(failure.value).__name__} {where}", url)

    def _on_idle(self) -> None:
        # Another extension may keep the spider open (DontCloseSpider wins over this).
        if fault := next(self._health.failed_checks(), None):
            raise CloseSpider(fault.check, error=True)

    def _on_closed(self, reason: str, error: bool = False) -> None:
        health = self._health
        if reason in _CUT_SHORT or (error and reason not in dict(health.failed_checks())):
            health.other_failed_checks.append(
                FailedCheck(reason, "the crawl was stopped before its end")
            )
        if self._item_errors:
            lost = f"a pipeline failed on {counted(self._item_errors, 'item')}"
            # In place of what a job has noted for each page.
            health.other_failed_checks[:] = [
                at for at in health.other_failed_checks if at.message != ITEM_FAULT
            ]
            health.other_failed_checks.append(
                FailedCheck("pipeline", f"{lost}: {self._first_item_error}")
            )
        for name, value in report_stats(self._collector.report()).items():
            self._crawler.stats.set_value(name, value)

    def _on_stopped(self) -> None:
        """Feeds close last, and Scrapy overwrites a verdict that is given any earlier."""
        _engine_logger.removeFilter(self._watch_closing)
        if self._feed_is_lost():
            self._health.fail_check("feed", "the items could not all be written")
        for output in self.outputs:
            try:
                output.publish(self._health)
            except Exception as error:
                self._health.fail_check("feed", described(error))
        self._write_report()
        healthy = not any(self._health.failed_checks())
        for _, result in self._crawler.signals.send_catch_log(run_judged, healthy=healthy):
            if isinstance(result, Failure):
                self._health.fail_check("pipeline", described(result.value))
                self._write_report()
        failed = any(self._health.failed_checks())
        if failed:
            self._crawler.stats.set_value("finish_reason_error", True)
        level = logging.ERROR if failed else logging.INFO
        logger.log(level, "%s", "\n".join(self._collector.report_lines()))

    def _write_report(self, **changes: Any) -> None:
        try:
            if self._report_file:
                save_report(self._collector.report() | changes, self._report_file)
        except OSError as error:
            self._health.fail_check("report", described(error))

    def _feed_is_lost(self) -> bool:
        stats: dict[str, Any] = self._crawler.stats.get_stats()

        def total(kind: str) -> int:
            return sum(stats[key] for key in stats if key.startswith(f"feedexport/{kind}/"))

        # An item that cannot be written is no failure to Scrapy, so compare the counts too.
        feeds = self._crawler.settings.getdict("FEEDS").values()
        unfiltered = sum(_FEED_FILTERS.isdisjoint(feed) for feed in feeds)
        due = 0 if self.feeds_tell_faults else unfiltered * int(stats.get("item_scraped_count", 0))
        return bool(total("failed_count") or total("conflicts")) or total("item_count") < due


def described(error: BaseException | None) -> str:
    return f"{type(error).__name__}: {error}"
