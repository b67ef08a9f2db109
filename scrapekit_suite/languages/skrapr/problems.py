"""Faults are gathered by their path in the file, so that one load reports them all."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from scrapekit_suite.core.errors import Position, Problem
from scrapekit_suite.core.json_source import JsonPath, JsonSource
from scrapekit_suite.core.source import Source

_MAY_HOLD_KEYS = re.compile(r"""input["']?\s*:|HumanType|SimulateKeyboard""", re.IGNORECASE)


class Finding(NamedTuple):
    path: JsonPath
    message: str
    hint: str
    at_key: bool = False


class Findings:
    def __init__(self, source: Source) -> None:
        self.errors: list[Finding] = []
        self.warnings: list[Finding] = []
        # Tasks that type. Their lines are never quoted.
        self.secret: set[JsonPath] = set()
        self._places = JsonSource(source)

    def placed(self, findings: Iterable[Finding]) -> tuple[Problem, ...]:
        """In the order of the file."""
        problems = dict.fromkeys(map(self._problem, findings))
        return tuple(sorted(problems, key=lambda p: (p.position.line, p.position.column)))

    def repeated_keys(self) -> list[Problem]:
        return [
            Problem(replace(position, line_text=""), f"{key!r} is given twice", "the last one wins")
            for key, position in self._places.repeated_keys()
        ]

    def _problem(self, finding: Finding) -> Problem:
        path, message, hint, at_key = finding
        position = (self._places.key_position if at_key else self._places.position)(path)
        if any(path[:length] in self.secret for length in range(len(path) + 1)):
            position = replace(position, line_text="")
        return Problem(
            discreet(position), f"{place_of(path)}: {message}" if path else message, hint
        )


def discreet(position: Position) -> Position:
    """Typed text is often a password, so a line that may hold some is not shown."""
    shown = len(position.line_text) < 2000 and not _MAY_HOLD_KEYS.search(position.line_text)
    return position if shown else replace(position, line_text="")


def place_of(path: JsonPath) -> str:
    """
    >>> place_of(("rules", 2, "tasks", 0))
    'rules[2].tasks[0]'
    """
    parts = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)
    return "".join(parts).removeprefix(".")
