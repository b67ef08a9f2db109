"""A SQL column, and which values it can hold without loss."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

from scrapekit_suite.storage.cells import Kind, exact_float, kind_of, text_of

# What a column gives for a value that it cannot hold.
NO_FIT: Any = object()
NUMBERS = ("integer", "float", "decimal")
MOMENTS = ("date", "datetime", "zoned")

_PARSERS: dict[Kind, Callable[[str], Any]] = {
    "integer": int,
    "float": Decimal,
    "decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "zoned": datetime.fromisoformat,
}
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}


@dataclass(kw_only=True)
class Column:
    """A dialect's subclass adapts `stored` to its database and driver."""

    kind: Kind
    sql_type: str
    # Characters of text, or bits of an integer.
    size: int | None = None
    # A user who chose the type wants values in it, so more of them are converted.
    is_users: bool = False
    is_not_null: bool = False
    has_default: bool = False
    # The database computes its values.
    is_generated: bool = False
    # It takes a value in a new row only.
    is_insert_only: bool = False
    # Only the database knows which values it holds: see `Dialect.refused`.
    needs_asking: bool = False

    def stored(self, cell: Any) -> Any:
        """The cell as a value of this column's kind, or `NO_FIT`."""
        if self.kind in ("text", "json"):
            text = str(text_of(cell))
            return NO_FIT if self.size and len(text) > self.size else text
        kind = kind_of(cell)
        if kind == "text":
            cell = self._read_loosely(cell) if self.is_users else self._read_exactly(cell)
            if cell is NO_FIT:
                return NO_FIT
            kind = kind_of(cell)
        if self.kind in NUMBERS and kind in NUMBERS:
            return self._number(cell)
        if self.kind in MOMENTS and kind in MOMENTS:
            return self._moment(cell, kind)
        if self.is_users and self.kind in NUMBERS and kind == "boolean":
            return self._number(int(cell))
        if self.is_users and self.kind == "boolean" and kind in NUMBERS and cell in (0, 1):
            return bool(cell)
        return cell if self.kind == kind else NO_FIT

    def _read_exactly(self, text: str) -> Any:
        return _parsed(text, self.kind)

    def _read_loosely(self, text: str) -> Any:
        if self.kind in NUMBERS:
            return _parsed(text, "decimal")
        if self.kind == "boolean":
            return _TRUTHS.get(text.lower(), NO_FIT)
        if self.kind == "bytes":
            return text_of(text).encode()
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            return NO_FIT

    def _number(self, number: Any) -> Any:
        if self.kind == "float":
            exact = exact_float(number)
            return NO_FIT if exact is None else exact
        if self.kind == "decimal":
            return Decimal(str(number))
        limit = 2 ** ((self.size or 64) - 1)
        return int(number) if -limit <= number < limit and number == int(number) else NO_FIT

    def _moment(self, moment: Any, kind: Kind) -> Any:
        if kind == self.kind:
            return moment
        if self.kind == "date":
            is_only_a_day = moment.time() == time() and (self.is_users or kind == "datetime")
            return moment.date() if is_only_a_day else NO_FIT
        # A column of ours must not mix times that have a zone with times that have none.
        if not self.is_users and "zoned" in (kind, self.kind):
            return NO_FIT
        if kind == "date":
            return datetime.combine(moment, time())
        if kind == "datetime":
            return moment
        try:
            return moment.astimezone(UTC).replace(tzinfo=None)
        except OverflowError:
            return NO_FIT


def _parsed(text: str, kind: Kind) -> Any:
    """The value of text that reads back the same: "7" is a number, and "007" is not."""
    try:
        cell = _PARSERS[kind](text)
    except (KeyError, ValueError, ArithmeticError):
        return NO_FIT
    is_odd = isinstance(cell, Decimal) and (not cell.is_finite() or "E" in text)
    return NO_FIT if is_odd or text_of(cell) != text else cell
