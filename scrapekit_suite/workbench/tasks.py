"""Whatever reaches the site or writes a test. It runs in a worker, so that it can be stopped."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.scope import Scope
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.urls import host_of
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.drafting.sites import PageSource, draft_site
from scrapekit_suite.languages.common.tree import plain
from scrapekit_suite.languages.common.yaml_file import read_yaml
from scrapekit_suite.project import current_project
from scrapekit_suite.testing.crawling import fetch_pages, run_flow
from scrapekit_suite.testing.fetching import fetch, visit_for
from scrapekit_suite.testing.loading import LoadedDefinition
from scrapekit_suite.testing.tasks import FetchTask, FlowReplayTask
from scrapekit_suite.workbench.errors import WorkbenchError
from scrapekit_suite.workbench.flow_pages import kept_page, stopping_at_the_page
from scrapekit_suite.workbench.recording import record_test
from scrapekit_suite.workbench.results import Json


@dataclass(frozen=True)
class SiteTasks:
    args: Mapping[str, str]
    settings: Mapping[str, str]
    # Where a draft gets more pages.
    pages: PageSource | None

    def fetch(
        self, source: Source | None, url: str, link: Visit | None, came_from: str
    ) -> Download:
        """Get a page as the editor's text would. `link` is its request, if a page led to it."""
        if source is None:
            return fetch(None, url, {}, self.settings)
        loaded = self._load(source)
        definition = loaded.definition
        hosts = [*getattr(definition.start, "hosts", ()), host_of(came_from or url)]
        if link and not Scope(hosts, definition.hosts).allows(url):
            # The definition's headers would be sent there.
            raise WorkbenchError(f"{host_of(url)} is out of scope: add it to 'hosts'")
        visit = link or visit_for(loaded, url)
        if definition.flow:
            return kept_page(self._run_flow(stopping_at_the_page(source), visit, None), visit.url)
        (result,) = fetch_pages(FetchTask(source, self.args, self.settings, [visit]))
        if isinstance(result, Download):
            return result
        raise WorkbenchError(loaded.scrubber().scrub(str(result)))

    def run_on_site(self, source: Source, download: Download) -> list[Any]:
        """What a definition that drives a browser gives for the page, with its sub-flows."""
        is_flow = self._load(source).definition.flow is not None
        return self._run_flow(source, download.visit, None if is_flow else download)

    def draft(self, name: str, download: Download) -> Json:
        """A crawl file for the page, and whether that reads another response than this one."""
        try:
            text = draft_site([download.page()], {}, None, self.pages).text
        except ExtractionError as error:
            raise WorkbenchError(f"no draft: {error.message.partition(':')[0]}") from None
        source = Source("draft.yaml", text)
        keys = plain(read_yaml(source))
        if name.lower().endswith(".json"):
            text = json.dumps(keys, ensure_ascii=False, indent=2) + "\n"
        return {"text": text, "needs_load": "render" in keys or keys["start"] != download.visit.url}

    def record(self, file: str, download: Download, may_be_worse: bool) -> Json:
        try:
            loaded = LoadedDefinition.load(file, self.args, self.settings)
            return record_test(loaded, download, may_be_worse)
        except OSError as error:
            raise WorkbenchError(str(error)) from None

    def _load(self, source: Source) -> LoadedDefinition:
        project = current_project(self.settings)
        definition = project.load(source, self.args)
        used = {name: os.environ.get(name, "") for name in definition.secrets.names}
        return LoadedDefinition(source.name, self.args, self.settings, project, definition, used)

    def _run_flow(self, source: Source, visit: Visit, download: Download | None) -> list[Any]:
        task = FlowReplayTask(source, self.args, self.settings, visit, download)
        return run_flow(task).found
