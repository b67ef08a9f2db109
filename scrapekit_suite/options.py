"""Reads SCRAPEKIT_* settings, without Scrapy."""

import json
import math
import os
import pkgutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from scrapekit_suite.bundle import Bundle
from scrapekit_suite.core.charsets import charset_named
from scrapekit_suite.core.errors import DefinitionError, Position, Problem, bad_setting
from scrapekit_suite.core.flow import FlowSettings, Render
from scrapekit_suite.core.health import Expect, share
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.source import File, Source, split_member
from scrapekit_suite.loader import Compiler, language_module, load

if TYPE_CHECKING:
    from scrapekit_suite.scrapekit import Debugger

_T = TypeVar("_T")

# `arg.priority=1` is the definition's `priority`, a name that scrapyd would keep for itself.
ARGUMENT_PREFIX = "arg."
_CONFINE = "SCRAPEKIT_CONFINE"
_COMMAND_LINE_PRIORITY = 40
_LONGEST_FILE_NAME = 255


@dataclass(frozen=True, slots=True)
class Options:
    """A setting that cannot be read is a `DefinitionError`, like any fault found before a run."""

    settings: Mapping[str, Any]

    def load(
        self,
        name: File | Source | Definition,
        args: Mapping[str, Any],
        language: str | None = None,
        debugger: "Debugger | None" = None,
    ) -> Definition:
        """Load a path or a bundled definition, with the settings that override it applied."""
        if isinstance(name, Definition):
            definition = name
        else:
            file, member = self._find(name)
            args = {key.removeprefix(ARGUMENT_PREFIX): value for key, value in args.items()}
            if isinstance(args.get("url_file"), str):
                args["url_file"] = self.find_file(args["url_file"], "url_file")
            engines = self._engines(debugger)
            path = file.name if isinstance(file, Source) else str(file)
            compiler = language or self._languages.get(Path(path).suffix.lower())
            definition = load(file, args, language=compiler, member=member, engine=engines)
        for flow in definition.flows:
            flow.check(self.flow)
        return replace(
            definition,
            expect=self._expect(definition.expect),
            encoding=self.encoding or definition.encoding,
        )

    def find_file(self, name: str, given_as: str) -> File:
        """A data file on disk, or else a bundled one. `given_as` is its argument or setting."""
        if Path(_file_name(given_as, name)).exists() and not _is_confined():
            return name
        found = self.bundle.files.get(name)
        if not found and _is_confined():
            raise _not_bundled(name, "put it beside the definitions, and name it from there")
        return found or name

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
        return self.read("SCRAPEKIT_REPORT", Path, "the path of a file") or scrapyd_report_file()

    @property
    def bundle(self) -> Bundle:
        self._guard_bundle()
        bundle = self.read("SCRAPEKIT_DEFINITIONS", Bundle.of, "the name of a package") or Bundle()
        return replace(bundle, more_suffixes=tuple(self._languages))

    @property
    def _languages(self) -> dict[str, Compiler]:
        given = self.read(
            "SCRAPEKIT_LANGUAGES", _imported_by_name, "a mapping of suffixes to import paths"
        )
        return {f".{suffix.lower().lstrip('.')}": at for suffix, at in (given or {}).items()}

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
                    raise bad_setting(str(error), "correct that setting") from None
        return engines

    def _find(self, name: File | Source) -> tuple[File | Source, str | None]:
        self._guard_bundle()
        if isinstance(name, Source):
            return name, None
        if not isinstance(name, str):
            # Only code can pass a path object: an argument is always text.
            return split_member(name)
        file, member = split_member(_file_name("definition", name))
        name = str(file)
        if not _is_confined() and Path(name).is_file():
            return name, member
        bundle = self.bundle
        if found := bundle.definition(name):
            return found, member
        if _is_confined():
            raise _not_bundled(name, bundle.hint_for(name, "name a bundled definition"))
        if bundle.definitions and not Path(name).exists():
            message = "this is neither a file nor a bundled definition"
            hint = bundle.hint_for(name, "check the path")
            raise DefinitionError(Problem(Position(name), message, hint))
        return name, member

    def _guard_bundle(self) -> None:
        priority = getattr(self.settings, "getpriority", lambda _: None)("SCRAPEKIT_DEFINITIONS")
        if _is_confined() and (priority or 0) >= _COMMAND_LINE_PRIORITY:
            message = f"SCRAPEKIT_DEFINITIONS cannot be changed while {_CONFINE} is set"
            raise bad_setting(message, "leave it out")

    def read(self, name: str, convert: Callable[[Any], _T], wanted: str) -> _T | None:
        """None if it is not set. `wanted` completes the hint "set it to"."""
        value = self.settings.get(name)
        if value is None or value == "":
            return None
        try:
            return convert(value)
        except (ValueError, TypeError, ImportError, AttributeError) as error:
            raise bad_setting(f"{name}: {error}", f"set it to {wanted}") from None


def scrapyd_report_file() -> Path | None:
    """If this process is a scrapyd job with a log: `logs/PROJECT/_reports/SPIDER/JOB.json`.

    That is served like the log. Beside it, reports would count towards `jobs_to_keep`, and so push
    logs out. scrapyd tells a job about itself only on its command line.
    """
    given = {
        (flag, word.partition("=")[0]): word.partition("=")[2] for flag, word in pairwise(sys.argv)
    }
    job, log = given.get(("-a", "_job")), Path(given.get(("-s", "LOG_FILE"), ""))
    if job is None or log.name != f"{job}.log":
        return None
    return log.parent.parent / "_reports" / log.parent.name / f"{job}.json"


def _is_confined() -> bool:
    """From the environment, since a caller can pass any setting. A mistyped value confines."""
    return os.environ.get(_CONFINE, "").strip().lower() not in ("", "0", "false")


def _not_bundled(name: str, hint: str) -> DefinitionError:
    message = f"this file is not bundled, and {_CONFINE} allows no other"
    return DefinitionError(Problem(Position(name), message, hint))


def _file_name(argument: str, text: str) -> str:
    """Refuse a file's contents, pasted in the place of its name."""
    longest = max((len(os.fsencode(part)) for part in Path(text).parts), default=0)
    if "\n" in text or longest > _LONGEST_FILE_NAME or len(text) > 8 * _LONGEST_FILE_NAME:
        message, hint = f"{argument} is not the name of a file", "save it in a file, and name that"
        raise DefinitionError(Problem(Position("<arguments>"), message, hint))
    return text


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
