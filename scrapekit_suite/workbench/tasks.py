"""Fetching and recording, which run the saved file. They too live in a worker process."""

from collections.abc import Mapping
from dataclasses import dataclass

from scrapekit_suite.core.page import Download
from scrapekit_suite.testing.errors import UpkeepError
from scrapekit_suite.workbench.worker import WorkbenchError


@dataclass(frozen=True)
class Errands:
    args: Mapping[str, str]
    settings: Mapping[str, str]

    def fetch(self, file: str | None, url: str) -> Download:
        from scrapekit_suite.testing.fetching import fetch

        try:
            return fetch(file, url, self.args, self.settings)
        except UpkeepError as error:
            raise WorkbenchError(str(error)) from None

    def record(self, file: str, download: Download) -> str:
        from scrapekit_suite.testing.recording import record_page

        try:
            return str(record_page(file, download, self.args, self.settings))
        except (UpkeepError, OSError) as error:
            raise WorkbenchError(str(error)) from None
