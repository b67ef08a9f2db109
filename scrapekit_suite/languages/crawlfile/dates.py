"""Reads dates in text. An order or a century is never guessed."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timezone
from functools import cache
from typing import Any

from scrapekit_suite.languages.crawlfile.locales import Locale
from scrapekit_suite.languages.crawlfile.times import RANGE_START, moment_on
from scrapekit_suite.languages.crawlfile.zones import offset_named

UNIX = "unix"

Clock = Callable[[], datetime | None]

_ENGLISH = "january february march april may june july august september october november december"
_FULL_NAMES = _ENGLISH.split()
_MONTHS = {name[:size]: number for number, name in enumerate(_FULL_NAMES, 1) for size in (3, 9)}
_MONTHS["sept"] = 9

_DAY = r"(?<![\d:])(?P<day>\d{1,2})(?![\d:])(?:st|nd|rd|th|er|\.|º)?"
_YEAR = r"(?<!\d)(?P<year>\d{4})(?!\d)"
_YEAR_FIRST = rf"{_YEAR}[-/.年년] ?(?P<month>\d{{1,2}})[-/.月월] ?(?P<day>\d{{1,2}})(?!\d)"
_YEAR_LAST = (
    r"(?<![\d:])(?P<one>\d{1,2})(?P<mark>[-/.]) ?(?P<two>\d{1,2})(?P=mark) ?"
    r"(?P<year>\d{4}|\d\d)(?!\d)"
)
# As C and Java print it: "Oct 8 18:30:00 PDT 2013".
_YEAR_AFTER_TIME = re.compile(
    r"\b([a-z]{3} \d\d?) (\d\d:\d\d:\d\d(?: [a-z]{3,4}| [-+]\d{4})?) (\d{4})$"
)
_DIRECTION_MARKS = dict.fromkeys(map(ord, "\u200e\u200f\u061c"))
# The years in which a language's own calendar is now, and ours is not.
_OTHER_CALENDARS = {"th": range(2400, 2700), "fa": range(1300, 1500), "ar": range(1300, 1500)}


def read_moment(
    text: str,
    locale: Locale | None,
    pattern: str | None,
    *,
    with_time: bool,
    clock: Clock = lambda: None,
) -> str:
    """Read the one date in a text with single spaces, as ISO 8601, or raise ValueError.

    A relative date counts from the time that `clock` gives, if it gives one.

    >>> read_moment("Posted Apr 3, 2026 at 9:30 pm", None, None, with_time=True)
    '2026-04-03T21:30:00'
    """
    if pattern:
        moment = _by_pattern(text, locale, pattern)
    else:
        text = text.translate(_DIRECTION_MARKS)
        dated = _date_in(_YEAR_AFTER_TIME.sub(r"\1 \3 \2", text.lower()), locale)
        if dated is None:
            moment = _relative(text, locale, with_time, clock)
        elif with_time:
            moment = moment_on(*dated, text, locale)
        else:
            return dated[0].isoformat()
    return moment.isoformat(timespec="seconds") if with_time else moment.date().isoformat()


def _relative(text: str, locale: Locale | None, with_time: bool, clock: Clock) -> datetime:
    from scrapekit_suite.languages.crawlfile.relative_dates import read_relative

    now = clock()
    # A day and a month, as in "3 April - today", may be another date.
    if now is None or _patterns(locale)[-1].search(text.lower()):
        raise ValueError("no date")
    return read_relative(text, locale, now, with_time)


def check_pattern(pattern: str) -> None:
    """Raise ValueError for a pattern that cannot give a whole date."""
    if pattern == UNIX:
        return
    sample = datetime(2026, 4, 13, tzinfo=UTC)
    directives = set(re.findall("%[-_0^#EO]*(.)", pattern))
    # strptime warns of a day with no year.
    lacks_year = directives & set("de") and not directives & set("YyGcxFD")
    try:
        read = None if lacks_year else datetime.strptime(sample.strftime(pattern), pattern)
        if read and read.date() == sample.date():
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
            f"(?i){names}", lambda name: _FULL_NAMES[months[name[1].lower()] - 1][:size], text
        )
    if "%Z" in pattern and "%z" not in pattern:
        return _by_pattern_with_zone(text, locale, pattern)
    return datetime.strptime(text, pattern)


def _by_pattern_with_zone(text: str, locale: Locale | None, pattern: str) -> datetime:
    """strptime knows only UTC and this machine's own zone, and it drops even those."""
    for name in re.findall(r"[^\W\d]{2,5}", text)[-10:]:
        try:
            moment = datetime.strptime(text, pattern.replace("%Z", name))
        except ValueError:
            continue
        return moment.replace(tzinfo=timezone(offset_named(name.upper(), moment, locale)))
    raise ValueError("the text does not fit the format")


def _date_in(text: str, locale: Locale | None) -> tuple[date, str] | None:
    """Return the date and the text around it, or None if there is no whole date."""
    *whole_dates, partial = _patterns(locale)
    found = next(filter(None, (pattern.search(text) for pattern in whole_dates)), None)
    if not found:
        return None
    before, rest = text[: found.start()], f"{text[: found.start()]} | {text[found.end() :]}"
    opens_with_day = found[0][0].isdecimal() and found.start("year") > found.start()
    ends_range = opens_with_day and RANGE_START.search(before[-20:])
    if ends_range or any(pattern.search(rest) for pattern in (*whole_dates, partial)):
        raise ValueError("more than one date")
    parts: dict[str, Any] = found.groupdict()
    if "one" in parts:
        if not (locale and locale.first) or len(parts["year"]) < 4:
            raise ValueError("the order or the century is not settled")
        pair = parts["one"], parts["two"]
        parts["day"], parts["month"] = pair if locale.first == "day" else reversed(pair)
    month = _months(locale)[parts["name"]] if "name" in parts else int(parts["month"])
    if locale and int(parts["year"]) in _OTHER_CALENDARS.get(locale.language, ()):
        raise ValueError("a year of another calendar")
    return date(int(parts["year"]), month, int(parts["day"])), rest


@cache
def _months(locale: Locale | None) -> dict[str, int]:
    own = locale.months if locale else {}
    # People shorten names to three letters, whatever CLDR does; such a form counts if it is unique.
    short = {name[:3]: number for name, number in own.items()}
    clashes = {name[:3] for name, number in own.items() if short[name[:3]] != number}
    return _MONTHS | {name: short[name] for name in short if name not in clashes} | own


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
