"""A table's columns and indexes, which grow to fit the rows.

The layout is read afresh in each transaction, so others may change it in between.
"""

import re
import secrets
from collections.abc import Iterable, Sequence
from typing import Any

from scrapekit_suite.storage.cells import KINDS, Declared, Kind, kind_of
from scrapekit_suite.storage.sql.columns import NO_FIT, Column
from scrapekit_suite.storage.sql.dialect import DatabaseError, Description, Dialect, TableName
from scrapekit_suite.storage.sql.names import KEY, MORE, name_for, spill_of, stand_in_for

# It stands in the name of each index that we make, with whether we made the table.
LAYOUT_VERSION = 1
_OUR_INDEX = re.compile(r"scrapekit_v(\d+)_(own|guest)_")
# A row of PostgreSQL must fit a page of 8 kB, whatever its values.
MAX_COLUMNS = 300


class Layout:
    def __init__(self, dialect: Dialect, name: TableName, found: Description) -> None:
        self.dialect, self.name, self.quoted = dialect, name, dialect.quote(name)
        self.columns, self.uniques, self.why_fixed = found.columns, found.uniques, found.why_fixed
        marks = [mark for mark in map(_OUR_INDEX.match, found.index_names) if mark]
        if any(int(mark[1]) > LAYOUT_VERSION for mark in marks):
            raise DatabaseError(f"a newer scrapekit_suite made the table {name}")
        self.is_ours = any(mark[2] == "own" for mark in marks)
        for column in self.columns.values():
            column.is_users = not self.is_ours
        # The text columns that are known to hold a value.
        self._in_use: set[str] = set()
        self._places: dict[tuple[str, ...], dict[str, str]] = {}
        # The keys that get no index of ours.
        self._unindexed = set(found.deferred)

    @classmethod
    def read(cls, dialect: Dialect, name: TableName) -> "Layout | None":
        found = dialect.describe(name)
        return cls(dialect, name, found) if found else None

    @classmethod
    def create(cls, dialect: Dialect, name: TableName) -> "Layout":
        key = dialect.new_column(name, "text")
        dialect.run(f"CREATE TABLE {dialect.quote(name)} ({KEY} {key.sql_type})")
        layout = cls(dialect, name, Description({KEY: key}))
        layout.is_ours = True
        layout.make_unique([KEY])
        return layout

    def places_of(self, fields: Iterable[str]) -> dict[str, str]:
        """Each field's column. To some databases, names that differ only in case are one."""
        names = tuple(fields)
        if names not in self._places:
            places = {field: name_for(field) for field in names}
            taken = set(places.values()).intersection(self.columns)
            folded = {column.lower(): column for column in self.columns}
            for field, name in places.items():
                twin = folded.setdefault(name.lower(), name)
                if twin != name and name not in self.columns:
                    own = stand_in_for(field)
                    is_free = not (self.is_ours or twin in taken or own in self.columns)
                    places[field] = twin if is_free else own
                taken.add(places[field])
            # Items may each have other fields.
            if len(self._places) > MAX_COLUMNS:
                self._places.clear()
            self._places[names] = places
        return self._places[names]

    def make_room(self, fields: dict[str, Any], declared: Declared) -> None:
        """Give each field a column, and give our columns the types that the values need."""
        for field, name in self.places_of(fields).items():
            cell = fields[field]
            if name not in self.columns:
                if self.is_full:
                    self.add(MORE, "json")
                    continue
                self.add(name, self._first_kind(cell, declared.get(field)))
            if cell is None or not self.is_ours:
                continue
            kind = self.columns[name].kind
            if kind == "text" and name not in self._in_use:
                self._settle(name, cell)
            elif kind == "integer" and kind_of(cell) in ("float", "decimal"):
                self._widen(name, cell)

    @property
    def is_full(self) -> bool:
        return len(self.columns) >= MAX_COLUMNS

    def add(self, name: str, kind: Kind) -> None:
        if name in self.columns:
            return
        self.require_changeable(name)
        column = self._new_column(kind)
        added = f"{self.dialect.quote(name)} {column.sql_type}"
        self.dialect.run(f"ALTER TABLE {self.quoted} ADD COLUMN {added}")
        self.columns[name] = column
        self._places.clear()

    def require_changeable(self, new_column: str) -> None:
        if self.why_fixed:
            message = f"{self.name} has no column {new_column!r}, and it cannot be added"
            raise DatabaseError(f"{message}: {self.why_fixed}")

    def make_unique(self, names: Sequence[str]) -> None:
        """Give the columns a unique index if we may. Rows can be matched without, only slower."""
        members = frozenset(names)
        if members in self.uniques or members in self._unindexed:
            return
        # The names of indexes are shared by all tables, and outlive a table's renaming.
        owner = "own" if self.is_ours else "guest"
        index = f"scrapekit_v{LAYOUT_VERSION}_{owner}_{secrets.token_hex(6)}"
        listed = ", ".join(map(self.dialect.quote, names))
        if self.dialect.attempt([f"CREATE UNIQUE INDEX {index} ON {self.quoted} ({listed})"]):
            self.uniques.add(members)
        else:
            self.require_no_repeats(names)
            self._unindexed.add(members)

    def require_no_repeats(self, names: Sequence[str]) -> None:
        quoted = [self.dialect.quote(name) for name in names]
        listed, filled = ", ".join(quoted), " AND ".join(f"{name} IS NOT NULL" for name in quoted)
        repeats = f"SELECT 1 FROM {self.quoted} WHERE {filled} GROUP BY {listed}"
        if self.dialect.run(f"{repeats} HAVING count(*) > 1 LIMIT 1"):
            message = f"the table {self.name} has several rows with the same {listed}"
            raise DatabaseError(f"{message}: remove those, or choose another key")

    def _new_column(self, kind: Kind) -> Column:
        column = self.dialect.new_column(self.name, kind)
        column.is_users = not self.is_ours
        return column

    def _first_kind(self, cell: Any, declared_type: type | None) -> Kind:
        declared = KINDS.get(declared_type)
        # Only a value tells whether times have a zone.
        if declared and declared != "datetime":
            return declared
        if cell is None:
            return "text"
        kind = kind_of(cell)
        return "text" if self._new_column(kind).stored(cell) is NO_FIT else kind

    def _settle(self, name: str, cell: Any) -> None:
        """Give a column that was made for nulls the type of its first value."""
        self._in_use.add(name)
        wanted = self._new_column(self._first_kind(cell, None))
        if wanted.kind == "text":
            return
        filled = f"{self.dialect.quote(name)} IS NOT NULL"
        if not self.dialect.run(f"SELECT 1 FROM {self.quoted} WHERE {filled} LIMIT 1"):
            self._try_to_change(name, wanted, is_empty=True)

    def _widen(self, name: str, cell: Any) -> None:
        """Let a column of whole numbers take a fraction, as prices often need."""
        if self.columns[name].stored(cell) is NO_FIT and spill_of(name) not in self.columns:
            self._try_to_change(name, self._new_column("decimal"), is_empty=False)

    def _try_to_change(self, name: str, column: Column, *, is_empty: bool) -> None:
        """Change a column's type, unless a user's view or index forbids it."""
        changes = self.dialect.type_changes(name, column.sql_type, is_empty=is_empty)
        statements = [f"ALTER TABLE {self.quoted} {change}" for change in changes]
        if statements and self.dialect.attempt(statements):
            self.columns[name] = column
