"""Fetches and records pages for the workbench, in a worker, since both run the saved file."""

from collections.abc import Mapping
from dataclasses import dataclass

from scrapekit_suite.core.page import Download
from scrapekit_suite.workbench.errors import WorkbenchError


@dataclass(frozen=True)
class SavedFileTasks:
    args: Mapping[str, str]
    settings: Mapping[str, str]

    def fetch(self, file: str | None, url: str) -> Download:
        from scrapekit_suite.testing.fetching import fetch

        return fetch(file, url, self.args, self.settings)

    def record(self, file: str, download: Download) -> str:
        from scrapekit_suite.testing.recording import record_page

        try:
            return str(record_page(file, download, self.args, self.settings))
        except OSError as error:
            raise WorkbenchError(str(error)) from None
