"""Reading a definition's objects, and what is found wrong on the way.

There is no separate grammar. Each stage asks for the keywords it acts on, by type, and whatever
no stage has asked for is reported as unused or unknown.
"""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from scrapekit_suite.core.errors import Position, suggest
from scrapekit_suite.core.source import JsonPath
from scrapekit_suite.languages.common.json_file import JsonFile
from scrapekit_suite.languages.common.problems import Problems
from scrapekit_suite.languages.datadef.patterns import Pattern
from scrapekit_suite.languages.datadef.status import DataTreeWarning, Flag

NUMBER = (int, float)
_KINDS: dict[type, str] = {
    str: "text",
    int: "a whole number",
    float: "a fraction",
    bool: "true or false",
    list: "a list",
    dict: "an object",
    type(None): "null",
}


@dataclass(eq=False)
class Compilation:
    """The file that is being compiled, and what has been found wrong with it."""

    file: JsonFile
    problems: Problems = field(default_factory=Problems)
    flags: Flag = Flag.NONE


@dataclass(frozen=True)
class KeywordNote:
    """Something that may happen on a page. It is worded once, and counted for each page."""

    # None for what is no error, such as a row that a filter drops.
    category: type[DataTreeWarning] | None
    message: str
    place: "KeywordPlace"

    @cached_property
    def position(self) -> Position:
        return self.place.position

    def __str__(self) -> str:
        return f"{self.position}: {self.message}"


@dataclass(frozen=True, slots=True)
class KeywordPlace:
    """A value in the definition's file."""

    compilation: Compilation
    path: JsonPath = ()

    def __truediv__(self, key: str | int) -> "KeywordPlace":
        return KeywordPlace(self.compilation, (*self.path, key))

    @property
    def position(self) -> Position:
        return self.compilation.file.key_position(self.path)

    def error(self, message: str, hint: str) -> None:
        self.compilation.problems.add(self.position, message, hint)

    def warn(self, message: str, hint: str, flag: Flag = Flag.NONE) -> None:
        self.compilation.problems.warn(self.position, message, hint)
        self.compilation.flags |= flag

    def note(self, category: type[DataTreeWarning] | None, message: str) -> KeywordNote:
        return KeywordNote(category, message, self)

    def pattern(
        self, source: Any, flags: re.RegexFlag = re.NOFLAG, flag: Flag = Flag.NONE
    ) -> Pattern | None:
        try:
            if isinstance(source, str):
                return Pattern(source, flags)
            reason = "it is not text"
        except ValueError as error:
            reason = str(error)
        hint = "in JSON, write each backslash twice"
        self.warn(f"this regular expression cannot be used: {reason}", hint, flag)
        return None

    def replacer(
        self, source: Any, template: Any, flags: re.RegexFlag = re.NOFLAG, flag: Flag = Flag.NONE
    ) -> Callable[[str], str] | None:
        pattern = self.pattern(source, flags, flag)
        if pattern is None:
            return None
        try:
            if isinstance(template, str):
                return pattern.replacer(template)
            reason = "it is not text"
        except ValueError as error:
            reason = str(error)
        hint = r'name a group as "\\1" or "\\g<1>"'
        self.warn(f"the replacement cannot be used: {reason}", hint, flag)
        return None


class Keywords:
    """One object of the definition. It remembers which of its keywords were asked for."""

    def __init__(self, data: dict[str, Any], place: KeywordPlace) -> None:
        self.data = data
        self.place = place
        self._used: set[str] = set()

    def __truediv__(self, name: str) -> KeywordPlace:
        return self.place / name

    def has(self, name: str) -> bool:
        self._used.add(name)
        return name in self.data

    def first(self, *names: str) -> str | None:
        """The first of some alternatives that is present. The others stay unused."""
        return next((name for name in names if self.has(name)), None)

    def raw(self, name: str) -> Any:
        return self.data[name] if self.has(name) else None

    def get(self, name: str, kinds: type | tuple[type, ...], default: Any = None) -> Any:
        """Return a keyword's value. One of another type gets a warning, and counts as absent."""
        value = self.raw(name)
        kinds = kinds if isinstance(kinds, tuple) else (kinds,)
        if type(value) in kinds:
            return value
        if name in self.data:
            wanted = " or ".join(_KINDS[kind] for kind in kinds)
            message = f"{name!r} is ignored, because it is {_KINDS[type(value)]}"
            (self / name).warn(message, f"make it {wanted}")
        return default

    def choice(self, name: str, allowed: Collection[str]) -> str | None:
        value: str | None = self.get(name, str)
        if value is None or value in allowed:
            return value
        hint = suggest(value, allowed, f"choose from {', '.join(allowed)}")
        (self / name).warn(f"{name!r} is ignored, because it cannot be {value!r} here", hint)
        return None

    def names(self, name: str, length: int | None = None) -> Sequence[Any]:
        entries: list[Any] = self.get(name, list, [])
        if entries and length not in (None, len(entries)):
            (self / name).warn(f"{name!r} has {len(entries)} entries", f"it needs {length}")
        for index, entry in enumerate(entries):
            # The first month is a dummy.
            if not isinstance(entry, str) and (name, index) != ("month-names", 0):
                (self / name / index).warn(f"this entry of {name!r} is no name", "put it in quotes")
        return entries

    def offsets(self, name: str) -> dict[str, int]:
        """An object of names, each with a number of days."""
        days = self.within(name)
        found = {day: days.get(day, int) for day in days.data if not is_comment(day)}
        return {day: offset for day, offset in found.items() if offset is not None}

    def within(self, name: str) -> "Keywords":
        return Keywords(self.get(name, dict, {}), self / name)

    def entries(self, name: str) -> list[tuple[Any, KeywordPlace]]:
        entries = enumerate(self.get(name, list, ()))
        return [(entry, self / name / index) for index, entry in entries]

    def accept(self, *names: str) -> None:
        """Let these keywords pass without a warning, though no stage reads them."""
        self._used.update(names)

    def finish(self, known: Collection[str]) -> None:
        """Warn of each keyword that no stage has asked for."""
        for name in self.data:
            if name in self._used or is_comment(name):
                continue
            if name in known:
                hint = "it belongs to another dialect, type or step, or another keyword hides it"
                (self / name).warn(f"{name!r} has no effect here", hint)
            else:
                hint = suggest(name, known, f"remove it, or make it a comment: '--{name}--'")
                (self / name).warn(f"unknown keyword {name!r}", hint)


def is_comment(name: str) -> bool:
    return name.startswith("--")
