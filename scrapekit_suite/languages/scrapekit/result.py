"""Make sure that a value can be written out.

Containers are shared, so a few rules can build a value that contains itself, or one that doubles
in size at each level. Either would crash or hang whatever exports it.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from scrapekit_suite.languages.scrapekit.variables import Variables

# Below what JSON writers accept; orjson stops at 255.
MAX_NESTING = 200
BASE_SIZE = 50_000_000
SIZE_PER_CHARACTER = 100
# A value counts as this many characters, on top of its text.
VALUE_SIZE = 10

_TOO_DEEP = f"is nested more than {MAX_NESTING} levels deep"


class UnwritableError(Exception):
    """A value cannot be written out. The message is a sentence that lacks only its subject."""


class Gauge:
    """Adds up the size that values have when written out. A shared one is walked only once."""

    def __init__(self, variables: Variables, page_length: int) -> None:
        self._variables = variables
        self._room = BASE_SIZE + SIZE_PER_CHARACTER * page_length
        # By id: size, height, and the value, which keeps the id taken. None while being walked.
        self._known: dict[int, tuple[int, int, object] | None] = {}

    def add(self, value: object) -> None:
        """Count a value, or raise `UnwritableError` if it does not fit after the earlier ones."""
        try:
            self._room -= len(value) if isinstance(value, str) else self._measure(value, 1)[0]
        except RecursionError:
            raise UnwritableError("is nested too deeply for Python's recursion limit") from None
        if self._room < 0:
            raise UnwritableError("repeats so much that the result is too large to write out")

    def _measure(self, value: Any, level: int) -> tuple[int, int, object]:
        """Return a value's size, its height, and the value itself."""
        identity = id(value)
        if identity in self._known:
            measured = self._known[identity]
            if measured is None:
                raise UnwritableError("holds a value that contains itself")
            if level + measured[1] - 1 > MAX_NESTING:
                raise UnwritableError(_TOO_DEEP)
            return measured
        if level > MAX_NESTING:
            raise UnwritableError(_TOO_DEEP)
        self._known[identity] = None
        size = height = 0
        for part in value if type(value) is list else self._parts(value):
            if type(part) is str:
                size += len(part) + VALUE_SIZE
            else:
                part_size, part_height, _ = self._measure(part, level + 1)
                size += part_size + VALUE_SIZE
                if part_height > height:
                    height = part_height
        measured = self._known[identity] = (size, height + 1, value)
        return measured

    def _parts(self, value: Any) -> Iterable[object]:
        if type(value) is not dict:
            if isinstance(value, list | tuple):
                return value
            if not isinstance(value, Mapping):
                # Other attributes are the host's own business, and may lead anywhere.
                value = self._variables.saved_fields(value)
        return (*value, *value.values())


def as_json(value: object, variables: Variables) -> str:
    """A value that a `Gauge` has passed, for a person to read. Objects show their saved fields."""

    def stand_in(other: object) -> object:
        if isinstance(other, Mapping):
            return dict(other)
        return variables.saved_fields(other) or repr(other)

    return json.dumps(value, ensure_ascii=False, skipkeys=True, default=stand_in)
