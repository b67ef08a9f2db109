"""Runs that never start. A load error is for a definition's author, so it has no traceback."""

import logging
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.expect import FailedCheck
from scrapekit_suite.core.messages import broken_message
from scrapekit_suite.core.report import failed_report, save_report
from scrapekit_suite.extensions.launch import (
    Launch,
    current_launch,
    given_arguments,
    shown_arguments,
)
from scrapekit_suite.extensions.overlap import StillRunningError
from scrapekit_suite.settings import NOTIFY, REPORT, history_folder
from scrapekit_suite.storage.history import History, Outcome, Run
from scrapekit_suite.storage.history_file import HISTORY_ERRORS
from scrapekit_suite.storage.outbox import Outbox

REPORTS_KEPT = 1000
_LONGEST_NAME = 200

logger = logging.getLogger("scrapekit_suite.load")


def report_file(settings: Mapping[str, Any]) -> Path | None:
    return REPORT.read(settings) or scrapyd_report_file()


def scrapyd_report_file() -> Path | None:
    """If this process is a scrapyd job with a log: `logs/PROJECT/_reports/SPIDER/JOB.json`.

    That is served like the log. Beside it, reports would count towards `jobs_to_keep`, and so push
    logs out. scrapyd tells a job about itself only on its command line.
    """
    job, log = _options("-a").get("_job"), Path(_options("-s").get("LOG_FILE", ""))
    if job is None or log.name != f"{job}.log":
        return None
    return log.parent.parent / "_reports" / log.parent.name / f"{job}.json"


def scrapyd_labels() -> dict[str, str]:
    """Return what a scrapyd job's report says of the job, so that its runs can be told apart."""
    args = _options("-a")
    if args.pop("_job", None) is None:
        return {}
    shown = shown_arguments(given_arguments(args))
    return {"definition": args.get("definition", "")[:_LONGEST_NAME], "arguments": shown}


def _options(flag: str) -> dict[str, str]:
    words = (word for before, word in pairwise(sys.argv) if before == flag)
    return {name: value for name, _, value in (word.partition("=") for word in words)}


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
    causes = [f"{each.position}: {each.message}: {each.hint}" for each in error.problems]
    if isinstance(error, StillRunningError):
        # Any report but a job's own is that of the run that is still going.
        if file and file == scrapyd_report_file():
            _write_report(file, FailedCheck("overlap", causes[0]))
    else:
        if file:
            _write_report(file, *(FailedCheck("load", cause) for cause in causes))
        launch = current_launch.get()
        # The setting that cannot be read may be one of those that this needs.
        with suppress(DefinitionError):
            if launch:
                for problem in _remember_and_tell(launch, causes, settings):
                    logger.error("%s", problem)
                    error.add_note(problem)
    # The error must still be raised: that keeps feeds and pipelines shut, and tells a Python
    # caller. `scrapy crawl` leaves it to asyncio, which would log it again in full.
    logging.getLogger("asyncio").addFilter(_is_not_load_error)


def _remember_and_tell(launch: Launch, causes: list[str], settings: Mapping[str, Any]) -> list[str]:
    """Return why the owner could not be told."""
    mask = launch.secrets().mask
    causes = [mask(f"load: {cause}") for cause in causes]
    folder, outbox, scraper = history_folder(settings), None, launch.scraper()
    with suppress(*HISTORY_ERRORS):
        if folder:
            history = History(folder)
            run = _remember(history, launch, causes[0])
            if not run:
                return []
            outbox = Outbox(history.path, run.scraper)
            # Only a definition that loads can tell which of its arguments are secret.
            scraper = scraper._replace(arguments=history.shown_arguments(run) or scraper.arguments)
    urls = NOTIFY.read(settings)
    if urls:
        from scrapekit_suite.extensions.notifier import Notifier

        notifier = Notifier(urls, outbox)
        message = broken_message(scraper.title, time.time(), causes)
        return notifier.send([message] if notifier.is_news(is_broken=True) else [])
    return []


def _remember(history: History, launch: Launch, cause: str) -> Run | None:
    """Enter a failed run, unless its name is of no definition that exists or once did."""
    run = launch.run
    if not run:
        scraper = launch.scraper()
        if not (launch.has_file or launch.spider or history.knows(scraper)):
            scraper = launch.as_missing_file()
            if not history.knows(scraper):
                return None
        run = history.begin(scraper)
    history.end(run, Outcome(0, healthy=False, accepted=False, cause=cause, items=0, profile=None))
    return run


def _write_report(file: Path, *failed_checks: FailedCheck) -> None:
    try:
        save_report(failed_report(failed_checks) | scrapyd_labels(), file)
    except OSError as error:
        logger.error("The report cannot be written: %s", error)


def _is_not_load_error(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], DefinitionError))
