"""Reads the time of day in the text around a date."""

import re
from datetime import date, datetime, time, timedelta, timezone
from functools import cache

from scrapekit_suite.languages.crawlfile.day_periods import day_periods
from scrapekit_suite.languages.crawlfile.locales import Locale
from scrapekit_suite.languages.crawlfile.zones import named_zone

# What is left of "3-5 April 2026", "3.4.-5.4.2026" or "9-11 am" before the part that ends it.
RANGE_START = re.compile(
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
      | \ ? (?=.\d\d)
        (?P<sign>[-+\u2212]) (?P<hours>\d\d?) (?: :? (?P<minutes>\d\d) )? (?![\d:])
    )?
"""
_IN_CHARACTERS = re.compile(
    r"(?<![\d:])(\d{1,2}) ?[点點時时시](?![间間간])"
    r"(?: ?(\d{1,2})(?!\d) ?[分분]?(?: ?(\d{1,2}) ?[秒초])?| ?([半반])|(?![一三]刻))"
)
_HALF_FIRST = re.compile(r"(?<!\d )\b([ap](?:\. ?)?m\b\.?) ?(\d\d?:\d\d(?::\d\d)?)")
_ZONE_OFFSET = re.compile(r"(?:utc|gmt) ?[-+\u2212] ?[\d:.]+")
# Signs of a time that was not understood, for which midnight or another hour would be a guess.
_UNREAD_TIME = re.compile(
    r"(?<![\d.])\d{1,2}[.:]\d\d(?![\d.])|(?<![\d.])\d\d?\.\d\d\.\d\d\b|[午時时点點]|오전|오후|표준시"
    r"|\d ?(?:h\b|o'clock|heures?\b|horas?\b|uur\b|час|बजे)"
)
_HOUR_ALONE = re.compile(
    r"(?:\b(?:at|um|à|às|a las?|alle|om|klo?\.?|godz\.?|saat|\u0432)|@) ?\d{1,4}\b"
    r"|\| ,? ?\d{3,4} ?(?:z|hrs|utc|gmt)\b"
)


def moment_on(
    day: date, text: str, written: str, locale: Locale | None, *, needs_time: bool = False
) -> datetime:
    """Add the time to a date: midnight, if there is none and none is needed. Raises ValueError.

    `text` is the text as `written`, but in lower case and with `|` in place of the date.
    """
    is_german = bool(locale and locale.language == "de") and not re.search(r"\bAM\b", written)
    pattern, periods = _time_pattern(is_german), day_periods(locale)
    text = _HALF_FIRST.sub(r"\2 \1", text)
    text = _IN_CHARACTERS.sub(_with_colons, text.replace("\uff1a", ":"))
    text = periods.with_clock_times(text)
    found = pattern.search(_ZONE_OFFSET.sub(lambda offset: " " * len(offset[0]), text))
    if found is None:
        if _UNREAD_TIME.search(text) or _HOUR_ALONE.search(text) or periods.follows_date(text):
            raise ValueError("a time that cannot be read")
        if needs_time:
            raise ValueError("no time of day")
        return datetime.combine(day, time())
    compact = found["compact"] or ""
    hour = int(found["hour"] or compact[:2])
    before, after = text[: found.start()], text[found.end() :]
    if found["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("no such hour")
        hour = hour % 12 + 12 * found["half"].startswith("p")
    else:
        hour, before, after = periods.apply(hour, before, after)
    around = _ZONE_OFFSET.sub("", f"{before} | {after}")
    if _UNREAD_TIME.search(around) or pattern.search(around) or _is_range(found, before):
        raise ValueError("a time that cannot be read, or more than one")
    minute = found["minute"] or found["dotted"] or found["spoken"] or compact[2:4] or 0
    second = found["second"] or compact[4:] or 0
    moment = datetime.combine(day, time(hour, int(minute), int(second)))
    if not found["zone"]:
        return moment.replace(tzinfo=named_zone(after, written, moment, locale))
    offset = timedelta(hours=int(found["hours"] or 0), minutes=int(found["minutes"] or 0))
    return moment.replace(tzinfo=timezone(offset if found["sign"] == "+" else -offset))


def _is_range(found: re.Match[str], before: str) -> bool:
    # "10:00-12:00" is two times, not an offset. After the T of ISO 8601 it can only be an offset.
    may_be_end = re.fullmatch(r"-\d\d(:\d\d)?", found["zone"] or "") and not found["second"]
    return bool(RANGE_START.search(before[-20:]) or (may_be_end and not before.endswith("| t")))


def _with_colons(found: re.Match[str]) -> str:
    hour, minute, second, half = found.groups()
    return f"{hour}:{int(minute or (30 if half else 0)):02}:{int(second or 0):02}"


@cache
def _time_pattern(is_german: bool) -> re.Pattern[str]:
    # In German, "am" is an everyday word.
    half = r"(?:a\.\ ?|p\.?\ ?)m\b\.?" if is_german else r"[ap](?:\.\ ?)?m\b\.?"
    return re.compile(_TIME.replace("HALF", half), re.VERBOSE)
