"""Less time in the garbage collector."""

import gc

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from scrapekit_suite.components import Component

_THRESHOLD = 20_000
# Up to Python 3.12, and since.
_DEFAULT_THRESHOLDS = (700, 2000)


class GarbageTuning(Component):
    """Collects less often while a crawl runs."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # The collector is the whole process's: leave it to whoever has already tuned it.
        self._thresholds = gc.get_threshold()
        if self._thresholds[0] not in _DEFAULT_THRESHOLDS:
            raise NotConfigured
        crawler.signals.connect(self._on_stopped, signals.engine_stopped)
        gc.set_threshold(_THRESHOLD)

    def _on_stopped(self) -> None:
        gc.set_threshold(*self._thresholds)
