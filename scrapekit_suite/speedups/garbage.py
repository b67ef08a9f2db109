"""Less time in the garbage collector."""

import atexit
import gc
import io
import logging
import sys
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.misc import load_object

_THRESHOLD = 20_000
_DATABASE = "scrapekit_suite.pipelines.database"
_WRITERS = {io.BufferedWriter, io.BufferedRandom}


class GarbageTuning:
    """Collects less often while a crawl runs, and not at all at exit if nothing needs it."""

    def __init__(self, crawler: Crawler) -> None:
        # The collector is the whole process's: leave it to whoever has already tuned it.
        self._thresholds = gc.get_threshold()
        if self._thresholds[0] not in (700, 2000):
            raise NotConfigured
        self._crawler = crawler
        crawler.signals.connect(self._on_stopped, signals.engine_stopped)
        gc.set_threshold(_THRESHOLD)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _on_stopped(self) -> None:
        gc.set_threshold(*self._thresholds)
        atexit.unregister(_skip_teardown)
        pipelines = map(load_object, self._crawler.settings.getdict("ITEM_PIPELINES"))
        # Any other may count on being finalised.
        others = (kind for kind in pipelines if kind.__module__ != _DATABASE)
        if all(self._crawler.get_item_pipeline(kind) is None for kind in others):
            atexit.register(_skip_teardown)


def _skip_teardown() -> None:
    """Freeing every module takes a tenth of a small crawl. But it also flushes forgotten files."""
    logs = (getattr(handler, "stream", None) for handler in logging.root.handlers)
    flushed = [getattr(stream, "buffer", None) for stream in (sys.stdout, sys.stderr, *logs)]
    writers = [found for found in gc.get_objects() if type(found) in _WRITERS]
    if all(writer.raw is None or writer.closed or writer in flushed for writer in writers):
        gc.freeze()
