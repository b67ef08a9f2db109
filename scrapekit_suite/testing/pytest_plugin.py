"""Makes pytest collect saved-page tests: `pytest -p scrapekit_suite.testing.pytest_plugin`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from scrapekit_suite.testing.checking import Checker
from scrapekit_suite.testing.saved import FOLDER_SUFFIX, TEST_SUFFIX

_CHECKER = pytest.StashKey[Checker]()


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name.endswith(TEST_SUFFIX) and file_path.parent.name.endswith(FOLDER_SUFFIX):
        return _TestFile.from_parent(parent, path=file_path)
    return None


class _TestFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield _Page.from_parent(self, name="page")


class _Page(pytest.Item):
    def runtest(self) -> None:
        stash = self.config.stash
        if _CHECKER not in stash:
            stash[_CHECKER] = Checker({})
        (result,) = stash[_CHECKER].check([self.path])
        if result.has_failed:
            lines = [*result.shown(every_line=True), *stash[_CHECKER].hints([result])]
            pytest.fail("\n".join(lines), pytrace=False)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, f"{self.path.parent.name}/{self.path.name}"
