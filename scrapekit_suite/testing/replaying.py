"""Runs a definition on a recording, with no network, no secret and the recording's clock."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from scrapekit_suite.core.errors import DefinitionError, ExtractionError
from scrapekit_suite.core.flow import offline_settings
from scrapekit_suite.core.model import Definition
from scrapekit_suite.project import Project, current_project
from scrapekit_suite.settings import flow_settings
from scrapekit_suite.testing.clock import stopped_at
from scrapekit_suite.testing.crawling import run_flow
from scrapekit_suite.testing.errors import SavedTestError
from scrapekit_suite.testing.loading import load_without_secrets
from scrapekit_suite.testing.outcome import PageResults
from scrapekit_suite.testing.saved import Recording, SavedTest
from scrapekit_suite.testing.tasks import FlowReplayTask

# The settings that a test keeps, since they change what a page gives. None names code or a file.
KEPT_SETTINGS = (
    "SCRAPEKIT_ENCODING",
    "SCRAPEKIT_MAX_DEPTH",
    "SCRAPEKIT_MAX_RULES",
    "SCRAPEKIT_PAUSE_SCALE",
    "SCRAPEKIT_RENDER",
    "SCRAPEKIT_SCRIPT_TIMEOUT",
)


class Replayer:
    """Replays recordings. It compiles a definition once for all of its tests."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._overrides = settings
        self._project_settings = current_project(settings).settings
        self._definitions: dict[str, Definition] = {}

    def settings_for(self, test: SavedTest) -> dict[str, Any]:
        kept = {name: value for name, value in test.settings.items() if name in KEPT_SETTINGS}
        return {**kept, **self._overrides}

    def definition_for(self, file: str, test: SavedTest) -> Definition:
        # A program may read the clock as it is loaded, and keep state from page to page.
        key = json.dumps([file, test.args, test.environment, test.settings])
        definition = self._definitions.get(key)
        if not definition:
            with stopped_at(test.clock):
                project = self._project_for(test)
                definition = load_without_secrets(project, file, test.args, test.environment)
            if definition.rebuild or not (definition.parts or file.lower().endswith(".py")):
                self._definitions[key] = definition
        return definition

    def play(self, file: str, recording: Recording) -> PageResults:
        test, body = recording.test, recording.body
        definition = self.definition_for(file, test)
        download = None if body is None else test.download(body, definition.encoding)
        if bool(definition.flow) == bool(download) or (definition.flows and not recording.har):
            raise SavedTestError(
                "this was recorded for another kind of definition: record it again"
            )
        if download and test.visit.step not in definition.steps:
            gone = f"the definition no longer has the step {test.visit.step!r}"
            raise SavedTestError(f"{gone}: delete this test, and record the page again")
        if definition.flows:
            settings, har = self.settings_for(test), recording.har
            task = FlowReplayTask(
                file, test.args, settings, test.visit, download, har, test.clock, test.environment
            )
            return in_order(PageResults.of(run_flow(task).found))
        assert download
        offline_settings.set(flow_settings(self._project_for(test).settings))
        try:
            with stopped_at(test.clock):
                return PageResults.of(definition.read(download.page()))
        except ExtractionError as error:
            return PageResults(errors=[error.reason])
        except DefinitionError:
            raise
        except Exception as error:
            # As in a crawl, it costs only this page.
            return PageResults(errors=[f"{type(error).__name__}: {error}"])

    def _project_for(self, test: SavedTest) -> Project:
        return Project({**self._project_settings, **self.settings_for(test)})


def in_order(outcome: PageResults) -> PageResults:
    """Sort the results, since a flow may shuffle its work."""
    items, links = (sorted(each, key=json.dumps) for each in (outcome.items, outcome.links))
    return replace(outcome, items=items, links=links)
