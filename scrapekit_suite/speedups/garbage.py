"""Less time in the garbage collector."""

import atexit
import gc
from pathlib import Path

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.misc import load_object

from scrapekit_suite.components import Component

_THRESHOLD = 20_000
# Up to Python 3.12, and since.
_DEFAULT_THRESHOLDS = (700, 2000)
_DESCRIPTORS = Path("/dev/fd")
_STANDARD_STREAMS = ("0", "1", "2")


class GarbageTuning(Component):
    """Collects less often while a crawl runs, and spares the collections at exit if it can.

    Those take a tenth of a short crawl. But they also finalise what the user's code has left
    open, and so write out its buffers. That is why nothing is frozen any earlier.
    """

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
        atexit.unregister(_freeze_unless_a_file_is_open)
        if _DESCRIPTORS.is_dir() and not self._runs_users_components():
            atexit.register(_freeze_unless_a_file_is_open)

    def _runs_users_components(self) -> bool:
        crawler = self.crawler
        finders = {"ITEM_PIPELINES": crawler.get_item_pipeline, "EXTENSIONS": crawler.get_extension}
        return any(
            find(component) is not None
            for setting, find in finders.items()
            for component in map(load_object, crawler.settings.getdict(setting))
            if not component.__module__.startswith(("scrapy.", "scrapekit_suite."))
        )


def _freeze_unless_a_file_is_open() -> None:
    descriptors = (path for path in _DESCRIPTORS.iterdir() if path.name not in _STANDARD_STREAMS)
    if not any(path.is_file() for path in descriptors):
        gc.freeze()
