"""Finds, before the crawl, what would keep its rows out of a table."""

import secrets
from collections.abc import Collection

from scrapekit_suite.storage.sql.dialect import DatabaseError, Dialect, TableName
from scrapekit_suite.storage.sql.layout import Layout
from scrapekit_suite.storage.sql.names import KEY
from scrapekit_suite.storage.sql.statements import Statements


def check_creating(dialect: Dialect, schema: str | None) -> None:
    """Make a table, in a trial. Its name is one that no other run waits for."""
    name = TableName(schema, f"scrapekit_trial_{secrets.token_hex(6)}")
    dialect.run(f"CREATE TABLE {dialect.quote(name)} (never_committed INTEGER)")


def check_writing(
    layout: Layout, fields: Collection[str], keys: Collection[tuple[str, ...]], *, has_ids: bool
) -> None:
    """Try the statements that rows with these fields and `keys` need. An empty key is none."""
    places = layout.places_of(dict.fromkeys([*fields, *(field for key in keys for field in key)]))
    for key in keys:
        if key and not layout.is_ours:
            unique = [places[field] for field in key]
        else:
            unique = [KEY] if key or has_ids else []
        needed = list(dict.fromkeys([*places.values(), *unique]))
        missing = [name for name in needed if name not in layout.columns]
        if missing and not layout.is_full:
            layout.require_changeable(missing[0])
        present = [name for name in needed if name in layout.columns]
        unique = [name for name in unique if name in layout.columns]
        if fields and present:
            _check_any(layout, unique, [present])
        else:
            # The rows may fill any column, so the right to write one is enough.
            others = [
                name
                for name, column in layout.columns.items()
                if not (name in present or column.is_generated or column.is_insert_only)
            ]
            _check_any(layout, unique, [[*present, name] for name in others] or [present])
        if unique and not missing and frozenset(unique) not in layout.uniques:
            layout.require_no_repeats(unique)
    unfilled = [name for name in layout.columns if name not in places.values()]
    if right := layout.dialect.missing_right(layout.name, unfilled):
        raise DatabaseError(right)


def _check_any(layout: Layout, unique: list[str], choices: list[list[str]]) -> None:
    """Raise the database's own error, unless one of these sets of columns can be written."""
    trials = [list(Statements(layout, unique, names).without_rows()) for names in choices]
    if not any(map(layout.dialect.attempt, trials)):
        for statement in trials[0]:
            layout.dialect.run(statement)
