"""Runs that never start. A load error is for a definition's author, so it has no traceback."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.health import Expect, Fault, Health
from scrapekit_suite.core.report import report_of, save_report
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.options import Options, scrapyd_report_file

REPORTS_KEPT = 1000

logger = logging.getLogger("scrapekit_suite.load")
_stopped: WeakSet[Crawler] = WeakSet()


def begin_job(options: Options) -> None:
    """Under scrapyd, leave the report that stands if the job crashes before its spider opens."""
    if not (default := scrapyd_report_file()):
        return
    fault = Fault("unfinished", "the job has not begun to crawl: if it has ended, see its log")
    _write_report(options.report_file or default, fault)
    # Another job of this spider may be removing the same files.
    with suppress(OSError):
        reports = sorted(default.parent.glob("*.json"), key=lambda at: at.stat().st_mtime)
        for old in reports[:-REPORTS_KEPT]:
            old.unlink()


@contextmanager
def told_as_load_error(settings: Mapping[str, Any]) -> Iterator[None]:
    try:
        yield
    except DefinitionError as error:
        log_load_error(error, Options(settings))
        raise


def log_load_error(error: DefinitionError, options: Options) -> None:
    logger.error("The definition cannot be run:\n%s", error)
    if file := options.report_file:
        faults = (Fault("load", f"{at.position}: {at.message}: {at.hint}") for at in error.problems)
        _write_report(file, *faults)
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


def _write_report(file: Path, *faults: Fault) -> None:
    health = Health(Expect(min_items=0))
    health.other_faults += faults
    try:
        save_report(report_of(health, Secrets()), file)
    except OSError as error:
        logger.error("The report cannot be written: %s", error)


def _is_not_load_error(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], DefinitionError))
