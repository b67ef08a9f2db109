"""Makes a test of a page."""

import codecs
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrapekit_suite.core.jsonable import as_json
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.secrets.scrubbing import Scrubber
from scrapekit_suite.core.source import split_member
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.testing import clock, har
from scrapekit_suite.testing.crawling import run_flow
from scrapekit_suite.testing.errors import SavedTestError
from scrapekit_suite.testing.folders import folder_of
from scrapekit_suite.testing.loading import LoadedDefinition, headers_of, public_headers
from scrapekit_suite.testing.outcome import PageResults, link_of
from scrapekit_suite.testing.replaying import KEPT_SETTINGS, Replayer
from scrapekit_suite.testing.saved import (
    VERSION,
    Recording,
    SavedResponse,
    SavedTest,
    checksum,
    kind_of,
)
from scrapekit_suite.testing.tasks import FlowReplayTask, FlowResult
from scrapekit_suite.testing.workbook_secrets import scrub_workbook


def record_page(
    definition_file: str | Path,
    download: Download,
    args: Mapping[str, Any],
    settings: Mapping[str, Any],
) -> Path:
    """Save a test of the file as it is on disk. Raises `SavedTestError` or `DefinitionError`.

    A definition that drives a browser loads the page again, to record its traffic.
    """
    loaded = LoadedDefinition.load(definition_file, args, settings)
    visit = (
        download.visit if download.visit.url else download.visit._replace(url=download.url or "")
    )
    return save(loaded, visit, None if loaded.definition.flow else download)[0]


def save(
    loaded: LoadedDefinition, visit: Visit, download: Download | None
) -> tuple[Path, PageResults]:
    if not Path(str(split_member(loaded.file)[0])).is_file():
        raise SavedTestError(
            f"{loaded.file}: a test is saved beside its definition, so give a path"
        )
    if not visit.url:
        raise SavedTestError("a test needs the address of its page")
    recording, outcome = capture(loaded, visit, download)
    if outcome.errors:
        raise SavedTestError(f"{recording.test.visit.url} was not recorded: {outcome.errors[0]}")
    recording.test.items, recording.test.links = outcome.items, outcome.links
    return recording.write(folder_of(loaded.file)), outcome


def capture(
    loaded: LoadedDefinition, visit: Visit, download: Download | None
) -> tuple[Recording, PageResults]:
    """Return the page without its secrets, and what a replay of just that gives."""
    scrubber, now = loaded.scrubber(download or Download(b"", visit=visit)), clock.now()
    flow_result: FlowResult | None = None
    if loaded.definition.flows:
        flow_result = run_flow(
            FlowReplayTask(loaded.file, loaded.args, loaded.settings, visit, download)
        )
        har.learn(scrubber, flow_result.har)
        scrubber.add_cookies(flow_result.cookies)
    # The definition adds these to any request.
    shared = loaded.definition.requests.headers
    visit = visit._replace(headers={k: v for k, v in visit.headers.items() if k not in shared})
    args, secret_args = loaded.public_args()
    test = SavedTest(
        version=VERSION,
        request=link_of(_public(visit, scrubber)),
        time=now.time.isoformat(),
        zone=now.zone,
        member=split_member(loaded.file)[1] or "",
        args=as_json(args),
        secret_args=secret_args,
        environment=loaded.stand_ins(),
        settings={name: loaded.settings[name] for name in KEPT_SETTINGS if name in loaded.settings},
        items=[],
        links=[],
    )
    recording, replayer = Recording(test), Replayer(loaded.settings)
    if download:
        test.response, recording.body = _cleaned(download, scrubber, loaded)
    if not flow_result:
        return recording, replayer.play(loaded.file, recording)
    live = PageResults.of(flow_result.found)
    if live.errors:
        return recording, replace(live, errors=scrubber.scrub(live.errors))
    recording.har = har.cleaned(flow_result.har, scrubber)
    # An animation that reads the time never ends while the clock stands still.
    for test.clock_runs in (False, True):
        outcome = replayer.play(loaded.file, recording)
        if _size(outcome) == _size(live):
            return recording, outcome
    cause = [*outcome.errors, "the page may need a WebSocket, or a cookie that its scripts read"][0]
    raise SavedTestError(f"a replay of {test.visit.url} gives less or more than the site: {cause}")


def _public(visit: Visit, scrubber: Scrubber) -> Visit:
    parts = {name: scrubber.scrub(getattr(visit, name)) for name in ("url", "headers", "body")}
    # A row may carry a token of the page that led here.
    values = scrubber.scrub_page(json.dumps(as_json(scrubber.scrub(visit.values))))
    return visit._replace(**parts, values=json.loads(values))


def _size(outcome: PageResults) -> tuple[int, ...]:
    filled = sum(value not in (None, "", []) for item in outcome.items for value in item.values())
    return len(outcome.items), len(outcome.links), len(outcome.errors), filled


def _cleaned(
    download: Download, scrubber: Scrubber, loaded: LoadedDefinition
) -> tuple[SavedResponse, bytes]:
    page = download.page()
    body, charset, text = download.body, page.encoding, scrubber.scrub_page(page.text)
    if page.workbook:
        body = scrub_workbook(page.workbook, scrubber)
    elif codecs.lookup(charset).name.startswith(("utf-16", "utf-32")):
        # Git would take it for a binary file.
        body, charset = text.encode(errors="replace"), "utf-8"
    elif text != page.text:
        body = text.encode(charset, errors="xmlcharrefreplace")
    headers = public_headers(headers_of(download))
    response = SavedResponse(
        url=scrubber.scrub(download.url or download.visit.url),
        status=download.status,
        charset=charset,
        headers={name: scrubber.scrub_page(value) for name, value in headers.items()},
        kind="xlsx" if page.workbook else kind_of(page.media_type),
        checksum=checksum(body),
    )
    if download.exchange and loaded.definition.separate_starts:
        response.sent_headers = scrubber.scrub(public_headers(download.exchange.sent_headers))
        response.redirects = scrubber.scrub(download.exchange.redirects)
    return response, body
