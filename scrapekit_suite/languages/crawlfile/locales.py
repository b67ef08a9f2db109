"""What CLDR says about a locale's numbers and dates."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal


@dataclass(frozen=True, slots=True, eq=False)
class Locale:
    language: str
    decimal_mark: str
    # Which comes first in a date of digits that ends with its year, if that is settled.
    first: Literal["day", "month"] | None
    # Full and short names, in lower case and without a closing dot.
    months: dict[str, int]


@cache
def locale_named(name: str) -> Locale:
    """Raises ValueError."""
    import babel
    from babel.numbers import get_decimal_symbol

    try:
        found = babel.Locale.parse(name.strip().replace("-", "_"))
    except (ValueError, babel.UnknownLocaleError):
        raise ValueError(f"{name!r} is not a known locale") from None
    order = re.sub(r"'[^']*'|[^dMy]", "", found.date_formats["short"].pattern)
    # CLDR lets plain English mean American, but most who write it do not.
    is_open = order.startswith("y") or (found.language == "en" and not found.territory)
    months = {
        str(spelt).lower().rstrip("."): number
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, spelt in found.months[context][width].items()
        if not str(spelt)[0].isdecimal()
    }
    first: Literal["day", "month"] = "day" if order.startswith("d") else "month"
    return Locale(found.language, get_decimal_symbol(found), None if is_open else first, months)
