"""What CLDR says about a locale's numbers and dates."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import babel

# Loading every locale takes seconds, so scripts/locale_words.py gathers their words here.
WORDS_FILE = Path(__file__).with_name("locale_words.json")


@dataclass(frozen=True, eq=False)
class Locale:
    """Each property is looked up when it is first needed."""

    cldr: "babel.Locale"

    @property
    def language(self) -> str:
        return self.cldr.language

    @cached_property
    def decimal_mark(self) -> str:
        from babel.numbers import get_decimal_symbol

        return get_decimal_symbol(self.cldr)

    @cached_property
    def first(self) -> Literal["day", "month"] | None:
        """Which comes first in a date of digits that ends with its year, if that is settled."""
        order = re.sub(r"'[^']*'|[^dMy]", "", self.cldr.date_formats["short"].pattern)
        # CLDR lets plain English mean American, but most who write it do not.
        if order.startswith("y") or (self.language == "en" and not self.cldr.territory):
            return None
        return "day" if order.startswith("d") else "month"

    @cached_property
    def months(self) -> dict[str, int]:
        """Full and short names, in lower case and without a closing dot."""
        return {
            str(name).lower().rstrip("."): number
            for context in ("format", "stand-alone")
            for width in ("wide", "abbreviated")
            for number, name in self.cldr.months[context][width].items()
            if not str(name)[0].isdecimal()
        }

    @cached_property
    def scales(self) -> tuple[set[str], set[str]]:
        """The words for thousands, millions and so on: those before a number, and those after."""
        before, after = set(), set()
        for width in ("short", "long"):
            for patterns in self.cldr.compact_decimal_formats.get(width, {}).values():
                for pattern in patterns.values():
                    text = re.sub(r"['\u200e\u200f]", "", pattern.pattern.partition(";")[0])
                    if "0" in text:
                        before.add(" ".join(text.partition("0")[0].split()).rstrip("."))
                        after.add(" ".join(text.rpartition("0")[2].split()).rstrip("."))
        return before - {""}, after - {""}

    @cached_property
    def day_periods(self) -> dict[str, frozenset[int]]:
        """Words such as "in the evening", in lower case, and the hours that each covers."""
        hours = {"am": set(range(12)), "pm": set(range(12, 24))}
        for period, (rule, *_) in self.cldr.day_period_rules.get(None, {}).items():
            start = rule.get("at", rule.get("from", 0)) // 3600
            length = (rule["before"] // 3600 - start) % 24 if "before" in rule else 1
            hours[period] = {(start + offset) % 24 for offset in range(length)}
        words: defaultdict[str, frozenset[int]] = defaultdict(frozenset)
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for period, word in self.cldr.day_periods[context][width].items():
                    if period in hours:
                        words[" ".join(str(word).lower().split())] |= hours[period]
        return dict(words)

    @cached_property
    def zone_names(self) -> list[str]:
        """The long names of time zones, in lower case."""
        zones = (*self.cldr.meta_zones.values(), *self.cldr.time_zones.values())
        return [str(name).lower() for zone in zones for name in zone.get("long", {}).values()]


@cache
def locale_named(name: str) -> Locale:
    """Raises ValueError."""
    import babel

    try:
        return Locale(babel.Locale.parse(name.strip().replace("-", "_")))
    except (ValueError, babel.UnknownLocaleError):
        raise ValueError(f"{name!r} is not a known locale") from None


@cache
def words_of_any_locale(kind: Literal["before", "after", "day_periods"]) -> frozenset[str]:
    """As `Locale.scales` and `Locale.day_periods`, in lower case, for all languages together."""
    return frozenset(json.loads(WORDS_FILE.read_bytes())[kind].split("|"))
