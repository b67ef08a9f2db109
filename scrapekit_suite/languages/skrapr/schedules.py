"""Five-field cron expressions. Nothing here starts a run: that is for whoever reads them."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from scrapekit_suite.languages.skrapr.errors import BadValueError


class _Field(NamedTuple):
    name: str
    first: int
    last: int
    words: tuple[str, ...] = ()


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day", 1, 31),
    _Field("month", 1, 12, tuple("jan feb mar apr may jun jul aug sep oct nov dec".split())),
    _Field("weekday", 0, 7, tuple("sun mon tue wed thu fri sat".split())),
)
_VALUE = "[0-9]{1,2}|[a-z]{3}"
_RANGE = re.compile(rf"(?:\*|({_VALUE})(?:-({_VALUE}))?)(?:/([0-9]{{1,2}}))?")
_HINT = "write minute, hour, day, month and weekday, such as '5 * * * *' or '0 3 * * mon-fri'"


@dataclass(frozen=True, slots=True)
class Schedule:
    """Weekdays count from Sunday, which is 0.

    >>> Schedule.parse("*/30 9 * * MON-FRI").matches(datetime(2024, 1, 5, 9, 30))
    True
    """

    expression: str
    minutes: frozenset[int]
    hours: frozenset[int]
    days: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]

    @classmethod
    def parse(cls, expression: str) -> "Schedule":
        """Raises ValueError."""
        texts = expression.lower().split()
        if len(texts) != len(_FIELDS):
            raise BadValueError(f"a cron expression has 5 fields, not {len(texts)}", _HINT)
        minutes, hours, days, months, weekdays = map(_values, texts, _FIELDS)
        return cls(expression, minutes, hours, days, months, frozenset(d % 7 for d in weekdays))

    def matches(self, moment: datetime) -> bool:
        """Whether a run is due in that minute."""
        by_day, by_weekday = moment.day in self.days, moment.isoweekday() % 7 in self.weekdays
        # As in cron: when both the day and the weekday are named, either will do.
        either = not any(text.startswith("*") for text in self.expression.split()[2::2])
        return (
            moment.minute in self.minutes
            and moment.hour in self.hours
            and moment.month in self.months
            and ((by_day or by_weekday) if either else (by_day and by_weekday))
        )


def _values(text: str, field: _Field) -> frozenset[int]:
    values: set[int] = set()
    for part in text.split(","):
        if not (found := _RANGE.fullmatch(part)):
            raise _bad(part, field)
        start, end, step = found.groups()
        first = _number(start, field) if start else field.first
        last = _number(end, field) if end else first if start and not step else field.last
        if field.name == "weekday" and last == 0 < first:
            last = 7
        if not field.first <= first <= last <= field.last or int(step or 1) == 0:
            raise _bad(part, field)
        values.update(range(first, last + 1, int(step or 1)))
    return frozenset(values)


def _number(text: str, field: _Field) -> int:
    if text in field.words:
        return field.first + field.words.index(text)
    if not text.isdecimal():
        raise _bad(text, field)
    return int(text)


def _bad(part: str, field: _Field) -> BadValueError:
    message = f"{part!r} is no cron {field.name}, which runs from {field.first} to {field.last}"
    return BadValueError(message, _HINT)
