"""Runs a flow at one page, and records or replays its traffic, in a worker."""

import json
import tempfile
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrapy.settings import Settings

from scrapekit_suite.components import add_entries
from scrapekit_suite.convert import request_for
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.flow import Flow
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.notes import Failed
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.project import Project
from scrapekit_suite.spiders import SuiteSpider
from scrapekit_suite.testing.browser_hooks import NO_NETWORK, RecordingHooks, ReplayingHooks
from scrapekit_suite.testing.errors import FetchError
from scrapekit_suite.testing.flow_middlewares import (
    PageLimitMiddleware,
    recording_middleware,
    replaying_middleware,
)
from scrapekit_suite.testing.har import Archive
from scrapekit_suite.testing.loading import load_without_secrets
from scrapekit_suite.testing.one_crawl import crawl, fatal_error_of, settings_with, starting_at
from scrapekit_suite.testing.tasks import FlowReplayTask, FlowResult

_OFFLINE = {
    "SCRAPEKIT_RETRY_DELAY": 0,
    "AUTOTHROTTLE_ENABLED": False,
    "DOWNLOAD_DELAY": 0,
    "PLAYWRIGHT_BROWSER_PROVIDER": None,
    "PLAYWRIGHT_CDP_URL": None,
    "PLAYWRIGHT_CONNECT_URL": None,
    "ROBOTSTXT_OBEY": False,
}


def crawl_flow(task: FlowReplayTask) -> FlowResult:
    with tempfile.TemporaryDirectory() as folder:
        return _crawl_flow(task, Path(folder))


def _crawl_flow(task: FlowReplayTask, folder: Path) -> FlowResult:
    # In one tab, pages come in one order.
    own = {
        "SCRAPEKIT_TABS": 1,
        "SCRAPEKIT_OUTPUT_FOLDER": folder / "output",
        "SCRAPEKIT_ITEM_CLASS": None,
    }
    settings = settings_with({**task.settings, **own})
    found: list[Any] = []
    downloads: list[dict[str, Any]] = []
    hooks: RecordingHooks | ReplayingHooks
    if task.har is None:
        definition, hooks = Project(settings).load(task.file, task.args), RecordingHooks(folder)
        middlewares = {PageLimitMiddleware: 2, recording_middleware(downloads): 580}
    else:
        project, archive = Project(settings), Archive(task.har)
        definition = load_without_secrets(project, task.file, task.args, task.stand_ins)
        definition = replace(definition, login=None)
        (folder / "replayed").write_bytes(task.har)
        hooks = ReplayingHooks(task.clock, folder / "replayed", archive)
        middlewares = {PageLimitMiddleware: 2, replaying_middleware(archive): 3}
        _go_offline(settings)
    add_entries(settings, "DOWNLOADER_MIDDLEWARES", middlewares)  # type: ignore[arg-type]
    hooks.add_to(settings)

    class OneFlow(SuiteSpider):
        async def start(self) -> AsyncIterator[Any]:
            if task.download:
                found.extend(await _read(self, task))
            else:
                found.extend([item async for item in super().start()])
            return
            yield

    spider = crawl(
        OneFlow, _without_targets(starting_at(definition, [task.visit]), found), settings
    )
    fatal_error = fatal_error_of(spider)
    if fatal_error:
        raise FetchError(fatal_error)
    health = spider.health
    found += map(Failed, health.failed.reasons)
    if not health.pages and not task.download:
        found += map(Failed, health.refused.reasons)
    logs = [json.loads(path.read_bytes())["log"] for path in sorted(folder.glob("*.har"))]
    entries = [*(entry for log in logs for entry in log["entries"]), *downloads]
    har = {"log": {"creator": logs[0]["creator"] if logs else {}, "entries": entries}}
    return FlowResult(found, har, hooks.last_cookies if isinstance(hooks, RecordingHooks) else [])


async def _read(spider: SuiteSpider, task: FlowReplayTask) -> list[Any]:
    assert spider.browsing
    assert task.download
    request = request_for(task.visit)
    if task.download.exchange:
        # The session that the page was fetched in.
        request.headers.update(task.download.exchange.sent_headers)
    try:
        return await spider.browsing.read(spider.compiled, task.download.page(), request)
    except ExtractionError as error:
        return [Failed(error.reason)]


class _OnePageFlow:
    """A flow whose targets are noted as links, and not loaded."""

    def __init__(self, flow: Flow, found: list[Any]) -> None:
        self._flow, self._found = flow, found

    async def visit(self, visit: Visit) -> None:
        self._found.append(Visit(visit.url))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._flow, name)


def _without_targets(definition: Definition, found: list[Any]) -> Definition:
    plan = definition.flow
    if not plan:
        return definition
    return replace(
        definition, flow=replace(plan, open=lambda context: _OnePageFlow(plan.open(context), found))
    )


def _go_offline(settings: Settings) -> None:
    launch = settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
    launch = {**launch, "proxy": None, "args": [*launch.get("args", ()), *NO_NETWORK]}
    settings.setdict({**_OFFLINE, "PLAYWRIGHT_LAUNCH_OPTIONS": launch}, "cmdline")
