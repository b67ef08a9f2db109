"""A project's egg: a zip of its code, its definitions and the suite.

It is written directly. setuptools would leave out data files and a suite that is installed
elsewhere, and would keep build folders in the project, from which deleted files come back.
"""

import argparse
import configparser
import marshal
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from importlib import resources
from importlib.resources.abc import Traversable
from importlib.util import MAGIC_NUMBER, source_hash
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from scrapekit_suite.project.bundle import files_in

_SUITE = "scrapekit_suite"
_NEVER_PACKED = ("setup.py", "conftest.py", "tests", _SUITE)
_UNCHECKED_HASH = (1).to_bytes(4, "little")


class DeployError(Exception):
    """Something cannot be deployed or scheduled. Its text says what is wrong and what to do."""


def setup(leave_out: Collection[str] = ()) -> None:
    """Run the two commands that scrapyd-deploy gives. It is the whole of a project's setup.py."""
    parser = argparse.ArgumentParser(description="Build this project's egg for scrapyd.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("clean").add_argument("-a", "--all", action="store_true")
    commands.add_parser("bdist_egg").add_argument("-d", "--dist-dir", type=Path, default="dist")
    given = parser.parse_args()
    if given.command == "bdist_egg":
        try:
            print(build_egg(Path(sys.argv[0]).resolve().parent, given.dist_dir, leave_out))
        except DeployError as error:
            sys.exit(f"error: {error}")


@contextmanager
def reading_config() -> Iterator[None]:
    """Report a broken scrapy.cfg without quoting the line, which may hold a password."""
    try:
        yield
    except (configparser.Error, UnicodeError) as error:
        hint = "save it as UTF-8 with no byte-order mark, give each key once, and write % as %%"
        raise DeployError(f"scrapy.cfg cannot be read ({type(error).__name__}): {hint}") from None


@reading_config()
def settings_module(root: Path) -> str | None:
    config = configparser.ConfigParser()
    config.read(root / "scrapy.cfg", encoding="utf-8-sig")
    name = config.get("settings", "default", fallback=None)
    if name and not all(part.isidentifier() for part in name.split(".")):
        hint = "write a module's name, with no quotes and no comment after it"
        raise DeployError(f"scrapy.cfg names the settings {name!r}: {hint}")
    return name


def build_egg(root: Path, folder: Path, leave_out: Collection[str] = ()) -> Path:
    """Pack the modules and packages beside scrapy.cfg, but for the names in `leave_out`."""
    settings = settings_module(root)
    if not settings:
        raise DeployError(f"{root / 'scrapy.cfg'} names no settings: add [settings] default = ...")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "project.egg"
    with ZipFile(path, "w", ZIP_DEFLATED) as egg:
        egg.writestr("EGG-INFO/PKG-INFO", "Metadata-Version: 1.0\nName: project\nVersion: 1.0\n")
        egg.writestr("EGG-INFO/entry_points.txt", f"[scrapy]\nsettings = {settings}\n")
        contents = {name: file.read_bytes() for name, file in _project_files(root, leave_out)}
        # Python imports a folder without __init__.py from a zip only if the zip lists it.
        for inner in sorted({parent for name in contents for parent in Path(name).parents[:-1]}):
            egg.mkdir(inner.as_posix())
        for name, data in contents.items():
            egg.writestr(name, data)
        for name, file in files_in(resources.files(_SUITE), f"{_SUITE}/"):
            data = file.read_bytes()
            egg.writestr(name, data)
            if name.endswith(".py"):
                egg.writestr(f"{name}c", _bytecode(name, data))
    return path


def _project_files(root: Path, leave_out: Collection[str]) -> Iterator[tuple[str, Traversable]]:
    for entry in sorted(root.iterdir()):
        if entry.name in (*_NEVER_PACKED, *leave_out) or not entry.stem.isidentifier():
            continue
        if (entry / "__init__.py").is_file():
            yield from files_in(entry, f"{entry.name}/")
        elif entry.suffix == ".py":
            yield entry.name, entry


def _bytecode(name: str, source: bytes) -> bytes:
    """Compile a module, since nothing is cached for a zip and each job would do so again.

    A server with another version of Python falls back on the source.
    """
    code = compile(source, name, "exec", dont_inherit=True)
    return MAGIC_NUMBER + _UNCHECKED_HASH + source_hash(source) + marshal.dumps(code)
