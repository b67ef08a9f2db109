"""Finds the mistake behind a YAML syntax error.

A parser stops where it can no longer go on. After a missing colon, quote or bracket that is some
lines below the mistake, so we look at what it had left open.
"""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.parser import ParserError
from ruamel.yaml.scanner import ScannerError

_QUOTES = ("'", '"')
_QUOTED = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'""")
_QUOTED_OR_COMMENT = re.compile(rf"{_QUOTED.pattern}|(?<!\S)#.*")
_GENERAL_HINT = "check the indentation, and quote text that has any of : , { } [ ] @ * > in it"


class Mistake(NamedTuple):
    # ruamel.yaml's mark, whose `line` and `column` count from 0.
    mark: Any
    message: str
    hint: str


class _Progress(NamedTuple):
    """How far the parser came before the error."""

    last_event: Any
    open_brackets: list[Any]
    # The start of the list or mapping that the last event closed, if it closed one.
    closed_block: Any


def find_mistake(text: str, error: MarkedYAMLError) -> Mistake:
    """Say where `text` should be corrected, and how."""
    stop, token = error.problem_mark, error.context_mark
    cause = error.problem or error.context or ""
    if text[stop.index : stop.index + 1] == "\t":
        return Mistake(stop, "a tab, which YAML does not allow here", "use spaces only")
    is_inside_token = isinstance(error, ScannerError) and token is not None
    if is_inside_token and text.startswith(_QUOTES, token.index):
        if not _QUOTED.match(text, token.index):
            return _unclosed(token, "quote")
        if token.line == stop.line and text[stop.index - 1] == "\\":
            return Mistake(stop, cause, "put text with backslashes in single quotes")

    last, open_brackets, closed_block = _progress(text)
    is_scalar = isinstance(last, events.ScalarEvent)
    ran_on = is_scalar and last.start_mark.line < last.end_mark.line == stop.line
    if ran_on and last.style in _QUOTES:
        return _unclosed(last.start_mark, "quote")
    if open_brackets:
        if _lacks_closing_bracket(text[open_brackets[0].index :]):
            return _unclosed(open_brackets[-1], "bracket")
        if ran_on or (last.end_mark.line < stop.line and not isinstance(error, ScannerError)):
            mark = last.start_mark if ran_on else last.end_mark
            return Mistake(mark, "a comma is missing", "add one at the end of this line")
    elif is_inside_token and (token.line < stop.line or stop.index == len(text)):
        return _no_colon(token)
    elif is_scalar and not last.style and _lacks_key(text, last):
        return _no_colon(last.start_mark)
    elif ran_on and not last.style:
        line = last.start_mark.line + 1
        hint = f"line it up with line {line}, or move that line's value under its key"
        return Mistake(stop, "this key is indented under a key that already has a value", hint)
    elif isinstance(error, ParserError) and not text[stop.index - stop.column : stop.index].strip():
        if closed_block is not None and _stands_alone(text, closed_block, stop):
            stop = closed_block
        hint = "start the keys of one mapping, or the dashes of one list, in the same column"
        return Mistake(stop, "this line is not indented like its neighbours", hint)
    return Mistake(stop, cause, _GENERAL_HINT)


def _progress(text: str) -> _Progress:
    last = closed = None
    open_collections = []
    with suppress(YAMLError):
        for last in YAML(typ="safe", pure=True).parse(text):
            if isinstance(last, events.CollectionStartEvent):
                open_collections.append(last.start_mark)
            closed = open_collections.pop() if isinstance(last, events.CollectionEndEvent) else None
    brackets = [mark for mark in open_collections if text.startswith(("[", "{"), mark.index)]
    return _Progress(last, brackets, closed)


def _lacks_key(text: str, scalar: Any) -> bool:
    """Whether only indentation and dashes stand before a scalar, and no colon after it."""
    start = scalar.start_mark
    line = text[start.index - start.column :].partition("\n")[0]
    return not line[: start.column].strip(" -") and not re.search(r":(?: |$)", line)


def _stands_alone(text: str, block: Any, stop: Any) -> bool:
    """Whether a block is one line, deeper than the line at `stop` and the next that is as deep."""
    inside = _indents(text[block.index - block.column : stop.index])
    below = _indents(text[stop.index - stop.column :])[1:]
    next_indent = next((indent for indent in below if indent <= block.column), None)
    return len(inside) == 1 and block.column > stop.column == next_indent


def _indents(text: str) -> list[int]:
    return [len(indent) for indent in re.findall(r"^ *+(?=[^\s#])", text, re.MULTILINE)]


def _lacks_closing_bracket(text: str) -> bool:
    bare = _QUOTED_OR_COMMENT.sub("", text)
    return bare.count("[") > bare.count("]") or bare.count("{") > bare.count("}")


def _unclosed(mark: Any, what: str) -> Mistake:
    hint = f"close the {what} that opens here; a # after a space hides the rest of an unquoted line"
    if what == "quote":
        hint = "close the quote that opens here"
    return Mistake(mark, f"a {what} is not closed", hint)


def _no_colon(mark: Any) -> Mistake:
    return Mistake(mark, "this line has no key", "write 'key: value', with a space after the colon")
