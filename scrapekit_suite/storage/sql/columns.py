"""SQL columns: their names, their types, and which values each can hold without loss."""

import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple, Self

from sqlalchemy import types

from scrapekit_suite.storage.cells import Kind, digest_of, exact_float, json_text, kind_of, text_of

KEY = "_key"
# The fields for which there is no room, as one JSON object.
MORE = "_more"
# Ends the name of the column for a field's values that do not fit its own.
SPILL = "__text"
NO_FIT = object()

# In SQLite and in PostgreSQL. To SQLite, a plain JSON column would be one for numbers.
SQL_TYPES: dict[Kind, tuple[str, str]] = {
    "boolean": ("BOOLEAN", "BOOLEAN"),
    "integer": ("INTEGER", "BIGINT"),
    "float": ("REAL", "DOUBLE PRECISION"),
    "decimal": ("NUMERIC", "NUMERIC"),
    "date": ("DATE", "DATE"),
    "datetime": ("DATETIME", "TIMESTAMP"),
    "zoned": ("DATETIME", "TIMESTAMPTZ"),
    "text": ("TEXT", "TEXT"),
    "json": ("TEXT", "JSONB"),
    "bytes": ("BLOB", "BYTEA"),
}
_REFLECTED: dict[type, Kind] = {
    types.Boolean: "boolean",
    types.Integer: "integer",
    types.Float: "float",
    types.Numeric: "decimal",
    types.DateTime: "datetime",
    types.Date: "date",
    types.JSON: "json",
    types.LargeBinary: "bytes",
}
_PARSERS: dict[Kind, Callable[[str], Any]] = {
    "integer": int,
    "float": Decimal,
    "decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "zoned": datetime.fromisoformat,
}
_NUMBERS = ("integer", "float", "decimal")
_LONGEST_NAME = 63
# Ours, the databases' own, and what SQLAlchemy would take for a parameter.
_UNUSABLE = re.compile(
    rf"\A(?:|{KEY}|{MORE}|[cx]m(?:in|ax)|ctid|tableoid)\Z|{SPILL}\Z|\Asqlite_"
    r"|%\(|__\[|[\0\ud800-\udfff]",
    re.IGNORECASE,
)
_NOT_IN_JSONB = re.compile(r"\\\\|\\u(?:0000|d[89a-f])")


def name_for(wanted: str) -> str:
    is_usable = not _UNUSABLE.search(wanted) and len(wanted.encode()) <= _LONGEST_NAME
    return wanted if is_usable else stand_in_for(wanted)


def stand_in_for(wanted: str) -> str:
    """A name that is the same in every run, and no other field's."""
    start = re.sub(r"(?i)\W|(?<=\Asqlite)_", "", wanted.replace(" ", "_")).encode()[:48]
    return f"{start.decode(errors='ignore')}_{digest_of(wanted)[:8]}"


@lru_cache(maxsize=4096)
def spill_of(column: str) -> str:
    fits = len(column.encode()) + len(SPILL) <= _LONGEST_NAME
    return (column if fits else stand_in_for(column)) + SPILL


class Column(NamedTuple):
    kind: Kind
    is_sqlite: bool
    # Characters of text, or bits of an integer.
    size: int | None = None
    # SQLite allows a column with no type, which keeps numbers and text as they come.
    is_untyped: bool = False

    @classmethod
    def reflected(cls, sql_type: Any, is_sqlite: bool) -> Self:
        """A type that we do not know is given text, for the database to read."""
        if is_sqlite and isinstance(sql_type, types.NullType):
            return cls("text", is_sqlite, is_untyped=True)
        known = [kind for base, kind in _REFLECTED.items() if isinstance(sql_type, base)]
        kind: Kind = known[0] if known else "text"
        if kind == "integer" and not is_sqlite and not isinstance(sql_type, types.BigInteger):
            return cls(kind, is_sqlite, 16 if isinstance(sql_type, types.SmallInteger) else 32)
        if kind == "datetime" and sql_type.timezone:
            kind = "zoned"
        return cls(kind, is_sqlite, None if is_sqlite else getattr(sql_type, "length", None))

    @classmethod
    def made_for(cls, cell: Any, is_sqlite: bool) -> Self:
        column = cls(kind_of(cell), is_sqlite)
        return cls("text", is_sqlite) if column.stored(cell) is NO_FIT else column

    @property
    def sql_type(self) -> str:
        return SQL_TYPES[self.kind][not self.is_sqlite]

    def stored(self, cell: Any) -> Any:
        """What to hand the driver, or `NO_FIT`."""
        own, kind = self.kind, kind_of(cell)
        if self.is_untyped and kind in ("boolean", "integer", "float", "bytes"):
            return cell
        if own == "text" or (own == "json" and self.is_sqlite):
            text = str(text_of(cell))
            text = text if self.is_sqlite else text.replace("\0", r"\u0000")
            return NO_FIT if self.size and len(text) > self.size else text
        if own == "json":
            text = cell if kind == "json" else json_text(text_of(cell) if kind == "bytes" else cell)
            return _NOT_IN_JSONB.sub(lambda at: at[0] if at[0] == "\\\\" else "\\" + at[0], text)
        if kind == "text":
            return self._parsed(cell)
        if own in _NUMBERS and kind in _NUMBERS:
            return self._number(cell, kind)
        if self.is_sqlite and isinstance(cell, date) and own in ("date", "datetime", "zoned"):
            return cell.isoformat()
        return cell if own == kind else NO_FIT

    def _parsed(self, text: str) -> Any:
        """Only text that reads back the same: "7" is a number, and "007" is not."""
        try:
            cell = _PARSERS[self.kind](text)
        except (KeyError, ValueError, ArithmeticError):
            return NO_FIT
        is_odd = isinstance(cell, Decimal) and (not cell.is_finite() or "E" in text)
        return NO_FIT if is_odd or text_of(cell) != text else self.stored(cell)

    def _number(self, number: Any, kind: Kind) -> Any:
        if self.kind != "float" and kind == "integer":
            return NO_FIT if self.size and number.bit_length() >= self.size else number
        if self.kind == "float" or self.is_sqlite:
            exact = exact_float(number)
            return NO_FIT if exact is None else exact
        if self.kind == "decimal":
            return Decimal(str(number))
        return NO_FIT
