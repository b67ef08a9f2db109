"""Runs a test's crawls in a worker, since a process can start Scrapy's reactor only once."""

from collections.abc import Callable
from contextlib import closing
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TypeVar

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.worker import Worker, WorkerError
from scrapekit_suite.testing.errors import FetchError, SavedTestError
from scrapekit_suite.testing.tasks import FetchTask, FlowReplayTask, FlowResult, RobotsResponse

_Task = TypeVar("_Task", FetchTask, FlowReplayTask)
_Result = TypeVar("_Result")


def fetch_pages(task: FetchTask) -> list[Download | FetchError]:
    """Return, for each visit, its download or why there is none."""
    results, robots = _in_worker(_fetch_pages, task)
    if task.robots is not None:
        task.robots.update(robots)
    return results


def run_flow(task: FlowReplayTask) -> FlowResult:
    return _in_worker(_run_flow, task)


def _in_worker(function: Callable[[_Task], _Result], task: _Task) -> _Result:
    settings = {name: value for name, value in task.settings.items() if name.isupper()}
    worker = Worker(
        partial(copy, replace(task, settings=settings)),
        expected=(DefinitionError, SavedTestError),
        is_quiet=not any(name.startswith("LOG_") for name in settings),
    )
    try:
        with closing(worker):
            return worker.call(function)
    except WorkerError:
        hint = "add -s LOG_LEVEL=INFO to see why"
        raise FetchError(f"the process that fetches has failed: {hint}") from None


# These two run in the worker, which alone pays for importing the spider.
def _fetch_pages(task: FetchTask) -> tuple[list[Download | FetchError], dict[str, RobotsResponse]]:
    from scrapekit_suite.testing.page_crawl import crawl_pages

    return crawl_pages(task), task.robots or {}


def _run_flow(task: FlowReplayTask) -> FlowResult:
    from scrapekit_suite.testing.flow_crawl import crawl_flow

    return crawl_flow(task)
