"""Finds the data in a script, or in any other text: its outermost objects and arrays."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from html import unescape
from typing import Any
from urllib.parse import unquote

from scrapekit_suite.languages.crawlfile.literals import (
    COMMENT,
    DECODER,
    REGEX,
    STRING,
    read_literal,
    string_value,
)

# Each false start costs a pass over the text.
MAX_FALSE_STARTS = 1000

_FLAGS = re.VERBOSE | re.DOTALL
# An apostrophe within a word opens no string, and a backslash takes the character after it.
_TOKEN = re.compile(
    rf"""(?P<bracket> [{{}}\[\]] ) | (?P<string> {STRING} )
    | {COMMENT} | [=(,:!&|?]\s*+{REGEX} | \\. | \b(?!return'|case')\w++'\w""",
    _FLAGS,
)
_OPENS_LIKE_JSON = re.compile(r'[\[\s]*+\{\s*"[^"\n]{0,200}"\s*:')
_OPENS_WITH_KEY = re.compile(rf"\{{ (?:\s|{COMMENT})*+ (?:{STRING}|[\w$]+) \s*:", _FLAGS)
_BEFORE_VALUE = re.compile(r"(?:[=(,:\[?|&]|\breturn|\bdefault)\Z")
_BEFORE_INDEX = re.compile(r"""(?<!\breturn)(?<=[\w$)\]'"])\Z""")
# A string holds JSON as a whole, or after an id on each line, as in Next.js pages.
_JSON_LINE = re.compile(r"^(?:\w+:)?\s*+(?=[\[{])", re.MULTILINE)
_HOLDS_JSON = re.compile(r'\{\s*(?:\\|"|&quot;)|%7B%22', re.IGNORECASE)


@dataclass
class ScriptData:
    # In the text's order.
    values: list[Any] = field(default_factory=list)
    # Those of them that were written as JSON and hold an object. Pages keep their data so.
    json_values: list[Any] = field(default_factory=list)
    has_broken_json: bool = False

    def best_first(self) -> list[Any]:
        known = set(map(id, self.json_values))
        others = [value for value in self.values if value and id(value) not in known]
        return self.json_values + sorted(others, key=lambda value: not _holds_object(value))


def script_data(text: str) -> ScriptData:
    """What is inside a broken object is only a part of it, and is left out with it."""
    data = ScriptData()
    position = false_starts = 0
    while false_starts < MAX_FALSE_STARTS and (token := _TOKEN.search(text, position)):
        start, position = token.span()
        if token["string"]:
            _add_string(data, token[0])
        elif _opens_literal(text, start):
            is_json = _OPENS_LIKE_JSON.match(text, start) is not None
            try:
                value, position = _literal(text, start, is_json)
            except ValueError:
                false_starts += 1
                data.has_broken_json |= is_json
                position = _end_of_brackets(text, start)
                continue
            data.values.append(value)
            if is_json:
                data.json_values.append(value)
            elif isinstance(value, list) and not _holds_object(value):
                for element in value:
                    if isinstance(element, str):
                        _add_json_in(data, element)
    return data


def _opens_literal(text: str, start: int) -> bool:
    """As against a block of code, an index, or any other token."""
    before = text[max(0, start - 40) : start]
    if text[start] == "[":
        return not _BEFORE_INDEX.search(before) or bool(_OPENS_LIKE_JSON.match(text, start))
    return text[start] == "{" and bool(
        _OPENS_WITH_KEY.match(text, start) or _BEFORE_VALUE.search(before.rstrip())
    )


def _literal(text: str, start: int, is_json: bool) -> tuple[Any, int]:
    if is_json:
        # The JSON decoder is far faster, but its errors count the lines of all text before them.
        with suppress(ValueError, RecursionError):
            if start < 100_000:
                return DECODER.raw_decode(text, start)
            value, length = DECODER.raw_decode(text[start : _end_of_brackets(text, start)])
            return value, start + length
    return read_literal(text, start)


def _end_of_brackets(text: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token["bracket"]:
            depth += 1 if token[0] in "{[" else -1
            if not depth:
                return token.end()
    return len(text)


def _add_string(data: ScriptData, written: str) -> None:
    if _HOLDS_JSON.search(written):
        _add_json_in(data, string_value(written))


def _add_json_in(data: ScriptData, text: str) -> None:
    if text[:3].upper() in ("%7B", "%5B"):
        text = unquote(text)
    elif text.lstrip("[").startswith("{&quot;"):
        text = unescape(text)
    position = 0
    while line := _JSON_LINE.search(text, position):
        try:
            value, position = DECODER.raw_decode(text, line.end())
        except (ValueError, RecursionError):
            data.has_broken_json |= _OPENS_LIKE_JSON.match(text, line.end()) is not None
            return
        data.values.append(value)
        if _holds_object(value):
            data.json_values.append(value)


def _holds_object(value: Any) -> bool:
    elements = value if isinstance(value, list) else [value]
    return any(isinstance(element, dict | list) for element in elements)
