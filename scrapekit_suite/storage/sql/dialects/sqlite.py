"""SQLite, through the standard library."""

import re
import sqlite3
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode

from scrapekit_suite.storage.cells import Kind, exact_float, kind_of
from scrapekit_suite.storage.sql.columns import MOMENTS, NO_FIT, Column
from scrapekit_suite.storage.sql.dialect import (
    LOCK_SECONDS,
    DatabaseError,
    Description,
    Dialect,
    TableName,
)
from scrapekit_suite.storage.sql.names import name_for

# In an ordinary table and in a STRICT one. To SQLite, a JSON column would be one for numbers.
_TYPES: dict[Kind, tuple[str, str]] = {
    "boolean": ("BOOLEAN", "INTEGER"),
    "integer": ("INTEGER", "INTEGER"),
    "float": ("REAL", "REAL"),
    "decimal": ("NUMERIC", "REAL"),
    "date": ("DATE", "TEXT"),
    "datetime": ("DATETIME", "TEXT"),
    "zoned": ("DATETIME", "TEXT"),
    "text": ("TEXT", "TEXT"),
    "json": ("TEXT", "TEXT"),
    "bytes": ("BLOB", "BLOB"),
}
# A type's name may be any words. The first four patterns are SQLite's own rules, in its order.
_KINDS: dict[str, Kind] = {
    "INT": "integer",
    "CHAR|CLOB|TEXT": "text",
    "BLOB": "bytes",
    "REAL|FLOA|DOUB": "float",
    "NUM|DEC": "decimal",
    "BOOL": "boolean",
    "DATETIME|TIMESTAMP": "datetime",
    "DATE": "date",
}
_NUMBER = re.compile(r"\s*[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?\s*", re.ASCII)


@dataclass(kw_only=True)
class SqliteColumn(Column):
    # It has no type, or ANY, and keeps numbers and text as they come.
    is_untyped: bool = False
    # It has a type such as UUID or JSON, which turns text that looks like a number into one.
    reads_numbers: bool = False
    # Other columns for whole numbers take a fraction too.
    is_whole_only: bool = False

    def stored(self, cell: Any) -> Any:
        if self.is_untyped and kind_of(cell) in ("boolean", "integer", "float", "bytes"):
            return cell
        value = super().stored(cell)
        if self.reads_numbers and _NUMBER.fullmatch(value):
            return SqliteColumn(kind="decimal", sql_type="NUMERIC").stored(cell)
        if self.kind in MOMENTS and isinstance(value, date):
            is_kept_as_written = isinstance(cell, str) and not _NUMBER.fullmatch(cell)
            return cell if is_kept_as_written else value.isoformat()
        return value

    def _number(self, number: Any) -> Any:
        if self.kind == "float" or self.is_whole_only:
            return super()._number(number)
        if -(2**63) <= number < 2**63 and number == int(number):
            return int(number)
        exact = exact_float(number)
        return NO_FIT if exact is None else exact

    def _moment(self, moment: Any, kind: Kind) -> Any:
        return moment


class Sqlite(Dialect):
    driver_error = sqlite3.Error
    file: Path

    def __init__(self, url: str) -> None:
        location, _, query = url.partition("://")[2].partition("?")
        host, _, path = location.partition("/")
        options = dict(parse_qsl(query))
        if options.pop("uri", None):
            path = path.removeprefix("file:")
        if host:
            raise DatabaseError("the path of a SQLite file comes after three slashes")
        if not path or ":memory:" in path or options.get("mode") == "memory":
            raise DatabaseError("a database in memory would be lost when the run ends")
        file = Path(unquote(path))
        self.file = (file.expanduser() if path.startswith("~/") else file).absolute()
        self.address = self.file.name
        self._uri = f"{self.file.as_uri()}?{urlencode(options, quote_via=quote)}"

    def connect(self) -> sqlite3.Connection:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        return sqlite3.connect(self._uri, LOCK_SECONDS, isolation_level=None, uri=True)

    def begin(self, *, takes_turn: bool) -> None:
        # Always, since a transaction that has read cannot wait for the lock later.
        self.run("BEGIN IMMEDIATE")

    def placeholder(self, number: int) -> str:
        return "?"

    def find(self, name: str) -> TableName:
        meant = name_for(re.sub(r"(?i)\Amain\.", "", name))
        query = "SELECT name FROM sqlite_master WHERE name = ? COLLATE NOCASE"
        for table in (name_for(name), meant):
            if found := self.run(query, table):
                return TableName(None, found[0][0])
        return TableName(None, meant)

    def describe(self, name: TableName) -> Description | None:
        found = self.run("SELECT * FROM pragma_table_xinfo(?)", name.table)
        if not found:
            return None
        indexes = self.run("SELECT * FROM pragma_index_list(?)", name.table)
        description = Description({}, [index[1] for index in indexes])
        for _, index, is_unique, _, is_partial in indexes:
            if is_unique and not is_partial:
                members = self.run("SELECT name FROM pragma_index_info(?)", index)
                description.uniques.add(frozenset(member for (member,) in members))
        primary = frozenset(row[1] for row in found if row[5])
        # The only primary key that needs no index is the row's own number.
        has_row_number = bool(primary) and primary not in description.uniques
        description.uniques.add(primary)
        form, is_strict = self._form_of(name)
        for _, column_name, sql_type, is_not_null, default, _, hidden in found:
            is_row_number = has_row_number and column_name in primary
            column = description.columns[column_name] = _column_of(sql_type, is_strict)
            column.is_whole_only |= is_row_number
            column.is_not_null = bool(is_not_null) or is_row_number
            column.has_default = default is not None or is_row_number
            column.is_generated = bool(hidden)
        if form != "table":
            description.why_fixed = "it is a view" if form == "view" else "it is a virtual table"
        return description

    def new_column(self, table: TableName, kind: Kind) -> Column:
        _, is_strict = self._form_of(table)
        return _column_of(_TYPES[kind][is_strict], is_strict)

    def type_changes(self, name: str, sql_type: str, *, is_empty: bool) -> list[str]:
        column = self.quote(name)
        return [f"DROP COLUMN {column}", f"ADD COLUMN {column} {sql_type}"] if is_empty else []

    def _form_of(self, name: TableName) -> tuple[str, bool]:
        """Whether it is a table, a view or virtual, and whether it is STRICT."""
        # As a statement, it gives no row in a SQLite that is older than STRICT.
        found = self.run(f"PRAGMA table_list({self.quote(name.table)})")
        return (found[0][2], bool(found[0][5])) if found else ("table", False)


def _column_of(sql_type: str, is_strict: bool) -> SqliteColumn:
    sql_type = sql_type.upper()
    if not sql_type or (is_strict and sql_type == "ANY"):
        return SqliteColumn(kind="text", sql_type=sql_type, is_untyped=True)
    for pattern, kind in _KINDS.items():
        if re.search(pattern, sql_type):
            return SqliteColumn(kind=kind, sql_type=sql_type, is_whole_only=is_strict)
    return SqliteColumn(kind="text", sql_type=sql_type, reads_numbers=True)


DIALECT = Sqlite
