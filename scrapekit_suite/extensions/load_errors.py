"""Runs that never start. A load error is for a definition's author, so it has no traceback."""

import logging
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.expect import Expect, FailedCheck
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.report import report_of, save_report
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.settings import REPORT

REPORTS_KEPT = 1000

logger = logging.getLogger("scrapekit_suite.load")


def report_file(settings: Mapping[str, Any]) -> Path | None:
    return REPORT.read(settings) or scrapyd_report_file()


def scrapyd_report_file() -> Path | None:
    """If this process is a scrapyd job with a log: `logs/PROJECT/_reports/SPIDER/JOB.json`.

    That is served like the log. Beside it, reports would count towards `jobs_to_keep`, and so push
    logs out. scrapyd tells a job about itself only on its command line.
    """
    given = {
        (flag, word.partition("=")[0]): word.partition("=")[2] for flag, word in pairwise(sys.argv)
    }
    job, log = given.get(("-a", "_job")), Path(given.get(("-s", "LOG_FILE"), ""))
    if job is None or log.name != f"{job}.log":
        return None
    return log.parent.parent / "_reports" / log.parent.name / f"{job}.json"


def begin_job(settings: Mapping[str, Any]) -> None:
    """Under scrapyd, leave the report that stands if the job crashes before its spider opens."""
    default = scrapyd_report_file()
    if not default:
        return
    failed_check = FailedCheck(
        "unfinished", "the job has not begun to crawl: if it has ended, see its log"
    )
    _write_report(report_file(settings) or default, failed_check)
    # Another job of this spider may be removing the same files.
    with suppress(OSError):
        reports = sorted(default.parent.glob("*.json"), key=lambda report: report.stat().st_mtime)
        for old in reports[:-REPORTS_KEPT]:
            old.unlink()


@contextmanager
def told_as_load_error(settings: Mapping[str, Any]) -> Iterator[None]:
    try:
        yield
    except DefinitionError as error:
        log_load_error(error, settings)
        raise


def log_load_error(error: DefinitionError, settings: Mapping[str, Any]) -> None:
    logger.error("The definition cannot be run:\n%s", error)
    file = report_file(settings)
    if file:
        messages = (f"{each.position}: {each.message}: {each.hint}" for each in error.problems)
        _write_report(file, *(FailedCheck("load", message) for message in messages))
    # The error must still be raised: that keeps feeds and pipelines shut, and tells a Python
    # caller. `scrapy crawl` leaves it to asyncio, which would log it again in full.
    logging.getLogger("asyncio").addFilter(_is_not_load_error)


def _write_report(file: Path, *failed_checks: FailedCheck) -> None:
    health = Health(Expect(min_items=0))
    health.other_failed_checks += failed_checks
    try:
        save_report(report_of(health, Secrets()), file)
    except OSError as error:
        logger.error("The report cannot be written: %s", error)


def _is_not_load_error(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], DefinitionError))
