"""Makes pytest collect saved-page tests.

pytest loads it in every project of an environment, so the rest of the suite is imported only when
a saved test is run.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from scrapekit_suite.testing import FOLDER_SUFFIX, TEST_SUFFIX

if TYPE_CHECKING:
    from scrapekit_suite.testing.checking import Checker

_CHECKER: "pytest.StashKey[Checker]" = pytest.StashKey()


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    return _TestFile.from_parent(parent, path=file_path) if _is_saved_test(file_path) else None


def _is_saved_test(path: Path) -> bool:
    """Whether it is ours. Another tool may name its files in the same way."""
    if not (path.name.endswith(TEST_SUFFIX) and path.parent.name.endswith(FOLDER_SUFFIX)):
        return False
    # A damaged test still has its definition, and one whose definition has gone has its keys.
    has_definition = path.parent.with_suffix("").is_file()
    return has_definition or b'"zone":' in path.read_bytes()


class _TestFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield _Page.from_parent(self, name="page")


class _Page(pytest.Item):
    def runtest(self) -> None:
        from scrapekit_suite.testing.checking import Checker

        stash = self.config.stash
        if _CHECKER not in stash:
            stash[_CHECKER] = Checker({})
        (result,) = stash[_CHECKER].check([self.path])
        if result.has_failed:
            lines = [*result.shown(every_line=True), *stash[_CHECKER].hints([result])]
            pytest.fail("\n".join(lines), pytrace=False)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, f"{self.path.parent.name}/{self.path.name}"
