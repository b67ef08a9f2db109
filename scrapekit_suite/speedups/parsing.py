"""Reads pages within a time limit, and on a second core once that is worth a process."""

import os
import time
from collections.abc import Callable

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from scrapekit_suite.core.model import Definition, Found
from scrapekit_suite.core.page import Download, Page
from scrapekit_suite.core.time_limit import HAS_TIMER, INTERRUPTER, Interrupted, Spent
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.settings import TUNING
from scrapekit_suite.speedups.parsing_helper import Helper
from scrapekit_suite.speedups.parsing_limit import ReadingLimit, ReadingStoppedError

# A crawl that mostly waits for its site never starts a helper.
_PAGES_BEFORE_HELP = 50
_BUSY_SHARE = 0.05
# A page that blocks the event loop for this long is read again in the helper.
_SLOW_SECONDS = 1

_Read = Callable[[Page], list[Found]]


class PageReader:
    """Reads each page here or in the helper, with the same results.

    If the helper dies, the crawl goes on without it. A link that `is_seen` knows, by its URL and
    depth, may be left out of the results.
    """

    def __init__(
        self, crawler: Crawler, definition: Definition, is_seen: Callable[[str, int], bool]
    ) -> None:
        self._crawler = crawler
        self._is_seen = is_seen
        self._definition = definition
        self._limit = ReadingLimit(crawler)
        self._can_interrupt = bool(self._limit.seconds) and INTERRUPTER.install()
        self._helper = None
        if definition.rebuild and not definition.reads_in_browser and HAS_TIMER:
            self._helper = Helper(crawler, definition.rebuild, self._limit)
        # Off the main thread, only a process can be made to keep the limit.
        self._needs_helper = bool(self._limit.seconds) and not self._can_interrupt
        self._shares_work = TUNING.read(crawler.settings) and _has_spare_core()
        self._pages_read_here = self.pages_helped = self._slow_pages_under_way = 0
        self._first_read = self._busy_seconds = 0.0
        crawler.signals.connect(self._on_closed, signals.spider_closed)
        is_wanted = self._needs_helper or (self._shares_work and _is_in_a_hurry(crawler.settings))
        if self._helper and is_wanted:
            self._helper.start()

    async def read(self, download: Download) -> list[Found]:
        self._limit.watch_signals()
        helper = self._helper
        if not helper:
            return self.within_limit(self._definition.read, download.page())
        if self._suits(helper):
            return await self._read_with(helper, download)
        try:
            return self._read_briefly(helper, download)
        except Interrupted:
            if self._limit.is_stopping():
                raise ReadingStoppedError from None
        self._slow_pages_under_way += 1
        try:
            return await self._read_with(helper, download)
        finally:
            self._slow_pages_under_way -= 1

    def within_limit(self, read: _Read, page: Page) -> list[Found]:
        """Read a page in this process, and raise `ExtractionError` once its time has run out."""
        self._limit.watch_signals()
        try:
            return self._run(read, page, self._limit.is_over)
        except Interrupted:
            if self._limit.is_stopping():
                raise ReadingStoppedError from None
            raise self._limit.timeout_error() from None

    def _suits(self, helper: Helper) -> bool:
        """Pages pass one slow page. Where there are more, each would block the event loop."""
        if self._needs_helper or self._slow_pages_under_way > 1:
            return True
        return self._shares_work and helper.has_room and not self._slow_pages_under_way

    async def _read_with(self, helper: Helper, download: Download) -> list[Found]:
        parsed = await helper.parse(download)
        if parsed is None:
            return self.within_limit(self._definition.read, download.page())
        self.pages_helped += 1
        others, links = parsed
        new_links = (link for link in links if not self._is_seen(*link))
        return [*others, *(Visit(url, depth=depth) for url, depth in new_links)]

    def _read_briefly(self, helper: Helper, download: Download) -> list[Found]:
        """Read it here unless it is slow, and start the helper once reading keeps us busy."""
        began = time.perf_counter()
        found = self._run(self._definition.read, download.page(), self._is_slow)
        now = time.perf_counter()
        self._first_read = self._first_read or began
        self._busy_seconds += now - began
        self._pages_read_here += 1
        is_busy = self._busy_seconds > _BUSY_SHARE * (now - self._first_read)
        if self._shares_work and is_busy and self._pages_read_here >= _PAGES_BEFORE_HELP:
            helper.start()
        return found

    def _is_slow(self, spent: Spent) -> bool:
        return spent.processor >= _SLOW_SECONDS or self._limit.is_over(spent)

    def _run(self, read: _Read, page: Page, is_over: Callable[[Spent], bool]) -> list[Found]:
        return INTERRUPTER.run(read, page, is_over) if self._can_interrupt else read(page)

    async def _on_closed(self) -> None:
        self._crawler.stats.set_value("scrapekit/pages_read_by_helper", self.pages_helped)
        if self._helper:
            await self._helper.close()


def _is_in_a_hurry(settings: BaseSettings) -> bool:
    """Whether the user has asked for a pace at which reading pages is what holds a crawl up."""
    limits = map(settings.getint, ("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN"))
    return min(limits) >= 16 and not settings.getfloat("DOWNLOAD_DELAY")


def _has_spare_core() -> bool:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0)) > 1
    return (os.cpu_count() or 1) > 1
