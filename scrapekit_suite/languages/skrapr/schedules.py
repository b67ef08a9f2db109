"""Five-field cron expressions. Nothing here starts a run: that is for whoever reads them."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from cronsim import CronSim, CronSimError

from scrapekit_suite.languages.skrapr.errors import BadValueError

_FIELDS = {
    "minute": "0 to 59",
    "hour": "0 to 23",
    "day": "1 to the end of its month",
    "month": "1 to 12",
    "weekday": "0 to 7",
}
# cronsim also knows "last" and "nth" days, which a crontab cannot hold.
_EXTENSION = re.compile(r"#|(?<![a-z])l", re.IGNORECASE)
_UP_TO_SUNDAY = re.compile(r"\b([1-7]|mon|tue|wed|thu|fri|sat)-(?:0|sun)\b", re.IGNORECASE)
_HINT = "write minute, hour, day, month and weekday, such as '5 * * * *' or '0 3 * * mon-fri'"


@dataclass(frozen=True, slots=True)
class Schedule:
    """When a definition asks to be run. Weekdays count from Sunday, which is 0.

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
        """Read a cron expression, or raise ValueError."""
        count = len(expression.split())
        if count != len(_FIELDS):
            raise BadValueError(f"a cron expression has 5 fields, not {count}", _HINT)
        if _EXTENSION.search(expression):
            raise BadValueError("L and # are not part of a standard cron expression", _HINT)
        try:
            cron = _runs_after(datetime.min, expression)
        except CronSimError:
            raise BadValueError(_bad_field(expression), _HINT) from None
        return cls(
            expression,
            frozenset(cron.minutes),
            frozenset(cron.hours),
            frozenset(cron.days),
            frozenset(cron.months),
            frozenset(day % 7 for day in cron.weekdays if isinstance(day, int)),
        )

    def matches(self, moment: datetime) -> bool:
        """Whether a run is due in that minute."""
        minute = moment.replace(second=0, microsecond=0, tzinfo=None)
        return next(_runs_after(minute - timedelta(seconds=1), self.expression), None) == minute


def _bad_field(expression: str) -> str:
    """Name the field that cronsim refuses on its own, or else the day, as in 31 February."""
    texts = dict(zip(_FIELDS, expression.split(), strict=True))
    culprit = "day"
    for field, text in texts.items():
        try:
            _runs_after(datetime.min, " ".join(text if name == field else "*" for name in _FIELDS))
        except CronSimError:
            culprit = field
            break
    return f"{texts[culprit]!r} is no cron {culprit}, which runs from {_FIELDS[culprit]}"


def _runs_after(moment: datetime, expression: str) -> CronSim:
    *fields, weekdays = expression.split()
    # cronsim takes the Sunday of `fri-sun` for day 0, and so refuses the range.
    return CronSim(" ".join([*fields, _UP_TO_SUNDAY.sub(r"\1-7", weekdays)]), moment)
