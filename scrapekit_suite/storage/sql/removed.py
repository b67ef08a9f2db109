"""Marks the rows of items that a site no longer has."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from scrapekit_suite.storage.sql.columns import NO_FIT
from scrapekit_suite.storage.sql.dialect import DatabaseError, Dialect
from scrapekit_suite.storage.sql.layout import Layout
from scrapekit_suite.storage.sql.names import KEY
from scrapekit_suite.storage.sql.row_owners import Owner, was_saved_last_by


class Mark(NamedTuple):
    """Says that a row's item is removed, or that it is back."""

    kind: str | None
    # The fields of its key.
    key: dict[str, Any]
    identity: str | None
    is_removed: bool


def set_marks(
    dialect: Dialect, marks: Iterable[Mark], table: str, field: str, owner: Owner | None
) -> None:
    """Put the time into a column, or clear it, within a transaction. No row is added."""
    now = datetime.now(UTC).replace(microsecond=0)
    layouts: dict[str | None, Layout | None] = {}
    for mark in marks:
        if mark.kind not in layouts:
            layouts[mark.kind] = Layout.read(dialect, dialect.find(mark.kind or table))
        layout = layouts[mark.kind]
        # A row that another scraper has saved since is that one's to mark.
        if layout and (not owner or was_saved_last_by(owner, layout, mark.identity)):
            _update(layout, _match_of(layout, mark), field, now if mark.is_removed else None)


def _update(layout: Layout, match: dict[str, Any], field: str, time: datetime | None) -> None:
    if not match:
        return
    layout.make_room({field: time}, {})
    dialect, name = layout.dialect, layout.places_of([field])[field]
    value = (time and layout.columns[name].stored(time)) if name in layout.columns else NO_FIT
    if value is NO_FIT:
        raise DatabaseError(f"{layout.name} has no column {field!r} that can hold a time")
    column = dialect.quote(name)
    conditions = [
        f"{dialect.quote(member)} = {dialect.placeholder(number)}"
        for number, member in enumerate(match, 2)
    ]
    # A job that is run again leaves the first time as it is.
    conditions.append(f"{column} IS NULL" if time else f"{column} IS NOT NULL")
    update = f"UPDATE {layout.quoted} SET {column} = {dialect.placeholder(1)}"
    dialect.run(f"{update} WHERE {' AND '.join(conditions)}", value, *match.values())


def _match_of(layout: Layout, mark: Mark) -> dict[str, Any]:
    """Return the columns and values by which the row was saved."""
    places, columns = layout.places_of(mark.key), layout.columns
    if not layout.is_ours and all(name in columns for name in places.values()):
        own = {name: columns[name].stored(mark.key[field]) for field, name in places.items()}
        if all(value is not NO_FIT for value in own.values()):
            return own
    return {KEY: mark.identity} if KEY in columns else {}
