"""The link functions, by id. Each takes its arguments and a `Call`."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple

from scrapekit_suite.languages.datadef.dates import in_utc
from scrapekit_suite.languages.datadef.scalars import (
    is_integer,
    listed,
    without_prefix,
    without_suffix,
)


class Call(NamedTuple):
    """What a link function may use beside its arguments."""

    default: Any
    zone: tzinfo
    today: date


Function = Callable[[list[Any], Call], Any]


def _padded(arguments: list[Any], count: int) -> list[Any]:
    return (arguments + [None] * count)[:count]


def _or_else(value: Any, otherwise: Any) -> Any:
    return otherwise if value is None else value


def _editing(edit: Callable[[str, str], str]) -> Function:
    def function(arguments: list[Any], call: Call) -> Any:
        text, part = _padded(arguments, 2)
        if not isinstance(text, str):
            return _or_else(call.default, "")
        return (edit(text, part) if part and isinstance(part, str) else text).strip()

    return function


def _without(text: str, part: str) -> str:
    return re.sub("  +", " ", text.replace(part, "")) if part in text else text


def _join(arguments: list[Any], _: Call) -> str:
    return "".join(str(argument) for argument in arguments if argument is not None)


def _path_part(arguments: list[Any], call: Call) -> Any:
    text, wanted = _padded(arguments, 2)
    parts = text.split("/") if isinstance(text, str) else []
    indexes = filter(is_integer, listed(wanted))
    found = [parts[index] for index in indexes if -len(parts) <= index < len(parts)]
    return "/".join(found) if found else _or_else(call.default, "")


def _moment(arguments: list[Any], call: Call) -> Any:
    """Combine a day and a time. A time before the start time is on the next day."""
    day, clock, number, start, other_day = _padded(arguments, 5)
    if not isinstance(clock, time) or not isinstance(number, int):
        return call.default
    day = next(each for each in (day, other_day, call.today) if isinstance(each, date))
    if isinstance(start, time) and start > clock:
        day += timedelta(1)
    return in_utc(datetime.combine(day, clock), call.zone)


def _contains(arguments: list[Any], _: Call) -> Any:
    text, part, yes, no = _padded(arguments, 4)
    found = isinstance(text, str) and isinstance(part, str) and part.lower() in text.lower()
    return _or_else(yes, True) if found else _or_else(no, False)


def _compare(arguments: list[Any], _: Call) -> Any:
    left, right, yes, no, unknown = _padded(arguments, 5)
    if left is None or right is None:
        return unknown
    return _or_else(yes, True) if left == right else _or_else(no, False)


def _choose(arguments: list[Any], call: Call) -> Any:
    if not arguments or not isinstance(arguments[0], bool):
        return call.default
    position = 1 if arguments[0] else 2
    return arguments[position] if position < len(arguments) else call.default


def _longest(arguments: list[Any], call: Call) -> str:
    texts = (each for each in (call.default, *arguments) if isinstance(each, str))
    return max(texts, key=len, default="").strip()


def _first_filled(arguments: list[Any], call: Call) -> Any:
    if not arguments:
        return call.default
    return next((each for each in arguments if each not in (None, "", [], {})), None)


def _parallel(arguments: list[Any], call: Call) -> Any:
    """Look a key up in one list, and return the entry beside it in another."""
    if len(arguments) < 3:
        return call.default
    keys, values, wanted, *otherwise = arguments
    for key, value in zip(listed(keys), listed(values), strict=False):
        if _folded(key) == _folded(wanted):
            return value
    return otherwise[0] if otherwise else call.default


def _folded(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _from_groups(arguments: list[Any], call: Call) -> Any:
    """Return what the first of some keys holds in a list of named groups."""
    groups, keys = _padded(arguments, 2)
    for key in listed(keys):
        name = key.lower() if isinstance(key, str) else key
        for group in listed(groups):
            found = group.get(name, []) if isinstance(group, dict) else []
            if found != []:
                return found[0] if isinstance(found, list) and len(found) == 1 else found
    return call.default


FUNCTIONS: dict[int, Function] = {
    0: _editing(without_suffix),
    1: _editing(without_prefix),
    2: _join,
    3: _path_part,
    4: _moment,
    5: _contains,
    6: _compare,
    7: _choose,
    8: _longest,
    9: _first_filled,
    10: _parallel,
    11: _from_groups,
    12: _editing(_without),
}


def _by_keyword(arguments: list[Any], call: Call) -> Any:
    """Return the entry of a table whose key occurs in one of the texts."""
    table, *rest = arguments
    texts = [each.lower() for each in rest if isinstance(each, str)]
    hits = (table[key] for key in table if any(key.lower() in text for text in texts))
    return next(hits, call.default)


def _cut(arguments: list[Any], _: Call) -> list[Any]:
    value, length = _padded(arguments, 2)
    if length is None:
        return listed(value) if isinstance(value, (str, list)) else []
    text = next(iter(listed(value)), None)
    if not isinstance(text, str) or not is_integer(length):
        return []
    return [text[:length], text[length:]] if len(text) > length else [text]


# Those of tvgrabpyAPI's own that need none of its tables. Four of them only logged.
SOURCE_FILE_FUNCTIONS: dict[int, Function] = {
    105: _by_keyword,
    106: _cut,
    109: FUNCTIONS[1],
    **dict.fromkeys((107, 108, 201, 202), lambda *_: None),
}
