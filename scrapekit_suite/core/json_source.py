"""Where the values of a JSON or JSON5 file stand, for messages about them."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from scrapekit_suite.core.errors import Position
from scrapekit_suite.core.source import Source

# Member names and array positions from the top, such as ("rules", 2, "tasks").
JsonPath = tuple[str | int, ...]

_TOKEN = re.compile(
    r"""//[^\n]*+ | /\*.*?(?:\*/|\Z)
    | (?P<mark>[{}\[\],:])
    | (?P<quote>["']) (?P<quoted>(?:[^"'\\]++|\\.?|(?!(?P=quote)).)*) (?P=quote)?
    | (?P<bare>[^\s\ufeff{}\[\],:"'/]++)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0", "\n": ""}


@dataclass(slots=True)
class _Place:
    """Offsets of a value and of its key. A value with no key is its own."""

    value: int
    key: int
    is_object: bool = False
    members: dict[str | int, "_Place"] = field(default_factory=dict)


class JsonSource:
    """Scans the text on the first question, so that a correct file never pays for it.

    It judges no syntax: parse the file first. As in a parser, the last of equal keys counts.

    >>> places = JsonSource(Source.of("{rules: [1, /* two */ {'a': 2}]}"))
    >>> print(places.position(("rules", 1, "a")), places.key_position(("rules", 1, "a")))
    <text>:1:29 <text>:1:24
    """

    def __init__(self, source: Source) -> None:
        self.source = source

    def position(self, path: Sequence[str | int]) -> Position:
        """Where a value starts. For a path that leads nowhere, the last value on its way."""
        return self._at(self._find(path).value)

    def key_position(self, path: Sequence[str | int]) -> Position:
        """Where a member's name starts, or an array's entry."""
        return self._at(self._find(path).key)

    def repeated_keys(self) -> list[tuple[str, Position]]:
        """Each key that its object has had before, in the order of the file."""
        return [(key, self._at(offset)) for key, offset in self._scan[1]]

    def _find(self, path: Sequence[str | int]) -> _Place:
        place = self._scan[0]
        for key in path:
            if key not in place.members:
                break
            place = place.members[key]
        return place

    def _at(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return self.source.position(line, offset - self._line_starts[line - 1] + 1)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.source.lines[:-1])]

    @cached_property
    def _scan(self) -> tuple[_Place, list[tuple[str, int]]]:
        outside = _Place(0, 0)
        stack = [outside]
        repeated = []
        key: re.Match[str] | None = None
        for token in _TOKEN.finditer(self.source.text):
            mark, parent, offset = token["mark"], stack[-1], token.start()
            if token.lastgroup is None or mark in (",", ":"):
                continue
            if mark in ("}", "]"):
                key = None
                if parent is not outside:
                    stack.pop()
            elif parent.is_object and not key and not mark:
                key = token
            else:
                place = _Place(offset, key.start() if key else offset, mark == "{")
                name = _name(key) if key else len(parent.members)
                if name in parent.members:
                    repeated.append((str(name), place.key))
                parent.members[name], key = place, None
                if mark:
                    stack.append(place)
        return outside.members.get(0, outside), repeated


def _name(key: re.Match[str]) -> str:
    text = key["bare"] or key["quoted"]
    if "\\" not in text:
        return text
    # The round trip joins the two halves of a surrogate pair.
    halves = _ESCAPE.sub(_unescape, text).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "surrogatepass")


def _unescape(escape: re.Match[str]) -> str:
    digits = escape[1] or escape[2]
    return chr(int(digits, 16)) if digits else _ESCAPED.get(escape[3], escape[3])
