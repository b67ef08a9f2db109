"""Reads a JSON or JSON5 file, and says where each of its values stands."""

import json
import re
from functools import cached_property
from typing import Any

from scrapekit_suite.core.errors import DefinitionError, Position
from scrapekit_suite.core.source import JsonPath, Source
from scrapekit_suite.languages.common import tree
from scrapekit_suite.languages.common.json_tree import json_tree
from scrapekit_suite.languages.common.nesting import nesting_of
from scrapekit_suite.languages.common.spaces import plain_spaces

MAX_NESTING = 100
# The JSON5 parser needs far more stack than the strict one, and far more time.
MAX_JSON5_NESTING = 30
MAX_JSON5_CHARACTERS = 256 * 2**10

_HINT = "look for a missing or extra comma, quote or bracket about here"
_CLOSING_BRACKET = re.compile(r"\s*[}\]]")


class JsonFile:
    """A file's `data`, as dicts and lists. Bad syntax raises `DefinitionError`.

    The positioned tree is built on the first question, so that a correct file never pays for it.

    >>> file = JsonFile(Source.of("{rules: [1, /* two */ {'a': 2}]}"), allow_json5=True)
    >>> print(file.position(("rules", 1, "a")), file.key_position(("rules", 1, "a")))
    <text>:1:29 <text>:1:24
    """

    def __init__(self, source: Source, *, allow_json5: bool = False) -> None:
        self.source = source
        self._allow_json5 = allow_json5
        self._has_repeated_keys = False
        try:
            self.data = self._parse()
        except RecursionError:
            raise self._too_deep() from None

    def position(self, path: JsonPath) -> Position:
        """Where a value starts. For a path that leads nowhere, the last value on its way."""
        _, value = tree.find(self.root, path)
        return value.position

    def key_position(self, path: JsonPath) -> Position:
        """Where a member's name starts, or an array's entry."""
        key, _ = tree.find(self.root, path)
        return key.position

    def repeated_keys(self) -> list[tree.Scalar]:
        """Each key that its object has had before. In `data`, the last one counts."""
        return list(tree.repeated_keys(self.root)) if self._has_repeated_keys else []

    @cached_property
    def root(self) -> tree.Node:
        return json_tree(self.source)

    def _parse(self) -> Any:
        try:
            data = json.loads(plain_spaces(self.source.text), object_pairs_hook=self._as_object)
        except json.JSONDecodeError as error:
            self._check_nesting(self.source.text[: error.pos], MAX_NESTING)
            if self._allow_json5:
                return self._parse_json5(error.pos)
            raise _syntax_error(self.source, error.pos) from None
        except ValueError:
            message = "this JSON holds too long a number"
            raise DefinitionError.at(self.source.position(), message, "put it in quotes") from None
        self._check_nesting(self.source.text, MAX_NESTING)
        return data

    def _parse_json5(self, first_not_strict: int) -> Any:
        source = self.source
        if len(source.text) > MAX_JSON5_CHARACTERS:
            message = f"a file of more than {MAX_JSON5_CHARACTERS:,} characters must be strict JSON"
            hint = "remove comments and trailing commas, and quote keys"
            raise DefinitionError.at(source.position_at(first_not_strict), message, hint)
        import json5

        data, error, offset = json5.parse(source.text, object_pairs_hook=self._as_object)
        if error:
            raise _unexpected(source, offset or 0)
        self._check_nesting(json.dumps(data), MAX_JSON5_NESTING)
        return data

    def _as_object(self, pairs: Any) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            self._has_repeated_keys = True
        return members

    def _check_nesting(self, strict_json: str, limit: int) -> None:
        if nesting_of(strict_json) > limit:
            raise self._too_deep()

    def _too_deep(self) -> DefinitionError:
        limit = f"{MAX_NESTING} levels"
        if self._allow_json5:
            limit = f"{MAX_JSON5_NESTING} levels, or {MAX_NESTING} in strict JSON"
        message = f"this file is nested too deeply: the limit is {limit}"
        return DefinitionError.at(self.source.position(), message, "simplify it")


def _syntax_error(source: Source, offset: int) -> DefinitionError:
    """Describe the text where strict parsing stopped.

    The parser's own message is not used: its words, and whether it points at a trailing comma or
    past it, depend on the version of Python.
    """
    before, rest = source.text[:offset].rstrip(), source.text[offset:]
    if before.endswith(",") and _CLOSING_BRACKET.match(rest):
        offset, message, hint = len(before) - 1, "a comma before a closing bracket", "remove it"
    elif rest.startswith(",") and _CLOSING_BRACKET.match(rest, 1):
        message, hint = "a comma before a closing bracket", "remove it"
    elif rest.startswith(("//", "/*", "#")):
        message, hint = "a comment", "remove it: JSON has no comments"
    elif rest.startswith(("'", "\u201c", "\u201d", "\u201e", "\u2018")):
        message, hint = "the wrong kind of quote", 'write plain double quotes: "'
    elif rest.startswith("\\"):
        message, hint = "an unknown escape", "write each backslash twice"
    elif "\n" in source.text[len(before) : offset] and _lacks_comma(before, rest):
        offset, message, hint = len(before), "a comma is missing", "add one at the end of this line"
    else:
        return _unexpected(source, offset)
    return DefinitionError.at(source.position_at(offset), f"not valid JSON: {message}", hint)


def _lacks_comma(before: str, rest: str) -> bool:
    return bool(before) and before[-1] not in ",:[{" and rest.startswith(('"', "{", "["))


def _unexpected(source: Source, offset: int) -> DefinitionError:
    match source.text[offset : offset + 1]:
        case "":
            message, hint = "the file ends too early", _HINT
        case "\n":
            message = "the line ends too early"
            hint = r"close the string, or write a line break in it as \n"
        case _:
            message, hint = "unexpected character", _HINT
    return DefinitionError.at(source.position_at(offset), f"not valid JSON: {message}", hint)
