"""A load error is for the author of a definition, so it is logged without a traceback."""

import logging

from scrapekit_suite.core.errors import DefinitionError

logger = logging.getLogger("scrapekit_suite.load")


def log_load_error(error: DefinitionError) -> None:
    logger.error("The definition cannot be run:\n%s", error)
    # The error must still be raised: that keeps feeds and pipelines shut, and tells a Python
    # caller. `scrapy crawl` leaves it to asyncio, which would log it again in full.
    logging.getLogger("asyncio").addFilter(_is_not_load_error)


def _is_not_load_error(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], DefinitionError))
