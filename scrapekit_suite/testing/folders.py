"""Where tests are kept: `shop.yaml.tests/NAME.test.json`, beside `shop.yaml`."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from scrapekit_suite.core.source import split_member
from scrapekit_suite.testing import FOLDER_SUFFIX, TEST_SUFFIX
from scrapekit_suite.testing.errors import SavedTestError

_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__")


def folder_of(definition_file: str | Path) -> Path:
    return Path(f"{split_member(definition_file)[0]}{FOLDER_SUFFIX}")


def definition_file_of(path: Path, member: str = "") -> str:
    """Find a test's definition. Only the folder's name ties them, so both can be moved."""
    folder = path.parent if path.parent.name.endswith(FOLDER_SUFFIX) else path.resolve().parent
    return str(folder).removesuffix(FOLDER_SUFFIX) + (member and f"#{member}")


def find_tests(paths: Iterable[str | Path]) -> list[Path]:
    """List the tests for paths of tests, definitions or folders. Each must lead to one."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        if not Path(str(split_member(path)[0])).exists():
            raise SavedTestError(f"{path}: there is no such file or folder")
        if path.name.endswith(TEST_SUFFIX):
            own = [path]
        else:
            own = sorted(_search(path if path.is_dir() else folder_of(path)))
        if not own:
            hint = "save one with `scrapekit record DEFINITION URL`"
            raise SavedTestError(f"{path}: no tests were found: {hint}")
        found |= {test.resolve(): test for test in own}
    return list(found.values())


def _search(top: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if name[0] != "." and name not in _NOT_SEARCHED]
        if Path(folder).absolute().name.endswith(FOLDER_SUFFIX):
            yield from (Path(folder, name) for name in names if name.endswith(TEST_SUFFIX))
