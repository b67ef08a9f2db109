"""Reads a Skrapr file, and places problems in it without quoting what its tasks type."""

import re
from dataclasses import replace
from typing import Any

from scrapekit_suite.core.errors import DefinitionError, Position, Problem
from scrapekit_suite.core.source import JsonPath, Source
from scrapekit_suite.languages.common.json_file import JsonFile
from scrapekit_suite.languages.common.tree import join_surrogates

_MAY_HOLD_KEYS = re.compile(r"""input["']?\s*:|HumanType|SimulateKeyboard""", re.IGNORECASE)
_LONGEST_LINE_SHOWN = 2000


class SkraprFile:
    """A definition's `data`, and the words and position of a problem at a path in it."""

    def __init__(self, source: Source) -> None:
        try:
            self._json = JsonFile(source, allow_json5=True)
        except DefinitionError as error:
            (problem,) = error.problems
            raise DefinitionError(replace(problem, position=discreet(problem.position))) from None
        if not isinstance(self._json.data, dict):
            hint = 'begin with {"startup": [{"name": "Navigate", "url": "https://example.com/"}]}'
            position = discreet(source.position())
            raise DefinitionError.at(position, "a Skrapr definition is an object", hint)
        self.data: dict[str, Any] = _with_whole_characters(self._json.data)
        # The paths of the tasks that type. Their lines are never quoted.
        self.typing_tasks: set[JsonPath] = set()

    def locate(self, path: JsonPath, message: str, *, key: bool = False) -> tuple[Position, str]:
        """Return the position of a value or of its `key`, and the message led by the path."""
        position = self._json.key_position(path) if key else self._json.position(path)
        if any(path[:length] in self.typing_tasks for length in range(len(path) + 1)):
            position = replace(position, line_text="")
        return discreet(position), f"{path_text(path)}: {message}" if path else message

    def repeated_keys(self) -> list[Problem]:
        hint = "the last one wins"
        return [
            Problem(replace(key.position, line_text=""), f"{key.text!r} is given twice", hint)
            for key in self._json.repeated_keys()
        ]


def discreet(position: Position) -> Position:
    """Hide the text of a line that may hold typed keys, which are often a password."""
    line = position.line_text
    if len(line) >= _LONGEST_LINE_SHOWN or _MAY_HOLD_KEYS.search(line):
        return replace(position, line_text="")
    return position


def path_text(path: JsonPath) -> str:
    """Write a path as messages show it.

    >>> path_text(("rules", 2, "tasks", 0))
    'rules[2].tasks[0]'
    """
    parts = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)
    return "".join(parts).removeprefix(".")


def _with_whole_characters(value: Any) -> Any:
    if isinstance(value, dict):
        return {join_surrogates(key): _with_whole_characters(value[key]) for key in value}
    if isinstance(value, list):
        return [_with_whole_characters(entry) for entry in value]
    return join_surrogates(value) if isinstance(value, str) else value
