"""Less time in the garbage collector."""

import gc
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

_THRESHOLD = 20_000


class GarbageTuning:
    """Keeps modules out of the collector's sight, and collects less often, while a crawl runs."""

    def __init__(self) -> None:
        self._thresholds = gc.get_threshold()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        # The collector is the whole process's: leave it to whoever has already tuned it.
        if gc.get_threshold()[0] not in (700, 2000) or not gc.isenabled():
            raise NotConfigured
        tuning = cls()
        crawler.signals.connect(tuning._restore, signals.engine_stopped)
        gc.freeze()
        gc.set_threshold(_THRESHOLD)
        return tuning

    def _restore(self) -> None:
        gc.set_threshold(*self._thresholds)
        gc.unfreeze()
