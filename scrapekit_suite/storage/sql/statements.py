"""Inserts rows into a table, or updates those that it already has."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from scrapekit_suite.storage.sql.layout import Layout

# A row's values, by the names of their columns.
Values = dict[str, Any]


class Statements:
    """For rows that fill the columns `names`, and are matched on the columns `unique`."""

    def __init__(self, layout: Layout, unique: Sequence[str], names: Sequence[str]) -> None:
        self._layout, self._dialect, self._unique = layout, layout.dialect, unique
        columns = layout.columns
        self._inserted = [name for name in names if not columns[name].is_generated]
        self._changed = [
            name
            for name in self._inserted
            if name not in unique and not columns[name].is_insert_only
        ]
        listed = ", ".join(map(self._dialect.quote, self._inserted))
        self._insert = f"INSERT INTO {layout.quoted} ({listed}) {self._dialect.insert_option}"

    def save(self, rows: Sequence[Values]) -> None:
        if self._unique and not self._can_upsert():
            self._update_or_insert(rows)
            return
        marks = self._marks()
        statement = f"{self._insert} VALUES ({', '.join(next(marks) for _ in self._inserted)})"
        if self._unique:
            statement += " " + self._dialect.upsert_clause(self._unique, self._changed)
        self._run(statement, self._inserted, rows)

    def without_rows(self) -> Iterator[str]:
        """Statements that touch no row, and fail as `save` would for a missing right or a view."""
        if self._inserted:
            nulls = ", ".join("NULL" for _ in self._inserted)
            yield f"{self._insert} SELECT {nulls} WHERE 1 = 0"
        if self._unique:
            quote, table = self._dialect.quote, self._layout.quoted
            read = ", ".join(map(quote, [*self._unique, *self._changed]))
            yield f"SELECT {read} FROM {table} WHERE 1 = 0"
            if self._changed:
                changes = ", ".join(f"{quote(name)} = NULL" for name in self._changed)
                yield f"UPDATE {table} SET {changes} WHERE 1 = 0"

    def stored_value(self, name: str, row: Values) -> Any:
        """What a column holds in the stored row that this one matches, as text."""
        column = f"CAST({self._dialect.quote(name)} AS TEXT)"
        query = f"SELECT {column} FROM {self._layout.quoted} WHERE {self._match(self._marks())}"
        found = self._dialect.run(query, *(row[member] for member in self._unique))
        return found[0][0] if found else None

    def _can_upsert(self) -> bool:
        """An upsert needs an index, and a whole row even where it only updates one."""
        return frozenset(self._unique) in self._layout.uniques and all(
            name in self._inserted
            for name, column in self._layout.columns.items()
            if name in self._unique or (column.is_not_null and not column.has_default)
        )

    def _update_or_insert(self, rows: Sequence[Values]) -> None:
        latest = list({tuple(row[name] for name in self._unique): row for row in rows}.values())
        table, quote = self._layout.quoted, self._dialect.quote
        if self._changed:
            marks = self._marks()
            changes = ", ".join(f"{quote(name)} = {next(marks)}" for name in self._changed)
            update = f"UPDATE {table} SET {changes} WHERE {self._match(marks)}"
            self._run(update, [*self._changed, *self._unique], latest)
        marks = self._marks()
        values = ", ".join(next(marks) for _ in self._inserted)
        is_new = f"NOT EXISTS (SELECT 1 FROM {table} WHERE {self._match(marks)})"
        insert = f"{self._insert} SELECT {values} WHERE {is_new}"
        self._run(insert, [*self._inserted, *self._unique], latest)

    def _marks(self) -> Iterator[str]:
        return map(self._dialect.placeholder, count(1))

    def _match(self, marks: Iterator[str]) -> str:
        return " AND ".join(f"{self._dialect.quote(name)} = {next(marks)}" for name in self._unique)

    def _run(self, statement: str, names: Sequence[str], rows: Sequence[Values]) -> None:
        self._dialect.run_for_each(statement, [[row[name] for name in names] for row in rows])
