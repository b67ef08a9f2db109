"""One table within one transaction: it is made, grown to fit the rows, and written.

The layout is read afresh each time, under the writers' lock, so others may change it in between.
"""

import json
import re
import secrets
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, IntegrityError

from scrapekit_suite.storage.cells import KINDS, Declared, JsonText, Kind, json_text, kind_of
from scrapekit_suite.storage.sql.columns import (
    KEY,
    MORE,
    NO_FIT,
    Column,
    name_for,
    spill_of,
    stand_in_for,
)
from scrapekit_suite.storage.sql.database import DatabaseError, Row

# It stands in the name of the index on our key column, with whether we made the table.
LAYOUT_VERSION = 1
_OUR_INDEX = re.compile(r"scrapekit_v(\d+)_(own|guest)_")
# A row of PostgreSQL must fit a page of 8 kB, whatever its values.
MAX_COLUMNS = 300


class Table:
    def __init__(self, connection: sa.Connection, name: str, declared: Declared) -> None:
        self._connection = connection
        self._is_sqlite = connection.dialect.name == "sqlite"
        self._quote = connection.dialect.identifier_preparer.quote_identifier
        self._name = name_for(name)
        self._declared = declared
        self._columns: dict[str, Column] = {}
        self._uniques: set[frozenset[str]] = set()
        self._is_ours = False
        # The text columns that are known to hold a value.
        self._in_use: set[str] = set()
        self._places: dict[tuple[str, ...], dict[str, str]] = {}
        if sa.inspect(connection).has_table(self._name):
            self._reflect()
        else:
            self._run(f"CREATE TABLE {self._quote(self._name)} ({KEY} TEXT)")
            self._columns[KEY], self._is_ours = self._column("text"), True
            self._make_unique([KEY])

    def write(self, rows: Sequence[Row]) -> None:
        for row in rows:
            self._make_room(row)
        # Neighbours only, so that the last version of an item wins.
        for (unique, names), alike in groupby(
            map(self._record, rows), lambda record: (record[0], tuple(record[1]))
        ):
            self._upsert(unique, names, [values.values() for _, values in alike])

    def _reflect(self) -> None:
        inspector = sa.inspect(self._connection)
        for column in inspector.get_columns(self._name):
            self._columns[column["name"]] = Column.reflected(column["type"], self._is_sqlite)
        indexes = inspector.get_indexes(self._name)
        for index in indexes:
            if ours := _OUR_INDEX.match(index["name"] or ""):
                if int(ours[1]) > LAYOUT_VERSION:
                    raise DatabaseError(f"a newer scrapekit_suite made the table {self._name}")
                self._is_ours |= ours[2] == "own"
        uniques: list[Any] = [
            index["column_names"]
            for index in indexes
            if index["unique"] and not any("where" in at for at in index.get("dialect_options", {}))
        ]
        if not self._is_ours:
            uniques += [at["column_names"] for at in inspector.get_unique_constraints(self._name)]
            uniques.append(inspector.get_pk_constraint(self._name)["constrained_columns"])
        self._uniques = set(map(frozenset, uniques))

    def _places_of(self, fields: Iterable[str]) -> dict[str, str]:
        """Each field's column. Names that differ only in case are one name to SQLite."""
        names = tuple(fields)
        if names not in self._places:
            places = {field: name_for(field) for field in names}
            taken = set(places.values()).intersection(self._columns)
            folded = {column.lower(): column for column in self._columns}
            for field, name in places.items():
                twin = folded.setdefault(name.lower(), name)
                if twin != name and name not in self._columns:
                    own = stand_in_for(field)
                    is_free = not (self._is_ours or twin in taken or own in self._columns)
                    places[field] = twin if is_free else own
                taken.add(places[field])
            self._places[names] = places
        return self._places[names]

    def _make_room(self, row: Row) -> None:
        for field, name in self._places_of(row.fields).items():
            cell = row.fields[field]
            if name not in self._columns and not self._add(name, self._first(field, cell)):
                continue
            if cell is None:
                continue
            column = self._columns[name]
            if column.kind == "text":
                if name not in self._in_use:
                    self._settle(name, cell)
                if not column.size:
                    continue
            if column.stored(cell) is NO_FIT and not self._widen(name, cell):
                self._add(spill_of(name), self._column("text"))

    def _first(self, field: str, cell: Any) -> Column:
        declared = KINDS.get(self._declared.get(field))
        # Only a value tells whether times have a zone.
        if declared and declared != "datetime":
            return self._column(declared)
        return self._column("text") if cell is None else Column.made_for(cell, self._is_sqlite)

    def _settle(self, name: str, cell: Any) -> None:
        """A column that was made for nulls takes the type of its first value."""
        self._in_use.add(name)
        wanted = Column.made_for(cell, self._is_sqlite)
        if not self._is_ours or wanted.sql_type == "TEXT":
            return
        table, column = self._quote(self._name), self._quote(name)
        if not self._run(f"SELECT 1 FROM {table} WHERE {column} IS NOT NULL LIMIT 1").first():
            changes = [f"DROP COLUMN {column}", f"ADD COLUMN {column} {wanted.sql_type}"]
            retype = [f"ALTER COLUMN {column} TYPE {wanted.sql_type} USING NULL"]
            self._try_to_change(name, wanted, changes if self._is_sqlite else retype)

    def _widen(self, name: str, cell: Any) -> bool:
        """Whole numbers followed by a fraction are common, and belong in one column."""
        is_wider = self._columns[name].kind == "integer" and kind_of(cell) in ("float", "decimal")
        if self._is_sqlite or not (self._is_ours and is_wider):
            return False
        change = f"ALTER COLUMN {self._quote(name)} TYPE NUMERIC"
        return spill_of(name) not in self._columns and self._try_to_change(
            name, self._column("decimal"), [change]
        )

    def _try_to_change(self, name: str, column: Column, changes: list[str]) -> bool:
        """A user's view or index may forbid it."""
        try:
            with self._connection.begin_nested():
                for change in changes:
                    self._run(f"ALTER TABLE {self._quote(self._name)} {change}")
        except DBAPIError:
            return False
        self._columns[name] = column
        return True

    def _add(self, name: str, column: Column) -> bool:
        if name in self._columns:
            return True
        if len(self._columns) >= MAX_COLUMNS and name not in (KEY, MORE):
            self._add(MORE, self._column("json"))
            return False
        table = self._quote(self._name)
        self._run(f"ALTER TABLE {table} ADD COLUMN {self._quote(name)} {column.sql_type}")
        self._columns[name] = column
        self._places.clear()
        return True

    def _record(self, row: Row) -> tuple[tuple[str, ...], dict[str, Any]]:
        """The columns to upsert on, and the values."""
        values: dict[str, Any] = {}
        more: dict[str, Any] = {}
        places, columns = self._places_of(row.fields), self._columns
        for field, cell in row.fields.items():
            name, stored = places[field], NO_FIT
            if name in columns:
                stored = None if cell is None else columns[name].stored(cell)
                values[name] = None if stored is NO_FIT else stored
                if (spill := spill_of(name)) in columns:
                    values[spill] = columns[spill].stored(cell) if stored is NO_FIT else None
                    continue
            if stored is NO_FIT:
                more[field] = json.loads(cell) if isinstance(cell, JsonText) else cell
        if MORE in columns:
            values[MORE] = columns[MORE].stored(JsonText(json_text(more))) if more else None
        return self._identify(row, places, values), values

    def _identify(
        self, row: Row, places: dict[str, str], values: dict[str, Any]
    ) -> tuple[str, ...]:
        if not self._is_ours and row.has_key:
            # The rows that a user's table already has are known by their own columns only.
            own = tuple(places[field] for field in row.key)
            if all(values.get(name) is not None for name in own):
                return self._make_unique(own)
        identity = row.identity()
        if identity is None and values:
            return ()
        self._add(KEY, self._column("text"))
        values[KEY] = identity
        return self._make_unique([KEY])

    def _make_unique(self, names: Sequence[str]) -> tuple[str, ...]:
        if frozenset(names) not in self._uniques:
            # The names of indexes are shared by all tables, and outlive a table's renaming.
            owner = "own" if self._is_ours else "guest"
            index = f"scrapekit_v{LAYOUT_VERSION}_{owner}_{secrets.token_hex(6)}"
            listed = ", ".join(map(self._quote, names))
            try:
                self._run(f"CREATE UNIQUE INDEX {index} ON {self._quote(self._name)} ({listed})")
            except IntegrityError:
                message = f"the table {self._name} has several rows with the same {listed}"
                raise DatabaseError(f"{message}: remove those, or choose another key") from None
            self._uniques.add(frozenset(names))
        return tuple(names)

    def _upsert(
        self, unique: tuple[str, ...], names: tuple[str, ...], records: list[Iterable[Any]]
    ) -> None:
        # Parameters are numbered, since a field's name may be anything.
        keys = {name: f"c{number}" for number, name in enumerate(names)}
        columns = (sa.Column[Any](name, key=key, quote=True) for name, key in keys.items())
        table = sa.Table(self._name, sa.MetaData(), *columns, quote=True)
        insert = _insert_for(self._is_sqlite)(table)
        if unique:
            insert = insert.on_conflict_do_update(
                index_elements=[table.c[keys[name]] for name in unique],
                set_={table.c[key]: insert.excluded[key] for key in keys.values()},
            )
        self._connection.execute(
            insert, [dict(zip(keys.values(), record, strict=True)) for record in records]
        )

    def _column(self, kind: Kind) -> Column:
        return Column(kind, self._is_sqlite)

    def _run(self, statement: str) -> sa.CursorResult[Any]:
        return self._connection.exec_driver_sql(statement)


def _insert_for(is_sqlite: bool) -> Any:
    if is_sqlite:
        from sqlalchemy.dialects import sqlite

        return sqlite.insert
    from sqlalchemy.dialects import postgresql

    return postgresql.insert
