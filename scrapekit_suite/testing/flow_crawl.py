"""Runs a flow at one page, and records or replays its traffic, in a worker."""

import base64
import json
import tempfile
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response
from scrapy.settings import Settings

from scrapekit_suite.components import add_entries
from scrapekit_suite.convert import NAVIGATION, request_for
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.flow import Flow
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.notes import Failed
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.project import Project
from scrapekit_suite.spiders import SuiteSpider
from scrapekit_suite.testing.browser_hooks import NO_NETWORK, RecordingRig, ReplayingRig
from scrapekit_suite.testing.errors import FetchError
from scrapekit_suite.testing.har import Archive
from scrapekit_suite.testing.loading import load_without_secrets
from scrapekit_suite.testing.one_crawl import crawl, fault_of, settings_with, starting_at
from scrapekit_suite.testing.tasks import FlowResult, FlowTask

# A chain of "next" buttons may have no end.
MAX_PAGES = 20
_OFFLINE = {
    "AUTOTHROTTLE_ENABLED": False,
    "DOWNLOAD_DELAY": 0,
    "PLAYWRIGHT_BROWSER_PROVIDER": None,
    "PLAYWRIGHT_CDP_URL": None,
    "PLAYWRIGHT_CONNECT_URL": None,
    "ROBOTSTXT_OBEY": False,
}


def crawl_flow(task: FlowTask) -> FlowResult:
    with tempfile.TemporaryDirectory() as folder:
        return _crawl_flow(task, Path(folder))


def _crawl_flow(task: FlowTask, folder: Path) -> FlowResult:
    # In one tab, pages come in one order.
    own = {
        "SCRAPEKIT_TABS": 1,
        "SCRAPEKIT_OUTPUT_FOLDER": folder / "output",
        "SCRAPEKIT_ITEM_CLASS": None,
    }
    settings = settings_with({**task.settings, **own})
    found: list[Any] = []
    downloads: list[dict[str, Any]] = []
    rig: RecordingRig | ReplayingRig
    if task.har is None:
        definition, rig = Project(settings).load(task.file, task.args), RecordingRig(folder)
        middlewares = {_page_limit(): 2, _keeping(downloads): 580}
    else:
        project, archive = Project(settings), Archive(task.har)
        definition = load_without_secrets(project, task.file, task.args, task.stand_ins)
        definition = replace(definition, login=None)
        (folder / "replayed").write_bytes(task.har)
        rig = ReplayingRig(task.clock, folder / "replayed", archive)
        middlewares = {_page_limit(): 2, _answering(archive): 3}
        _go_offline(settings)
    add_entries(settings, "DOWNLOADER_MIDDLEWARES", middlewares)  # type: ignore[arg-type]
    rig.add_to(settings)

    class OneFlow(SuiteSpider):
        async def start(self) -> AsyncIterator[Any]:
            if task.download:
                found.extend(await _read(self, task))
            else:
                found.extend([item async for item in super().start()])
            return
            yield

    spider = crawl(OneFlow, _staying(starting_at(definition, [task.visit]), found), settings)
    if fault := fault_of(spider):
        raise FetchError(fault)
    health = spider.health
    found += map(Failed, health.failed.reasons)
    if not health.pages and not task.download:
        found += map(Failed, health.refused.reasons)
    logs = [json.loads(path.read_bytes())["log"] for path in sorted(folder.glob("*.har"))]
    entries = [*(entry for log in logs for entry in log["entries"]), *downloads]
    har = {"log": {"creator": logs[0]["creator"] if logs else {}, "entries": entries}}
    return FlowResult(found, har, rig.last_cookies if isinstance(rig, RecordingRig) else [])


async def _read(spider: SuiteSpider, task: FlowTask) -> list[Any]:
    assert spider.browsing
    assert task.download
    request = request_for(task.visit)
    if exchange := task.download.exchange:
        # The session that the page was fetched in.
        request.headers.update(exchange.sent_headers)
    try:
        return await spider.browsing.read(spider.compiled, task.download.page(), request)
    except ExtractionError as error:
        return [Failed(error.reason)]


class _Staying:
    """A flow whose targets are noted as links, and not loaded."""

    def __init__(self, flow: Flow, found: list[Any]) -> None:
        self._flow, self._found = flow, found

    async def visit(self, visit: Visit) -> None:
        self._found.append(Visit(visit.url))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._flow, name)


def _staying(definition: Definition, found: list[Any]) -> Definition:
    if not (plan := definition.flow):
        return definition
    return replace(definition, flow=replace(plan, open=lambda at: _Staying(plan.open(at), found)))


def _go_offline(settings: Settings) -> None:
    launch = settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
    launch = {**launch, "proxy": None, "args": [*launch.get("args", ()), *NO_NETWORK]}
    settings.setdict({**_OFFLINE, "PLAYWRIGHT_LAUNCH_OPTIONS": launch}, "cmdline")


def _page_limit() -> type:
    class PageLimit:
        pages = 0

        def process_request(self, request: Request) -> None:
            self.pages += NAVIGATION in request.meta and _is_real(request)
            if self.pages > MAX_PAGES:
                raise IgnoreRequest(f"a test loads at most {MAX_PAGES} pages")

    return PageLimit


def _is_real(request: Request) -> bool:
    """Not robots.txt, or the request that only asks the middlewares for a proxy."""
    return not request.meta.get("dont_obey_robotstxt")


def _keeping(entries: list[dict[str, Any]]) -> type:
    class Keeping:
        """A flow's downloads go through Scrapy, where Playwright does not see them."""

        def process_response(self, request: Request, response: Response) -> Response:
            if NAVIGATION not in request.meta and _is_real(request):
                text = base64.b64encode(response.body).decode()
                kind = (response.headers.get("Content-Type") or b"").decode("latin-1")
                asked = {"method": request.method, "url": request.url, "headers": []}
                answer = {
                    "status": response.status,
                    "headers": [
                        {"name": k, "value": v} for k, v in response.headers.to_tuple_list()
                    ],
                    "content": {"mimeType": kind, "encoding": "base64", "text": text},
                }
                entries.append({"request": asked, "response": answer})
            return response

    return Keeping


def _answering(archive: Archive) -> type:
    class Answering:
        """Before any other middleware, so that none of them makes a request."""

        def process_request(self, request: Request) -> Response:
            body = request.body.decode(errors="replace")
            answer = (
                archive.answer(request.method, request.url, body) if _is_real(request) else None
            )
            if not answer:
                raise IgnoreRequest("this page was not recorded")
            headers = Headers()
            for name, value in answer.headers:
                headers.appendlist(name, value)
            return Response(request.url, answer.status, headers, answer.body)

    return Answering
