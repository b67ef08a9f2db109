"""Decides when the reading of one page has gone on for too long."""

import math
import signal
import time

from scrapy.crawler import Crawler

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.time_limit import HAS_TIMER, Spent
from scrapekit_suite.settings import READ_TIMEOUT

_COUNT_LIMITS = ("CLOSESPIDER_PAGECOUNT", "CLOSESPIDER_ITEMCOUNT")


class ReadingStoppedError(ExtractionError):
    """A slow page was given up because the run is ending. A job reads it again when it resumes."""

    def __init__(self) -> None:
        super().__init__("the run was stopped while this page was being read")


class ReadingLimit:
    """A page has SCRAPEKIT_READ_TIMEOUT, or only a moment once the run has been told to stop."""

    GRACE_SECONDS = 2

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self.seconds = READ_TIMEOUT.read(settings) if HAS_TIMER else 0
        self._deadline = time.monotonic() + (settings.getfloat("CLOSESPIDER_TIMEOUT") or math.inf)
        # A run that ends at a count of pages is still meant to read them.
        self._ends_at_count = any(map(settings.getfloat, _COUNT_LIMITS))
        self._signal_handler: object = None

    def watch_signals(self) -> None:
        """Call it once the crawl runs, since Scrapy sets its handlers after making the spider."""
        if self._signal_handler is None:
            self._signal_handler = signal.getsignal(signal.SIGTERM)

    def is_stopping(self) -> bool:
        """It also knows while a page blocks the event loop, when the engine has not been told."""
        # At each signal, Scrapy puts in the handler for the next.
        was_signalled = signal.getsignal(signal.SIGTERM) != self._signal_handler
        is_closing = not self._crawler.engine.running and not self._ends_at_count
        return was_signalled or is_closing or time.monotonic() > self._deadline

    def is_over(self, spent: Spent) -> bool:
        is_given_up = spent.clock >= self.GRACE_SECONDS and self.is_stopping()
        return is_given_up or spent.processor >= self.seconds

    def timeout_error(self) -> ExtractionError:
        return ExtractionError(
            f"reading it took more than {self.seconds:g} s ({READ_TIMEOUT.name}):"
            " look for a regex that backtracks"
        )
