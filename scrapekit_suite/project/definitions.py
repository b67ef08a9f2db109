"""Finds a definition by its name, and loads it as a project's settings ask."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrapekit_suite import settings as known
from scrapekit_suite.core.errors import DefinitionError, Position, Problem, bad_setting
from scrapekit_suite.core.expect import Expect
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.source import File, Source, split_member
from scrapekit_suite.languages.loader import Compiler, language_module, load
from scrapekit_suite.project.bundle import Bundle

if TYPE_CHECKING:
    from scrapekit_suite.languages.scrapekit.debugger import Debugger

# `arg.priority=1` is the definition's `priority`, a name that scrapyd would keep for itself.
ARGUMENT_PREFIX = "arg."

_CONFINE = "SCRAPEKIT_CONFINE"
_COMMAND_LINE_PRIORITY = 40
_LONGEST_FILE_NAME = 255
# For each language: the arguments of its `Engine`, and the settings that give them.
_ENGINE_SETTINGS: dict[str, dict[str, known.Setting[Any, None]]] = {
    "crawl": {"functions": known.FUNCTIONS},
    "scrapekit": {
        "rules": known.RULES,
        "classes": known.CLASSES,
        "max_rules": known.MAX_RULES,
        "max_depth": known.MAX_DEPTH,
    },
    "datadef": {"link_functions": known.LINK_FUNCTIONS, "url_functions": known.URL_FUNCTIONS},
    "skrapr": {"tasks": known.TASKS},
}


@dataclass(frozen=True, slots=True)
class Project:
    """Loads definitions under given settings. One that cannot be read is a `DefinitionError`."""

    settings: Mapping[str, Any]

    def load(
        self,
        name: File | Source | Definition,
        args: Mapping[str, Any],
        language: str | None = None,
        debugger: "Debugger | None" = None,
    ) -> Definition:
        """Load a path or a bundled definition, with the settings that override it applied."""
        known.refuse_misspelt(self.settings)
        if isinstance(name, Definition):
            definition = name
        else:
            definition = self._compile(name, args, language, debugger)
        for flow in definition.flows:
            flow.check(known.flow_settings(self.settings))
        used = {*definition.secrets.names, *definition.settings}
        warnings = (*definition.warnings, *known.ignored_variables(self.settings, used))
        return replace(
            definition,
            warnings=tuple(dict.fromkeys(warnings)),
            expect=self._expect(definition.expect),
            encoding=known.ENCODING.read(self.settings) or definition.encoding,
        )

    def find_file(self, name: str, given_as: str) -> File:
        """Find a data file on disk, or else a bundled one. `given_as` is what named it."""
        if Path(_file_name(given_as, name)).exists() and not _is_confined():
            return name
        found = self.bundle.files.get(name)
        if not found and _is_confined():
            raise _not_bundled(name, "put it beside the definitions, and name it from there")
        return found or name

    @property
    def bundle(self) -> Bundle:
        self._guard_bundle()
        package = known.DEFINITIONS.read(self.settings)
        bundle = Bundle.of(package) if package else Bundle()
        return replace(bundle, more_suffixes=tuple(self._languages))

    @property
    def _languages(self) -> dict[str, Compiler]:
        """The user's own, by suffix."""
        given = known.LANGUAGES.read(self.settings) or {}
        return {f".{suffix.lower().lstrip('.')}": compiler for suffix, compiler in given.items()}

    def _compile(
        self,
        name: File | Source,
        args: Mapping[str, Any],
        language: str | None,
        debugger: "Debugger | None",
    ) -> Definition:
        file, member = self._find(name)
        args = {key.removeprefix(ARGUMENT_PREFIX): value for key, value in args.items()}
        if isinstance(args.get("url_file"), str):
            args["url_file"] = self.find_file(args["url_file"], "url_file")
        engines = self._engines(debugger)
        path = file.name if isinstance(file, Source) else str(file)
        compiler = language or self._languages.get(Path(path).suffix.lower())
        return load(file, args, language=compiler, member=member, engine=engines)

    def _expect(self, expect: Expect) -> Expect:
        given = {
            "min_items": known.MIN_ITEMS.read(self.settings),
            "max_errors": known.MAX_ERRORS.read(self.settings),
            "max_drop": known.MAX_DROP.read(self.settings),
            "filled": {**expect.filled, **(known.FILLED.read(self.settings) or {})},
        }
        return replace(expect, **_without_none(given))

    def _engines(self, debugger: "Debugger | None") -> list[object]:
        """Make an engine for each language that a setting extends."""
        engines = []
        for language, arguments in _ENGINE_SETTINGS.items():
            given = {name: setting.read(self.settings) for name, setting in arguments.items()}
            if language == "scrapekit":
                given["debugger"] = debugger
            given = _without_none(given)
            if not given:
                continue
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
        found = bundle.definition(name)
        if found:
            return found, member
        if _is_confined():
            raise _not_bundled(name, bundle.hint_for(name, "name a bundled definition"))
        if bundle.definitions and not Path(name).exists():
            message = "this is neither a file nor a bundled definition"
            hint = bundle.hint_for(name, "check the path")
            raise DefinitionError(Problem(Position(name), message, hint))
        return name, member

    def _guard_bundle(self) -> None:
        name = known.DEFINITIONS.name
        # Only Scrapy's settings have priorities.
        priority = getattr(self.settings, "getpriority", lambda _: None)(name)
        if _is_confined() and (priority or 0) >= _COMMAND_LINE_PRIORITY:
            raise bad_setting(f"{name} cannot be changed while {_CONFINE} is set", "leave it out")


def _without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _is_confined() -> bool:
    """Read the environment, since a caller can pass any setting. A mistyped value confines."""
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
