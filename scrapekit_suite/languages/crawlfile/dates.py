"""Dates in text. An order or a century is never guessed."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import cache
from typing import Any

from scrapekit_suite.languages.crawlfile.locales import Locale

UNIX = "unix"

_ENGLISH = "january february march april may june july august september october november december"
_FULL_NAMES = _ENGLISH.split()
_MONTHS = {name[:size]: at for at, name in enumerate(_FULL_NAMES, 1) for size in (3, 9)} | {
    "sept": 9
}

_DAY = r"(?<![\d:])(?P<day>\d{1,2})(?![\d:])(?:st|nd|rd|th|er|\.|º)?"
_YEAR = r"(?<!\d)(?P<year>\d{4})(?!\d)"
_YEAR_FIRST = rf"{_YEAR}[-/.年년] ?(?P<month>\d{{1,2}})[-/.月월] ?(?P<day>\d{{1,2}})(?!\d)"
_YEAR_LAST = (
    r"(?<![\d:])(?P<one>\d{1,2})(?P<mark>[-/.]) ?(?P<two>\d{1,2})(?P=mark) ?"
    r"(?P<year>\d{4}|\d\d)(?!\d)"
)
# What is left of "3-5 April 2026" or "3.4.-5.4.2026" before the date that ends it.
_RANGE_START = re.compile(
    r"(?<![\d:])\d{1,2}(?:[./]\d{1,2})?(?:st|nd|rd|th|\.)? ?(?:[-\u2013/&]|to|and|bis) ?$"
)
_TIME = r"""
    (?: (?<![\d:]) (?P<hour>\d{1,2})
        (?: [:h] (?P<minute>\d\d) (?: : (?P<second>\d\d) (?:[.,]\d+)? )?
          | (?: \. (?P<dotted>\d\d) )? (?= \ ? (?:uhr|HALF) )
        )
        (?: \ ? (?P<half>HALF) | \ uhr (?: \ (?P<spoken>\d\d) \b )? )?
      | (?<=\|\ t) (?P<compact>\d\d\d\d (?:\d\d)? )
    )
    (?P<zone> \ ? z\b
      | (?: \ ? (?:utc|gmt) | \ ? (?=.\d\d) )
        (?P<sign>[-+\u2212]) (?P<hours>\d\d?) (?: :? (?P<minutes>\d\d) )? (?![\d:])
    )?
"""
# Signs of a time that was not understood, for which midnight or another hour would be a guess.
_UNREAD_TIME = re.compile(
    r"(?<![\d.])\d{1,2}[.:]\d\d(?![\d.])|\d ?(?:h\b|o'clock)|[午時时点]|오전|오후"
)


def read_moment(text: str, locale: Locale | None, pattern: str | None, *, with_time: bool) -> str:
    """Read the one date in a text with single spaces, as ISO 8601, or raise ValueError.

    >>> read_moment("Posted Apr 3, 2026 at 9:30 pm", None, None, with_time=True)
    '2026-04-03T21:30:00'
    """
    if pattern:
        moment = _by_pattern(text, locale, pattern)
    else:
        day, rest = _date_in(text.lower(), locale)
        moment = datetime.combine(day, _time_in(rest, locale) if with_time else time())
    return moment.isoformat(timespec="seconds") if with_time else moment.date().isoformat()


def check_pattern(pattern: str) -> None:
    """Raise ValueError for a pattern that cannot give a whole date."""
    sample = datetime(2026, 4, 13, tzinfo=UTC)
    try:
        if (
            pattern == UNIX
            or datetime.strptime(sample.strftime(pattern), pattern).date() == sample.date()
        ):
            return
    except (ValueError, re.error) as error:
        raise ValueError(f"bad format: {error}") from None
    raise ValueError("this format lacks the year, the month or the day")


def _by_pattern(text: str, locale: Locale | None, pattern: str) -> datetime:
    if pattern == UNIX:
        try:
            return datetime.fromtimestamp(float(text), UTC)
        except (OverflowError, OSError):
            raise ValueError("out of range") from None
    if locale and re.search("%[bB]", pattern):
        # strptime knows only English names.
        months, size = _months(locale), 9 if "%B" in pattern else 3
        names = rf"(?<![^\W\d])({_any_of(months)})(?![^\W\d])"
        text = re.sub(
            f"(?i){names}", lambda at: _FULL_NAMES[months[at[1].lower()] - 1][:size], text
        )
    return datetime.strptime(text, pattern)


def _date_in(text: str, locale: Locale | None) -> tuple[date, str]:
    """The date, and the text around it."""
    *whole_dates, partial = _patterns(locale)
    found = next(filter(None, (pattern.search(text) for pattern in whole_dates)), None)
    if not found:
        raise ValueError("no date")
    before, rest = text[: found.start()], f"{text[: found.start()]} | {text[found.end() :]}"
    opens_with_day = found[0][0].isdecimal() and found.start("year") > found.start()
    if (opens_with_day and _RANGE_START.search(before[-20:])) or any(
        at.search(rest) for at in (*whole_dates, partial)
    ):
        raise ValueError("more than one date")
    parts: dict[str, Any] = found.groupdict()
    if "one" in parts:
        if not (locale and locale.first) or len(parts["year"]) < 4:
            raise ValueError("the order or the century is not settled")
        pair = parts["one"], parts["two"]
        parts["day"], parts["month"] = pair if locale.first == "day" else reversed(pair)
    month = _months(locale)[parts["name"]] if "name" in parts else int(parts["month"])
    return date(int(parts["year"]), month, int(parts["day"])), rest


def _time_in(text: str, locale: Locale | None) -> time:
    """Midnight, if the text has no time."""
    pattern = _time_pattern(bool(locale and locale.language == "de"))
    found = pattern.search(text)
    before, after = (text[: found.start()], text[found.end() :]) if found else (text, "")
    if _UNREAD_TIME.search(f"{before} | {after}") or pattern.search(after):
        raise ValueError("a time that cannot be read, or more than one")
    if found is None:
        return time()
    # "10:00-12:00" is two times, not an offset. After the T of ISO 8601 it can only be an offset.
    may_be_range = re.fullmatch(r"-\d\d(:\d\d)?", found["zone"] or "") and not found["second"]
    if _RANGE_START.search(before[-20:]) or (may_be_range and not before.endswith("| t")):
        raise ValueError("more than one time")
    compact = found["compact"] or ""
    hour, zone = int(found["hour"] or compact[:2]), None
    if found["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("no such hour")
        hour = hour % 12 + 12 * found["half"].startswith("p")
    if found["zone"]:
        offset = timedelta(hours=int(found["hours"] or 0), minutes=int(found["minutes"] or 0))
        zone = timezone(offset if found["sign"] == "+" else -offset)
    minute = found["minute"] or found["dotted"] or found["spoken"] or compact[2:4] or 0
    return time(hour, int(minute), int(found["second"] or compact[4:] or 0), tzinfo=zone)


@cache
def _time_pattern(is_german: bool) -> re.Pattern[str]:
    # In German, "am" is an everyday word.
    half = r"(?:a\.|p\.?)m\b\.?" if is_german else r"[ap]\.?m\b\.?"
    return re.compile(_TIME.replace("HALF", half), re.VERBOSE)


@cache
def _months(locale: Locale | None) -> dict[str, int]:
    own = locale.months if locale else {}
    # People shorten names to three letters, whatever CLDR does; such a form counts if it is unique.
    short = {name[:3]: at for name, at in own.items()}
    clashes = {name[:3] for name, at in own.items() if short[name[:3]] != at}
    return _MONTHS | {name: at for name, at in short.items() if name not in clashes} | own


@cache
def _patterns(locale: Locale | None) -> list[re.Pattern[str]]:
    """Each form of a whole date, and last a day and month without a year."""
    name = rf"(?<![^\W\d])(?P<name>{_any_of(_months(locale))})(?![^\W\d])\.?"
    forms = [
        _YEAR_FIRST,
        _YEAR_LAST,
        rf"{_DAY}[-/ ]?(?:of |de )?{name},?[-/ ]?(?:de |del )?{_YEAR}",
        rf"{name}[-/ ]?(?:the )?{_DAY},?[-/ ]?{_YEAR}",
        rf"{_YEAR}\.?[-/ ]{name}[-/ ]{_DAY}",
        rf"{_DAY} ?{name}|{re.sub(r'[?]P<name>', '', name)} \d{{1,2}}(?![\d:])",
    ]
    return list(map(re.compile, forms))


def _any_of(names: dict[str, int]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
