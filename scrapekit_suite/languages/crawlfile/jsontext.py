"""JSON as servers send it: plain, wrapped for a script, or as a value on each line."""

import re
from contextlib import suppress
from typing import Any

from scrapekit_suite.languages.crawlfile.literals import DECODER, STRING, read_literal, string_value

# What servers put first, so that no other site can run the response as a script.
_GUARD = r"\)\]\}'?,?|while\s*\((?:1|true)\);|for\s*\(;;\);|\{\}\s*&&|throw [^;\n]{1,80};|/\*.*?\*/"
_NAME = r"""[\w$][\w$.]*+(?:\[[\w'"]+\])?"""
_CALL = rf"(?:typeof {_NAME} ?===? ?.function. ?&& ?|{_NAME} ?&& ?)?(?:{_NAME})?\s*\("
_ASSIGNMENT = rf"(?:(?:var|let|const)\s+)?{_NAME}\s*="
_OPENING = re.compile(
    rf"(?:[\s\ufeff\x1e]|{_GUARD})*+(?:try\s*\{{\s*)?"
    rf"(?P<wrapper>{_CALL}|{_ASSIGNMENT})?\s*(?=[\[{{]|(?<=\()['\"][\[{{])",
    re.DOTALL,
)
# Further arguments, such as a status, and the end of a `try`.
_CLOSING = re.compile(r"(?:\s*,[^(){}\[\]]*+\))?[\s);]*+(?:\}\s*catch\s*\(\w+\)\s*\{\s*\};?\s*)?\Z")
_STRING = re.compile(STRING, re.VERBOSE)
_SPACE = re.compile(r"[\s\x1e]*+")
_OPENS_WITH_KEY = re.compile(r'[\[\s]*+\{\s*"[^"\n]{0,200}"\s*:')


class BrokenJsonError(ValueError):
    """The text begins as JSON, but does not go on so."""


def parse_json(text: str) -> Any:
    """Raises ValueError."""
    try:
        return DECODER.decode(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def parse_response(text: str, *, as_lines: bool = False) -> Any:
    """The value of a whole response; several values make a list. Raises ValueError.

    >>> parse_response('show({"a": 1});'), parse_response('{"a": 1}\\n{"a": 2}')
    ({'a': 1}, [{'a': 1}, {'a': 2}])
    """
    opening = _OPENING.match(text)
    if opening is None:
        return [] if as_lines and not text.strip() else parse_json(text)
    values = []
    position = opening.end()
    try:
        while True:
            value, end = _value_at(text, position)
            values.append(value)
            if _CLOSING.match(text, end):
                return values if as_lines or len(values) > 1 else value
            position = _SPACE.match(text, end).end()  # type: ignore[union-attr]
            is_apart = isinstance(value, dict) or "\n" in text[end:position]
            if opening["wrapper"] or not is_apart or not text.startswith(("{", "["), position):
                raise ValueError("text after the JSON")
    except ValueError as error:
        # After a call or an assignment, a script may well go on.
        if _OPENS_WITH_KEY.match(text, opening.end()) and not (opening["wrapper"] and values):
            raise BrokenJsonError(str(error)) from None
        raise


def unpacked(value: Any) -> Any:
    """The object or array that a string holds as JSON. Any other value stays as it is."""
    if isinstance(value, str) and value[:20].lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return parse_json(value)
    return value


def unpacked_throughout(value: Any) -> Any:
    value = unpacked(value)
    if isinstance(value, dict):
        return {name: unpacked_throughout(member) for name, member in value.items()}
    return list(map(unpacked_throughout, value)) if isinstance(value, list) else value


def _value_at(text: str, start: int) -> tuple[Any, int]:
    if string := _STRING.match(text, start):
        return parse_json(string_value(string[0])), string.end()
    try:
        return DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        if start > 1000:  # each such error costs a pass over the lines before it
            raise ValueError("a line that is not JSON") from None
        return read_literal(text, start, allow_code=False)
