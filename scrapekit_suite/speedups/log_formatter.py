"""Scrapy's log messages, without the work for those that nothing shows."""

import logging
from typing import Any

from scrapy.logformatter import LogFormatter

_ENGINE = logging.getLogger("scrapy.core.engine")
_SCRAPER = logging.getLogger("scrapy.core.scraper")


class QuietLogFormatter(LogFormatter):
    """Prepares the DEBUG message of each page and item only if its logger takes it."""

    def crawled(self, *args: Any, **keywords: Any) -> Any:
        return super().crawled(*args, **keywords) if _ENGINE.isEnabledFor(logging.DEBUG) else None

    def scraped(self, *args: Any, **keywords: Any) -> Any:
        return super().scraped(*args, **keywords) if _SCRAPER.isEnabledFor(logging.DEBUG) else None
