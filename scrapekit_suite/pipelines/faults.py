"""How a pipeline fails a run, whether the spider is the suite's or written by hand."""

import logging

from scrapy import signals
from scrapy.crawler import Crawler

from scrapekit_suite.core.collector import Collector
from scrapekit_suite.extensions.health import stop_now

logger = logging.getLogger(__name__)

FAULTS_STAT = "scrapekit/pipeline_faults"


def collector_of(crawler: Crawler) -> Collector | None:
    collector = getattr(crawler.spider, "collector", None)
    return collector if isinstance(collector, Collector) else None


class Faults:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        # Scrapy overwrites a verdict that is given any earlier.
        crawler.signals.connect(self._give_verdict, signals.engine_stopped)

    def fail(self, check: str, message: str) -> None:
        logger.error("%s: %s", check, message)
        self._crawler.stats.inc_value(FAULTS_STAT)
        self._give_verdict()
        if collector := collector_of(self._crawler):
            collector.health.fail_check(check, message)

    def stop_for(self, check: str, message: str) -> None:
        if self._crawler.stats.get_value(FAULTS_STAT):
            return
        self.fail(check, message)
        stop_now(self._crawler, check)

    def _give_verdict(self) -> None:
        if self._crawler.stats.get_value(FAULTS_STAT):
            self._crawler.stats.set_value("finish_reason_error", True)
