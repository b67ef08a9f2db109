"""JSON in pages: whole, inside a script, and as JSON-LD."""

import json
import re
from collections.abc import Iterator
from math import isfinite
from typing import Any

# Each false start costs a pass over the text.
_MAX_FALSE_STARTS = 1000
_OBJECT_START = re.compile(r'\{\s*"[^"\n]{0,200}"\s*:')
_STRING_OR_BRACE = re.compile(
    r"""  "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | [{}]  """, re.VERBOSE
)
_WRAPPING = r"(?:\s|<!--|-->|<!\[CDATA\[|\]\]>|/\*|\*/|//|;)*+"
_OPENING, _CLOSING = re.compile(_WRAPPING), re.compile(_WRAPPING + r"\Z")


def _float(text: str) -> float | None:
    """No JSON output could hold NaN or infinity."""
    return number if isfinite(number := float(text)) else None


# Sites leave line breaks in their strings, which `strict` would refuse.
_DECODER = json.JSONDecoder(strict=False, parse_constant=_float, parse_float=_float)


def parse_json(text: str) -> Any:
    """Raises ValueError."""
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def json_within(text: str) -> Any:
    """The text as JSON, or else the first complete object in it, or else None."""
    try:
        return parse_json(text)
    except ValueError:
        position = 0
    for _ in range(_MAX_FALSE_STARTS):
        if not (start := _OBJECT_START.search(text, position)):
            break
        try:
            return _DECODER.raw_decode(text, start.start())[0]
        except json.JSONDecodeError:
            # What is inside a broken object is only a part of it, and would mislead.
            position = _end_of_object(text, start.start())
        except (ValueError, RecursionError):
            break
    return None


def _end_of_object(text: str, start: int) -> int:
    depth = 0
    for token in _STRING_OR_BRACE.finditer(text, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if not depth:
            return token.end()
    return len(text)


def jsonld_objects(block: str) -> Iterator[dict[str, Any]]:
    """Top-level objects, and the members of top-level arrays and of `@graph`. Raises ValueError."""
    opening = _OPENING.match(block)
    assert opening
    try:
        data, end = _DECODER.raw_decode(block, opening.end())
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if not _CLOSING.match(block, end):
        raise ValueError("text after the JSON")
    for member in _objects(data):
        yield member
        yield from _objects(member.get("@graph"))


def has_type(member: dict[str, Any], wanted: str) -> bool:
    types = member.get("@type")
    names = [
        name for name in (types if isinstance(types, list) else [types]) if isinstance(name, str)
    ]
    return any(
        wanted in (name, re.sub(r"^(https?://schema\.org/|schema:)", "", name)) for name in names
    )


def _objects(data: Any) -> list[dict[str, Any]]:
    return [
        member
        for member in (data if isinstance(data, list) else [data])
        if isinstance(member, dict)
    ]
