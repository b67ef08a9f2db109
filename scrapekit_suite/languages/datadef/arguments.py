"""The arguments of a run: variables, which may hold ranges, and entries for filters."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from scrapekit_suite.core.errors import DefinitionError, Position, Problem, suggest
from scrapekit_suite.core.ranges import expand
from scrapekit_suite.languages.datadef.filters import EVERYTHING
from scrapekit_suite.languages.datadef.request import RequestPart, Variables, whole_number
from scrapekit_suite.languages.datadef.scalars import to_float, to_int

_FILTERS = "value-filters"
_POSITION = Position("<arguments>")


class Arguments:
    """Sorts what `-a` passes into variables and filter entries."""

    def __init__(self, args: Mapping[str, Any]) -> None:
        self.filters: dict[str, Collection[Any]] = {}
        self._variables: dict[str, Any] = {}
        for name, value in args.items():
            if name.startswith(f"{_FILTERS}."):
                self.filters[name.partition(".")[2]] = _entries(value)
            elif name != _FILTERS:
                self._variables[name] = value
            elif isinstance(value, Mapping):
                self.filters |= {key: _entries(entries) for key, entries in value.items()}
            else:
                _refuse(f"{_FILTERS} needs a filter's name", f"write {_FILTERS}.NAME=A,B")

    def names_read_by(self, parts: Sequence[RequestPart]) -> list[str]:
        read = [part.variables for part in parts]
        return [
            name
            for name in self._variables
            if any(names is None or name in names for names in read)
        ]

    def values_of(self, name: str) -> Iterator[Any]:
        value = self._variables.get(name)
        try:
            return expand(value) if isinstance(value, str) else iter([value])
        except ValueError as error:
            _refuse(f"{name}: {error}", f"write it as {name}={{0..6}}")

    def combinations(self, names: Sequence[str]) -> Iterator[Variables]:
        """Yield each combination of these variables' values, the last changing fastest."""
        if not names:
            yield {}
            return
        for earlier in self.combinations(names[:-1]):
            for value in self.values_of(names[-1]):
                yield {**earlier, names[-1]: value}

    def warnings(self, parts: Sequence[RequestPart], filters: Collection[str]) -> Iterator[Problem]:
        """Warn of arguments with no effect: a misspelt `offset` would just give today's page."""
        known = {name for part in parts for name in part.variables or ()}
        numbers = {name for part in parts if part.function for name in part.variables or ()}
        read = self.names_read_by(parts)
        for name in self._variables:
            if name not in read:
                hint = suggest(name, known, "leave it out")
                yield Problem(_POSITION, f"the request does not use the variable {name!r}", hint)
            elif name in numbers and whole_number(next(self.values_of(name))) is None:
                message = f"the variable {name!r} is no whole number, so it is ignored"
                yield Problem(_POSITION, message, f"write it as {name}=3")
        for name in self.filters:
            if name not in filters:
                hint = suggest(name, filters, "leave it out")
                yield Problem(_POSITION, f"no 'member-off' uses the filter {name!r}", hint)


def _entries(value: Any) -> Collection[Any]:
    """Read a filter's entries. Text is split at commas, and 8 stands for both 8 and "8"."""
    if not isinstance(value, str):
        return list(value) if isinstance(value, Collection) else [value]
    if value.strip() == EVERYTHING:
        return EVERYTHING
    entries: list[Any] = []
    for word in filter(None, map(str.strip, value.split(","))):
        entries.append(word)
        with suppress(ValueError):
            entries.append(to_int(word) if word.lstrip("-").isdecimal() else to_float(word))
    return entries


def _refuse(message: str, hint: str) -> NoReturn:
    raise DefinitionError.at(_POSITION, message, hint) from None
