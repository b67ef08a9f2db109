"""An item's values as the few types that tables have."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from hashlib import blake2b
from typing import Any, Literal

import orjson

from scrapekit_suite.core.jsonable import as_json
from scrapekit_suite.core.model import Shape

Kind = Literal[
    "boolean", "integer", "float", "decimal", "date", "datetime", "zoned", "text", "json", "bytes"
]
# A `Shape`'s columns.
Declared = Mapping[str, type | None]

# Up to here, every whole number is a float too.
EXACT_IN_FLOAT = 2**53


class JsonText(str):
    """A nested value, as JSON."""

    __slots__ = ()


class Cells(dict[str, Any]):
    """Fields whose values each have a `Kind`, or are None. Nothing in them can change."""

    __slots__ = ()


KINDS: dict[type | None, Kind] = {
    str: "text",
    bool: "boolean",
    int: "integer",
    float: "float",
    Decimal: "decimal",
    date: "date",
    datetime: "datetime",
    bytes: "bytes",
    JsonText: "json",
    list: "json",
}
_AS_THEY_ARE = frozenset({str, bool, int, date, datetime, bytes, JsonText, type(None)})


def declared_by(shapes: Iterable[Shape]) -> Declared:
    """Merge the shapes' columns. Where they disagree on a type, the values decide."""
    declared: dict[str, type | None] = {}
    for shape in shapes:
        for name, wanted in shape.columns.items():
            declared[name] = wanted if declared.get(name, wanted) is wanted else None
    return declared


def cells_of(fields: Mapping[Any, Any], declared: Declared | None = None) -> Cells:
    """Turn each value into a cell. With `declared`, the text of a date becomes a date."""
    if type(fields) is Cells:
        return fields
    cells = Cells(
        {
            str(name): value if type(value) in _AS_THEY_ARE else _cell(value)
            for name, value in fields.items()
        }
    )
    for name, wanted in declared.items() if declared else ():
        if (wanted is date or wanted is datetime) and type(cells.get(name)) is str:
            # A field's default may be any text.
            with suppress(ValueError):
                cells[name] = wanted.fromisoformat(cells[name])
    return cells


def _cell(value: Any) -> Any:
    match value:
        case list() | dict():
            return JsonText(json_text(value))
        case float():
            return float(value) if value == value else None
        case Decimal():
            return Decimal(value) if value.is_finite() else None if value.is_nan() else float(value)
        case str():
            return str.__str__(value)
        case int():
            return int(value)
        case datetime():
            return datetime.fromisoformat(value.isoformat())
        case date():
            return date(value.year, value.month, value.day)
        case bytes() | bytearray():
            return bytes(value)
    return _cell(as_json(value))


def kind_of(cell: Any) -> Kind:
    kind = KINDS[type(cell)]
    if kind == "integer" and not -(2**63) <= cell < 2**63:
        return "decimal"
    return "zoned" if kind == "datetime" and cell.utcoffset() is not None else kind


def text_of(cell: Any) -> str:
    """Text that UTF-8 can hold: half of a surrogate pair is written as its escape."""
    if isinstance(cell, str):
        return cell if cell.isascii() else cell.encode(errors="backslashreplace").decode()
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def json_text(value: Any) -> str:
    try:
        return orjson.dumps(value, default=as_json).decode()
    except orjson.JSONEncodeError:
        return text_of(json.dumps(as_json(value), ensure_ascii=False, separators=(",", ":")))


def exact_float(number: int | float | Decimal) -> float | None:
    """The number as a float, or None if that would lose digits."""
    if isinstance(number, int):
        return float(number) if abs(number) <= EXACT_IN_FLOAT else None
    return float(number) if Decimal(repr(float(number))) == Decimal(str(number)) else None


def digest_of(value: Any) -> str:
    """A digest that is the same in every process and release, whatever a mapping's order."""
    return blake2b(json.dumps(as_json(value), sort_keys=True).encode(), digest_size=16).hexdigest()
