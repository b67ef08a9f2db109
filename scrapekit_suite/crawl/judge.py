"""Counts what goes wrong in Scrapy, and gives a run its verdict."""

import logging
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from scrapekit_suite.core.health import Fault, Health, counted

logger = logging.getLogger("scrapekit_suite.health")

# Scrapy raises IgnoreRequest for a page it cannot deliver too, and only the text tells which.
_UNDELIVERABLE = {
    "max redirections reached": "too many redirects",
    "DOWNLOAD_MAXSIZE": "larger than DOWNLOAD_MAXSIZE",
    "download max size": "larger than DOWNLOAD_MAXSIZE",
    "COMPRESSION_MAX_ENCODINGS": "compressed more than once",
}
_FEED_FILTERS = frozenset({"item_classes", "item_filter", "item_processor"})


class Judge:
    def __init__(self, crawler: Crawler, health: Health) -> None:
        self._crawler = crawler
        self._health = health
        self._item_errors = 0
        self._first_item_error = ""
        crawler.signals.connect(self._on_item_error, signals.item_error)
        crawler.signals.connect(self._on_spider_error, signals.spider_error)
        crawler.signals.connect(self._on_idle, signals.spider_idle)
        crawler.signals.connect(self._on_closed, signals.spider_closed)
        crawler.signals.connect(self._on_stopped, signals.engine_stopped)

    def count_failure(self, error: BaseException | None, request: Request) -> None:
        """Count a request that gave no page, after Scrapy's retries."""
        text = str(error)
        known = next((said for sign, said in _UNDELIVERABLE.items() if sign in text), None)
        if isinstance(error, HttpError):
            self.page_failed(f"HTTP {error.response.status}", request.url)
        elif isinstance(error, IgnoreRequest) and not known:
            self._health.refused.add(text[:100] or "ignored by a middleware", request.url)
        else:
            self.page_failed(known or _name_of(error), request.url, text)

    def page_failed(self, reason: str, url: str, detail: str = "") -> None:
        self._health.failed.add(reason, url)
        logger.warning("Failed %s: %s%s", url, reason, detail and f" ({detail})")

    def _on_item_error(self, failure: Failure) -> None:
        if not self._item_errors:
            self._first_item_error = f"{type(failure.value).__name__}: {failure.value}"
        self._item_errors += 1

    def _on_spider_error(self, failure: Failure, response: Response | Failure | None) -> None:
        url = response.url if isinstance(response, Response) else None
        self._health.failed.add(f"{type(failure.value).__name__} in a spider middleware", url)

    def _on_idle(self) -> None:
        # Another extension may keep the spider open (DontCloseSpider wins over this).
        if fault := next(self._health.faults(), None):
            raise CloseSpider(fault.check, error=True)

    def _on_closed(self, reason: str, error: bool = False) -> None:
        health, stats = self._health, self._crawler.stats
        if reason == "shutdown" or (error and reason not in dict(health.faults())):
            health.other_faults.append(Fault(reason, "the crawl was stopped before its end"))
        if self._item_errors:
            lost = f"a pipeline failed on {counted(self._item_errors, 'item')}"
            health.other_faults.append(Fault("pipeline", f"{lost}: {self._first_item_error}"))
        stats.set_value("scrapekit/pages", health.pages)
        stats.set_value("scrapekit/items", health.items)
        for kind, tally in health.tallies.items():
            stats.set_value(f"scrapekit/{kind}", tally.total)
            for why, count in tally.commonest():
                stats.set_value(f"scrapekit/{kind}/{why}", count.times)

    def _on_stopped(self) -> None:
        """Feeds close last, and Scrapy overwrites a verdict that is given any earlier."""
        if self._feed_is_lost():
            self._health.other_faults.append(Fault("feed", "the items could not all be written"))
        failed = any(self._health.faults())
        if failed:
            self._crawler.stats.set_value("finish_reason_error", True)
        logger.log(logging.ERROR if failed else logging.INFO, "\n".join(self._health.report()))

    def _feed_is_lost(self) -> bool:
        stats: dict[str, Any] = self._crawler.stats.get_stats()

        def total(kind: str) -> int:
            return sum(stats[key] for key in stats if key.startswith(f"feedexport/{kind}/"))

        # An item that cannot be written is no failure to Scrapy, so compare the counts too.
        feeds = self._crawler.settings.getdict("FEEDS").values()
        unfiltered = sum(_FEED_FILTERS.isdisjoint(feed) for feed in feeds)
        due = unfiltered * int(stats.get("item_scraped_count", 0))
        return bool(total("failed_count") or total("conflicts")) or total("item_count") < due


def _name_of(error: BaseException | None) -> str:
    if "certificate verify failed" in str(error):
        return "TLS certificate not trusted"
    return type(error).__name__
