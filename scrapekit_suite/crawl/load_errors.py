"""A load error is for the author of a definition, so it is logged without a traceback."""

import logging
from weakref import WeakSet

from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider

from scrapekit_suite.core.errors import DefinitionError

logger = logging.getLogger("scrapekit_suite.load")
_stopped: WeakSet[Crawler] = WeakSet()


def log_load_error(error: DefinitionError) -> None:
    logger.error("The definition cannot be run:\n%s", error)
    # The error must still be raised: that keeps feeds and pipelines shut, and tells a Python
    # caller. `scrapy crawl` leaves it to asyncio, which would log it again in full.
    logging.getLogger("asyncio").addFilter(_is_not_load_error)


def stop_for(crawler: Crawler, error: DefinitionError) -> CloseSpider:
    """For a browser that cannot be started, which shows only once the crawl is running."""
    if crawler not in _stopped:
        _stopped.add(crawler)
        # Not our own logger, which `scrapekit run` keeps off the terminal.
        logging.getLogger("scrapekit.browser").error(
            "%s", "; ".join(f"{problem.message}: {problem.hint}" for problem in error.problems)
        )
    return CloseSpider("no_browser", error=True)


def _is_not_load_error(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], DefinitionError))
