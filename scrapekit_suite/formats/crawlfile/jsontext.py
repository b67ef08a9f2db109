"""JSON in pages: whole, inside a script, and as JSON-LD."""

import json
import re
from collections.abc import Iterator
from math import isfinite
from typing import Any

# Each false start costs a pass over the text.
_MAX_FALSE_STARTS = 1000
_OBJECT_START = re.compile(r'\{\s*"')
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
        except json.JSONDecodeError as error:
            # Go on after the fault: what stands before it is only a part of a broken object.
            position = max(error.pos, start.end())
        except (ValueError, RecursionError):
            break
    return None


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
