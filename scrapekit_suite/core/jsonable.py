"""Python values that JSON has no spelling for."""

import dataclasses
import datetime
from collections.abc import Mapping
from math import isfinite
from typing import Any


def as_json(value: Any) -> Any:
    """Dates become ISO 8601, durations seconds, NaN null, and objects their fields.

    >>> as_json({1: (datetime.date(2026, 4, 3), datetime.timedelta(minutes=1), float("nan"))})
    {'1': ['2026-04-03', 60.0, None]}
    """
    match value:
        case str() | int() | None:
            return value
        case float():
            return value if isfinite(value) else None
        case Mapping():
            return {str(key): as_json(member) for key, member in value.items()}
        case list() | tuple() | set():
            return list(map(as_json, value))
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            return value.total_seconds()
    fields = _fields(value)
    return as_json(fields) if fields else str(value)


def _fields(value: Any) -> dict[str, Any]:
    names = (
        [field.name for field in dataclasses.fields(value)]
        if dataclasses.is_dataclass(value)
        else []
    )
    names = names or [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
    return {name: getattr(value, name, None) for name in names if not name.startswith("_")}
