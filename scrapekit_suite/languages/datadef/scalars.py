"""The conversions that every stage shares."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, TypeGuard

# What a conversion raises for a value of the wrong kind or size.
FAILURES = (ValueError, TypeError, ArithmeticError, LookupError, OSError)


def is_integer(value: object) -> TypeGuard[int]:
    return isinstance(value, int) and not isinstance(value, bool)


def to_int(value: Any) -> int:
    return int(_without_underscores(value))


def to_float(value: Any) -> float:
    return float(_without_underscores(value))


def _without_underscores(value: Any) -> Any:
    if isinstance(value, str) and "_" in value:
        raise ValueError("not a number")
    return value


def to_string(value: Any) -> str:
    """Return text as it is, and raise TypeError for anything else."""
    if not isinstance(value, str):
        raise TypeError("not text")
    return value


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def fresh(value: Any) -> Any:
    """Copy a literal of the definition, so that whoever receives it may change it."""
    return deepcopy(value) if isinstance(value, (list, dict)) else value


def without_prefix(text: str, prefix: str) -> str:
    """Remove a prefix once, ignoring case, and trim. Text that lacks it stays as it is."""
    trimmed = text.strip()
    if trimmed[: len(prefix)].lower() != prefix.lower():
        return text
    return trimmed[len(prefix) :].strip()


def without_suffix(text: str, suffix: str) -> str:
    trimmed = text.strip()
    cut = max(0, len(trimmed) - len(suffix))
    return trimmed[:cut].strip() if trimmed[cut:].lower() == suffix.lower() else text


def lower(text: str) -> str:
    """Lower each letter on its own, as Python 2 did: "İ" becomes "i", with no loose dot."""
    return text.replace("İ", "i").lower()


def _upper(text: str) -> str:
    """Raise each letter on its own, as Python 2 did: "ß" does not become "SS"."""
    upper = text.upper()
    if len(upper) == len(text):
        return upper
    return "".join(char if len(char.upper()) > 1 else char.upper() for char in text)


TEXT_TYPES: dict[str, Callable[[Any], str]] = {
    "string": str,
    "lower": lambda value: lower(str(value)),
    "upper": lambda value: _upper(str(value)),
    "capitalize": lambda value: _upper(str(value)[:1]) + lower(str(value)[1:]),
}
