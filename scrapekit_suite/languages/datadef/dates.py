"""Time zones, and the types that give a date or a time."""

import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from scrapekit_suite.core.errors import suggest
from scrapekit_suite.languages.datadef.context import Convert, PageContext, PathScope
from scrapekit_suite.languages.datadef.keywords import Keywords
from scrapekit_suite.languages.datadef.scalars import FAILURES, to_int, to_string
from scrapekit_suite.languages.datadef.status import CalcWarning


def zone_named(name: str) -> tzinfo:
    """Find a time zone, in any letter case. Raises ValueError with a hint as its message."""
    with suppress(*FAILURES):
        return ZoneInfo(name)
    known = available_timezones()
    same = [zone for zone in known if zone.lower() == name.strip().lower()]
    if same:
        return ZoneInfo(same[0])
    raise ValueError(suggest(name, known, "use a name such as Europe/Amsterdam"))


def read_zone(keywords: Keywords, keyword: str) -> tzinfo:
    name = keywords.get(keyword, str)
    if name:
        try:
            return zone_named(name)
        except ValueError as hint:
            (keywords / keyword).warn(f"unknown time zone {name!r}, so UTC is used", str(hint))
    return UTC


def in_utc(moment: datetime, zone: tzinfo) -> datetime:
    """Convert to UTC. A time that a clock change skips or repeats gets the winter offset."""
    if moment.tzinfo:
        return moment.astimezone(UTC)
    offset = min(zone.utcoffset(moment.replace(fold=fold)) or timedelta() for fold in (0, 1))
    return (moment - offset).replace(tzinfo=UTC)


def splitter(
    step: Keywords, scope: PathScope, name: str, default: str
) -> Callable[[str], list[Any]]:
    owner = scope.setting(step, name, str)
    pattern = (owner / name).pattern(owner.get(name, str, default))
    return pattern.split if pattern else _cannot_split


def _cannot_split(_: str) -> list[Any]:
    raise ValueError("the splitter is no regular expression")


def _timestamp(step: Keywords, _: PathScope, zone: tzinfo = UTC) -> Convert:
    per_second = step.get("multiplier", int) or 1
    return lambda value, _: datetime.fromtimestamp(to_int(value) // per_second, zone)


def _datestamp(step: Keywords, scope: PathScope) -> Convert:
    moment = _timestamp(step, scope, scope.zone)
    return lambda value, run: moment(value, run).date()


def _datetimestring(step: Keywords, scope: PathScope) -> Convert:
    owner, zone = scope.setting(step, "datetimestring", str), scope.zone
    layout = owner.get("datetimestring", str, "%Y-%m-%d %H:%M:%S")
    if not _is_usable_format(layout):
        hint = "use each code of strptime at most once, as in %Y-%m-%d %H:%M"
        (owner / "datetimestring").warn(f"the format {layout!r} can read no date", hint)
    return lambda value, _: in_utc(datetime.strptime(value, layout), zone)


def _is_usable_format(layout: str) -> bool:
    """Whether strptime can read back a moment that was written in this format."""
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            datetime.strptime(datetime(2001, 2, 3, tzinfo=UTC).strftime(layout), layout)
    except (ValueError, re.error):
        return False
    return True


def _time(step: Keywords, scope: PathScope) -> Convert:
    split = splitter(step, scope, "time-splitter", ":")
    halves = _halves_of_the_day(scope.setting(step, "time-type", list))

    def convert(value: Any, _: PageContext) -> time:
        text, added = to_string(value).strip(), None
        for suffix, hours in halves:
            if text.lower().endswith(suffix):
                text, added = text[: -len(suffix)].strip(), hours
                break
        hour, minute, second = [*map(to_int, split(text)[:3]), 0, 0][:3]
        if added is not None and 0 <= hour <= 12:
            hour = hour % 12 + added
        return time(hour, minute, second)

    return convert


def _halves_of_the_day(owner: Keywords) -> list[tuple[str, int]]:
    """Return the am and pm suffixes, each with the hours that it adds."""
    clock, *suffixes = owner.get("time-type", list) or [24]
    if clock not in (12, 24) or not all(isinstance(suffix, str) for suffix in suffixes):
        hint = 'write [24], [12] or [12, "am", "pm"]'
        (owner / "time-type").warn("this 'time-type' is ignored", hint)
        return []
    am, pm = [*suffixes, *("am", "pm")[len(suffixes) :]][:2]
    halves = [(am.strip().lower(), 0), (pm.strip().lower(), 12)] if clock == 12 else []
    # The longer comes first, as one suffix may end in the other.
    return sorted((half for half in halves if half[0]), key=lambda half: -len(half[0]))


def _date(step: Keywords, scope: PathScope) -> Convert:
    split = splitter(step, scope, "date-splitter", "-")
    owner = scope.setting(step, "date-sequence", list)
    sequence = "ymd" if owner.get("date-sequence", list) is None else owner.names("date-sequence")
    letters = [str(letter).lower() for letter in sequence]
    months = _positions(scope.top, "month-names", 13)
    unknown = (step / "type").note(CalcWarning, "a month is not in 'month-names'")

    def convert(value: Any, run: PageContext) -> date:
        year, month, day = run.today.year, run.today.month, run.today.day
        for letter, part in zip(letters, split(to_string(value)), strict=False):
            if letter == "y":
                year = to_int(part)
            elif letter == "d":
                day = to_int(part)
            elif letter == "m":
                try:
                    month = to_int(part)
                except ValueError:
                    month = months.get(part.lower(), month)
                    if part.lower() not in months:
                        run.notes[unknown] += 1
        return date(year, month, day)

    return convert


def _relative_weekday(_: Keywords, scope: PathScope) -> Convert:
    weekdays = _positions(scope.top, "weekdays", 7)
    offsets = {name.lower(): days for name, days in scope.top.offsets("relative-weekdays").items()}

    def convert(value: Any, run: PageContext) -> date:
        name = to_string(value).strip().lower()
        days = (weekdays[name] - run.today.weekday()) % 7 if name in weekdays else offsets[name]
        return run.today + timedelta(days)

    return convert


def _positions(top: Keywords, keyword: str, length: int) -> dict[str, int]:
    """The first position of each name."""
    names = reversed(list(enumerate(top.names(keyword, length))))
    return {str(name).lower(): position for position, name in names}


DATE_TYPES: dict[str, Callable[[Keywords, PathScope], Convert]] = {
    "timestamp": _timestamp,
    "datestamp": _datestamp,
    "datetimestring": _datetimestring,
    "time": _time,
    "timedelta": lambda *_: lambda value, _: timedelta(0, to_int(value)),
    "date": _date,
    "relative-weekday": _relative_weekday,
}
