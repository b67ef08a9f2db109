"""Finds, before the crawl, what would keep its rows out of a table."""

import secrets
from collections.abc import Collection, Iterable

from scrapekit_suite.storage.sql.dialect import DatabaseError, Dialect, TableName
from scrapekit_suite.storage.sql.layout import Layout
from scrapekit_suite.storage.sql.names import KEY
from scrapekit_suite.storage.sql.statements import Statements


def check_creating(dialect: Dialect, schema: str | None) -> None:
    """Make a table, in a trial. Its name is one that no other run waits for."""
    name = TableName(schema, f"scrapekit_trial_{secrets.token_hex(6)}")
    dialect.run(f"CREATE TABLE {dialect.quote(name)} (never_committed INTEGER)")


def check_writing(
    layout: Layout, fields: Iterable[str], keys: Collection[tuple[str, ...]], *, has_ids: bool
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
        # A spider of the user's declares no fields, and may fill any column.
        present = [name for name in needed if name in layout.columns] or list(layout.columns)
        unique = [name for name in unique if name in layout.columns]
        Statements(layout, unique, present).try_without_rows()
        if unique and not missing and frozenset(unique) not in layout.uniques:
            layout.require_no_repeats(unique)
    unfilled = [name for name in layout.columns if name not in places.values()]
    if right := layout.dialect.missing_right(layout.name, unfilled):
        raise DatabaseError(right)
