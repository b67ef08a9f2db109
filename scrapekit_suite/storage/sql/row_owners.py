"""Notes which scraper has saved each row, so that none overwrites another's by accident.

Two sites may well both have a product with the `sku` 1. A row's column `_saved_by` lists the
scrapers that have saved it, the latest first. Scrapers that stand in one list may share any row.
So may those of one site whose rows show that they are of the same things.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from scrapekit_suite.core.urls import WEB_SCHEMES
from scrapekit_suite.storage.sql.dialect import DatabaseError
from scrapekit_suite.storage.sql.layout import Layout
from scrapekit_suite.storage.sql.names import KEY
from scrapekit_suite.storage.sql.partial import StagedRow

SAVED_BY = "_saved_by"
_BETWEEN, _AT = ", ", " at "


class Owner(NamedTuple):
    """The scraper that saves a run's rows."""

    name: str
    # Empty unless all of its start URLs are on one host.
    host: str = ""
    # Whether the user has said that this run is right to replace what it does.
    is_accepted: bool = False

    @property
    def label(self) -> str:
        name = self.name.replace(_BETWEEN, ",").replace(_AT, "_at_")
        return f"{name}{_AT}{self.host}" if self.host else name

    def shares_site_with(self, label: str) -> bool:
        return bool(self.host) and label.partition(_AT)[2] == self.host

    def is_named_by(self, label: str) -> bool:
        name, _, host = label.partition(_AT)
        is_same_site = host == self.host or not (host and self.host)
        return is_same_site and name == self.label.partition(_AT)[0]


def was_saved_last_by(owner: Owner, layout: Layout, identity: str | None) -> bool:
    """A row that names no scraper, such as one of version 0.1.0, is anyone's."""
    if not (layout.is_ours and SAVED_BY in layout.columns):
        return True
    query = f"SELECT {SAVED_BY} FROM {layout.quoted} WHERE {KEY} = {layout.dialect.placeholder(1)}"
    lists = (saved_by for (saved_by,) in layout.dialect.run(query, identity) if saved_by)
    return all(owner.is_named_by(saved_by.partition(_BETWEEN)[0]) for saved_by in lists)


class RowGuard:
    """Stands around the writes to one of our own tables, within one transaction."""

    def __init__(self, layout: Layout, owner: Owner) -> None:
        self._layout, self._owner = layout, owner
        # The other scrapers of this site with which this run has agreed on a value.
        self._alike: set[str] = set()

    def write(
        self, records: Sequence[StagedRow], write: Callable[[Sequence[StagedRow]], None]
    ) -> None:
        """Raise `DatabaseError` if `write` has replaced a value of another scraper's."""
        layout = self._layout
        keyed = {record.identity: record for record in records if record.key}
        has_room = SAVED_BY in layout.columns or not (layout.why_fixed or layout.is_full)
        if not (keyed and has_room) or any(SAVED_BY in record.fields for record in records):
            write(records)
            return
        layout.add(SAVED_BY, "text")
        others = {
            identity: [label for label in saved_by.split(_BETWEEN) if not self._is_own(label)]
            for identity, (saved_by,) in self._stored([SAVED_BY], keyed).items()
            if saved_by and saved_by != self._owner.label
        }
        foreign = [
            identity
            for identity, labels in others.items()
            if labels and not self._may_share(keyed[identity], labels)
        ]
        names = [name for name in layout.columns if name != SAVED_BY]
        before = self._stored(names, foreign)
        write([self._signed(record, others.get(record.identity, [])) for record in records])
        replaced: dict[str, str] = {}
        for identity, values in self._stored(names, foreign).items():
            record, labels = keyed[identity], others[identity]
            places = layout.places_of(record.fields)
            telling = {places[field] for field in record.fields if field not in record.key}
            for name, old, new in zip(names, before[identity], values, strict=True):
                if old is not None and old != new:
                    replaced.setdefault(identity, name)
                elif old not in (None, "") and name in telling:
                    # A site's products and its authors may have the same ids, but no value else.
                    self._alike.update(filter(self._owner.shares_site_with, labels))
        for identity, name in replaced.items():
            if self._alike.isdisjoint(others[identity]):
                raise self._collision(keyed[identity], name, others[identity][0])

    def _is_own(self, label: str) -> bool:
        return self._owner.is_named_by(label)

    def _may_share(self, record: StagedRow, labels: list[str]) -> bool:
        # A URL means the same thing, whoever has found it.
        has_url = any(str(record.fields[name]).startswith(WEB_SCHEMES) for name in record.key)
        return not self._partners.isdisjoint(labels) or has_url or self._owner.is_accepted

    @cached_property
    def _partners(self) -> set[str]:
        """The scrapers with which this one had shared a row before this run."""
        layout = self._layout
        rows = layout.dialect.run(f"SELECT DISTINCT {SAVED_BY} FROM {layout.quoted}")
        lists = (saved_by.split(_BETWEEN) for (saved_by,) in rows if saved_by)
        return {label for labels in lists if any(map(self._is_own, labels)) for label in labels}

    def _signed(self, record: StagedRow, others: list[str]) -> StagedRow:
        if not record.key:
            return record
        saved_by = _BETWEEN.join([self._owner.label, *others])
        return record._replace(fields={**record.fields, SAVED_BY: saved_by})

    def _stored(self, names: list[str], identities: Collection[Any]) -> dict[Any, list[Any]]:
        if not identities:
            return {}
        dialect = self._layout.dialect
        listed = ", ".join(map(dialect.quote, [KEY, *names]))
        marks = ", ".join(map(dialect.placeholder, range(1, len(identities) + 1)))
        query = f"SELECT {listed} FROM {self._layout.quoted} WHERE {KEY} IN ({marks})"
        return {identity: values for identity, *values in dialect.run(query, *identities)}

    def _collision(self, record: StagedRow, column: str, other: str) -> DatabaseError:
        key = " and ".join(f"{name} {record.fields[name]!r}" for name in record.key)
        return DatabaseError(
            f"{other} has saved the row with {key} in {self._layout.name}, and this run would"
            f" replace its {column}: give each site its own table, or a key that names the site;"
            " if the two are meant to share rows, run once with --accept or -s SCRAPEKIT_ACCEPT=1"
        )
