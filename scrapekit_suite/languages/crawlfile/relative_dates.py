"""Reads "2 days ago" and "gestern", in English and in the locale's words."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from scrapekit_suite.languages.crawlfile.locales import Locale, locale_named
from scrapekit_suite.languages.crawlfile.times import RANGE_START, moment_on

# scripts/day_words.py gathers them.
DAY_WORDS_FILE = Path(__file__).with_name("day_words.json")

_Unit = Literal["second", "minute", "hour", "day", "week", "month", "year"]
_DAY = 86_400
_SECONDS: dict[_Unit, int] = {"second": 1, "minute": 60, "hour": 3600, "day": _DAY}
_SECONDS |= {"week": 7 * _DAY, "month": 30 * _DAY, "year": 365 * _DAY}
# These languages say nothing of a site's time zone.
_OF_MANY_COUNTRIES = ("ar", "en", "es", "pt")
# Between them, they take every plural form of every language.
_COUNTS = (1, 2, 3, 5, 11, 21, 100)
# What people write for 1, where CLDR has the digit.
_ONE = {
    "en": "an|a|one",
    "de": "einem|einer",
    "es": "una|un",
    "fr": "une|un",
    "it": "un'|una|un",
    "nl": "een|één",
    "pt": "uma|um",
}
_MORE_ENGLISH = {
    "just now": 0,
    "moments ago": 0,
    "a moment ago": 0,
    "a few seconds ago": 0,
    "less than a minute ago": 0,
    "half an hour ago": -1800,
}
_MORE_ENGLISH_DAYS = {"day before yesterday": -2 * _DAY, "day after tomorrow": 2 * _DAY}
# Before a phrase, these make it a bound or the end of a range.
_INEXACT = re.compile(r"(?:\b(?:over|under|than|least|most|or|half)|[<>]|\d[.,]) ?$")
# The letters of scripts that put spaces between words: Latin to Cyrillic, Hebrew and Arabic.
_LETTER = r"[a-z\u00df-\u00f6\u00f8-\u052f\u05d0-\u05ea\u0621-\u064a]"


class _Phrase(NamedTuple):
    pattern: re.Pattern[str]
    # The seconds from now: in all or, if the pattern has a count, for each one counted.
    seconds: int
    unit: int


def read_relative(written: str, locale: Locale | None, now: datetime, with_time: bool) -> datetime:
    """Read the one relative date in a text, or raise ValueError.

    >>> read_relative("Posted 3 hours ago", None, datetime(2026, 3, 10, 2), True).isoformat()
    '2026-03-09T23:00:00'
    """
    text = _plain(written)
    phrase, found = _only_phrase(text, locale)
    count = found.groupdict().get("count") or "1"
    try:
        distance = timedelta(seconds=phrase.seconds * (int(count) if count.isdecimal() else 1))
        moment = now + distance
        today = _in_country(now, locale)
        local = _in_country(moment, locale) if phrase.unit < _DAY else today + distance
    except OverflowError:
        raise ValueError("out of range") from None
    if phrase.unit > _DAY:
        raise ValueError("too coarse for its type")
    if phrase.unit < _DAY:
        return moment if with_time else local
    rest = f"{text[: found.start()]} | {text[found.end() :]}"
    try:
        timed = moment_on(local.date(), rest, written, locale, needs_time=True)
    except ValueError:
        if with_time:
            raise
        return local
    if timed.tzinfo:
        # "Yesterday" is by the clock that the text names.
        day = (now.astimezone(timed.tzinfo) + distance).date()
        return moment_on(day, rest, written, locale)
    return timed


def _in_country(moment: datetime, locale: Locale | None) -> datetime:
    """Return a time by a clock that shows the date which most of the locale's country has."""
    times = [moment.astimezone(zone) for zone in _zones_of(locale)] if locale else []
    dates = [time.date() for time in times]
    return max(times, key=lambda time: dates.count(time.date()), default=moment)


@cache
def _zones_of(locale: Locale) -> list[ZoneInfo]:
    from babel.core import get_global, parse_locale

    country = locale.cldr.territory
    if not country and locale.language not in _OF_MANY_COUNTRIES:
        country = parse_locale(get_global("likely_subtags").get(locale.language, "und"))[1]
    zones = []
    for name in get_global("territory_zones").get(country or "", ()) if country != "001" else ():
        with suppress(KeyError, OSError):  # a system may lack an old name
            zones.append(ZoneInfo(name))
    return zones


def _only_phrase(text: str, locale: Locale | None) -> tuple[_Phrase, re.Match[str]]:
    phrases = _phrases(locale)
    searches = ((phrase, phrase.pattern.search(text)) for phrase in phrases)
    hits = [(phrase, found) for phrase, found in searches if found]
    if not hits:
        raise ValueError("no date")
    # "Avant-hier" holds "hier".
    phrase, found = max(hits, key=lambda hit: len(hit[1][0]))
    before, rest = text[: found.start()], f"{text[: found.start()]} | {text[found.end() :]}"
    is_counted = "count" in phrase.pattern.groupindex
    is_range = found[0][0].isdecimal() and RANGE_START.search(before[-20:])
    is_inexact = is_counted and (is_range or _INEXACT.search(before[-20:]))
    has_more = is_counted and _amounts(locale).search(rest)
    if is_inexact or has_more or any(other.pattern.search(rest) for other in phrases):
        raise ValueError("more than one date, or only a bound")
    return phrase, found


@cache
def _phrases(locale: Locale | None) -> list[_Phrase]:
    """Return the locale's phrases and then the English ones, of which the first fit is taken."""
    phrases = {}
    for language in _languages(locale):
        for pattern, seconds, unit in (*_named(language), *_counted(language)):
            whole = rf"(?<!{_LETTER}){pattern}(?!{_LETTER})"
            if whole not in phrases:
                phrases[whole] = _Phrase(re.compile(whole), seconds, unit)
    return list(phrases.values())


def _languages(locale: Locale | None) -> list[Locale]:
    # American English has "3h ago", and Australian English has "hrs" and "mins".
    return [*([locale] if locale else []), locale_named("en"), locale_named("en-AU")]


def _named(locale: Locale) -> Iterator[tuple[str, int, int]]:
    """Yield the pattern, the seconds from now and the unit of each phrase that has no count."""
    known = json.loads(DAY_WORDS_FILE.read_bytes())["words"]
    words = known.get(f"{locale.language}-{locale.cldr.script}") or known.get(locale.language)
    *days, now = _plain(words or known["en"]).split("|")
    yield from ((re.escape(word), day * _DAY, _DAY) for day, word in enumerate(days, -2) if word)
    if now:
        # Among other words, as in "Buy now", it is no time.
        yield f"^{re.escape(now)}$", 0, 1
    if locale.language == "en":
        yield from ((word, seconds, 1) for word, seconds in _MORE_ENGLISH.items())
        yield from ((word, seconds, _DAY) for word, seconds in _MORE_ENGLISH_DAYS.items())


def _counted(locale: Locale) -> Iterator[tuple[str, int, int]]:
    """As `_named`, for phrases such as "3 days ago"."""
    one = _ONE.get(locale.language)
    count = rf"(?<![\d:])(?P<count>\d{{1,6}}{f'|{one}' if one else ''})(?!\d)"
    for text, number, unit in _samples(locale):
        before, digits, after = text.partition(str(abs(number)))
        if not digits:
            yield re.escape(text), number * unit, unit  # Arabic has a word for "two days"
        elif not before.endswith(("-", "+", "\u2212")):
            parts = (re.escape(part.strip()).replace(r"\.", r"\.?") for part in (before, after))
            pattern = " ?".join(filter(None, [next(parts), count, next(parts)]))
            yield pattern, unit if number > 0 else -unit, unit


@cache
def _samples(locale: Locale) -> list[tuple[str, int, int]]:
    """Return phrases as Babel writes them, each with its signed count and its unit."""
    from babel.dates import format_timedelta

    widths: tuple[Literal["long", "short", "narrow"], ...] = ("long", "short", "narrow")
    samples = []
    for name, unit in _SECONDS.items():
        for number in (*_COUNTS, *(-count for count in _COUNTS)):
            for width in widths:
                text = format_timedelta(number * unit, name, math.inf, True, width, locale.cldr)
                samples.append((_plain(text), number, unit))
    return samples


@cache
def _amounts(locale: Locale | None) -> re.Pattern[str]:
    """Return a pattern for the "1 day" of "1 day 3 hours ago"."""
    texts = (sample[0] for language in _languages(locale) for sample in _samples(language))
    units = {unit for text in texts for unit in re.findall(r"\d ?([^\W\d]+)", text)}
    # Chinese and Japanese join the unit to the word for "ago".
    units |= {unit[:-1] for unit in units if unit[1:] and not re.match(_LETTER, unit)}
    return re.compile(rf"(?:(?<![\d:])\d+ ?|\ban? )(?:{'|'.join(sorted(units))})(?!{_LETTER})")


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("\u2019", "'").split())
