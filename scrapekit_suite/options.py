"""Reads SCRAPEKIT_* settings, without Scrapy."""

import json
import math
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from scrapekit_suite.core.charsets import charset_named
from scrapekit_suite.core.errors import DefinitionError, Position, Problem, suggest
from scrapekit_suite.core.flow import FlowSettings, Render
from scrapekit_suite.core.health import Expect, share
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.source import File, split_member
from scrapekit_suite.loader import SUFFIXES, language_module, load

if TYPE_CHECKING:
    from scrapekit_suite.formats.scrapekit import Debugger

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Options:
    """A setting that cannot be read is a `DefinitionError`, like any fault found before a run."""

    settings: Mapping[str, Any]

    def load(
        self,
        name: File | Definition,
        args: Mapping[str, Any],
        language: str | None = None,
        debugger: "Debugger | None" = None,
    ) -> Definition:
        """Load a path or a bundled definition, with the settings that override it applied."""
        if isinstance(name, Definition):
            definition = name
        else:
            file, member = self._find(name)
            engines = self._engines(debugger)
            definition = load(file, args, language=language, member=member, engine=engines)
        for flow in definition.flows:
            flow.check(self.flow)
        return replace(
            definition,
            expect=self._expect(definition.expect),
            encoding=self.encoding or definition.encoding,
        )

    @property
    def encoding(self) -> str | None:
        return self.read("SCRAPEKIT_ENCODING", charset_named, "a charset such as windows-1252")

    @property
    def flow(self) -> FlowSettings:
        read = self.read
        retries = read("RETRY_TIMES", as_count, "a whole number")
        if read("RETRY_ENABLED", as_switch, "True or False") is False:
            retries = 0
        given: dict[str, Any] = {
            "tabs": read("SCRAPEKIT_TABS", lambda at: _positive(as_count(at)), "1 or more"),
            "render": read("SCRAPEKIT_RENDER", _render, "exact, lean or static"),
            "attempts": None if retries is None else 1 + retries,
            "output_folder": read("SCRAPEKIT_OUTPUT_FOLDER", Path, "the path of a folder"),
            "pause_scale": read("SCRAPEKIT_PAUSE_SCALE", as_amount, "a number such as 0.5"),
            "overlap_delays": read("SCRAPEKIT_OVERLAP_DELAYS", as_switch, "True or False"),
            "script_seconds": read(
                "SCRAPEKIT_SCRIPT_TIMEOUT", lambda at: _positive(as_amount(at)), "a time in seconds"
            ),
            "browser": read("SCRAPEKIT_BROWSER", str, "the path of Chromium"),
        }
        return FlowSettings(**{name: value for name, value in given.items() if value is not None})

    @property
    def report_file(self) -> Path | None:
        return self.read("SCRAPEKIT_REPORT", Path, "the path of a file")

    @property
    def tuning(self) -> bool:
        return self.read("SCRAPEKIT_TUNING", as_switch, "True or False") is not False

    @property
    def item_class(self) -> Callable[..., Any] | None:
        return self.read("SCRAPEKIT_ITEM_CLASS", _imported, "the import path of an item class")

    def _expect(self, expect: Expect) -> Expect:
        min_items = self.read("SCRAPEKIT_MIN_ITEMS", as_count, "a whole number")
        max_errors = self.read("SCRAPEKIT_MAX_ERRORS", lambda at: share(str(at)), "say 10%")
        filled = self.read("SCRAPEKIT_FILLED", _shares, 'a mapping such as {"price": "80%"}')
        return Expect(
            expect.min_items if min_items is None else min_items,
            expect.max_errors if max_errors is None else max_errors,
            {**expect.filled, **(filled or {})},
        )

    def _engines(self, debugger: "Debugger | None") -> list[object]:
        """An engine for each language that a setting extends."""
        engines = []
        for language, settings in _ENGINE_SETTINGS.items():
            given = {key: self.read(name, *how) for name, (key, how) in settings.items()}
            if language == "scrapekit":
                given["debugger"] = debugger
            if given := {key: value for key, value in given.items() if value is not None}:
                try:
                    engines.append(language_module(language).Engine(**given))
                except (TypeError, ValueError) as error:
                    problem = Problem(Position("<settings>"), str(error), "correct that setting")
                    raise DefinitionError(problem) from None
        return engines

    def _find(self, name: File) -> tuple[File, str | None]:
        file, member = split_member(name)
        is_name = isinstance(file, str) and not Path(file).is_file()
        return (self._bundled(str(file)) if is_name else file), member

    def _bundled(self, name: str) -> File:
        folder = self.read("SCRAPEKIT_DEFINITIONS", resources.files, "the name of a package")
        bundled = dict(_definitions_in(folder)) if folder else {}
        stems = [path.rpartition(".")[0] for path in bundled]
        found = [path for path, stem in zip(bundled, stems, strict=True) if name in (path, stem)]
        if len(found) == 1:
            return bundled[found[0]]
        if found:
            hint = f"name one of {', '.join(sorted(found))}"
            raise DefinitionError(Problem(Position(name), "several bundled files fit", hint))
        if bundled and not Path(name).exists():
            message = "this is neither a file nor a bundled definition"
            raise DefinitionError(
                Problem(Position(name), message, suggest(name, stems, "check the path"))
            )
        return name

    def read(self, name: str, convert: Callable[[Any], _T], wanted: str) -> _T | None:
        """None if it is not set. `wanted` completes the hint "set it to"."""
        value = self.settings.get(name)
        if value is None or value == "":
            return None
        try:
            return convert(value)
        except (ValueError, TypeError, ImportError, AttributeError) as error:
            problem = Problem(Position("<settings>"), f"{name}: {error}", f"set it to {wanted}")
            raise DefinitionError(problem) from None


def _definitions_in(folder: Traversable, prefix: str = "") -> list[tuple[str, Traversable]]:
    found = []
    for entry in folder.iterdir():
        if entry.name.startswith(("_", ".")):
            continue
        if entry.is_dir():
            found += _definitions_in(entry, f"{prefix}{entry.name}/")
        elif entry.name.lower().endswith(SUFFIXES):
            found.append((prefix + entry.name, entry))
    return found


def as_count(value: Any) -> int:
    if not str(value).strip().isdecimal():
        raise ValueError(f"{value!r} is not a whole number")
    return int(value)


def as_amount(value: Any) -> float:
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"{value!r} is not a number from 0 up")
    return float(value)


def _positive(value: _T) -> _T:
    if not value:
        raise ValueError("it cannot be 0")
    return value


def _render(value: Any) -> str:
    if (word := str(value).strip().lower()) not in get_args(Render):
        raise ValueError(f"{value!r} is not a way of loading pages")
    return word


def as_switch(value: Any) -> bool:
    if (word := str(value).lower()) not in ("1", "true", "0", "false"):
        raise ValueError(f"{value!r} is neither true nor false")
    return word in ("1", "true")


def _imported(value: Any) -> Any:
    return pkgutil.resolve_name(value) if isinstance(value, str) else value


def _imported_by_name(value: Any) -> dict[str, Any]:
    return {name: _imported(path) for name, path in as_mapping(value).items()}


def _shares(value: Any) -> dict[str, float]:
    return {name: share(str(least)) for name, least in as_mapping(value).items()}


def as_mapping(value: Any) -> Any:
    # On a command line, Scrapy takes a mapping as JSON.
    return json.loads(value) if isinstance(value, str) else value


_Reader = tuple[Callable[[Any], Any], str]
_BY_NAME: _Reader = (_imported_by_name, "a mapping of names to import paths")
_COUNT: _Reader = (as_count, "a whole number")
# For each language: the setting, the argument of its `Engine`, and how to read it.
_ENGINE_SETTINGS: dict[str, dict[str, tuple[str, _Reader]]] = {
    "scrapekit": {
        "SCRAPEKIT_RULES": ("rules", _BY_NAME),
        "SCRAPEKIT_CLASSES": ("classes", _BY_NAME),
        "SCRAPEKIT_MAX_RULES": ("max_rules", _COUNT),
        "SCRAPEKIT_MAX_DEPTH": ("max_depth", _COUNT),
    },
    "datadef": {
        "SCRAPEKIT_LINK_FUNCTIONS": ("link_functions", _BY_NAME),
        "SCRAPEKIT_URL_FUNCTIONS": ("url_functions", _BY_NAME),
    },
    "skrapr": {"SCRAPEKIT_TASKS": ("tasks", _BY_NAME)},
}
