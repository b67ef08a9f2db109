"""Writes records to one table, within one transaction, and finds a place for every value."""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from scrapekit_suite.storage.cells import Declared, JsonText, json_text
from scrapekit_suite.storage.sql.columns import NO_FIT
from scrapekit_suite.storage.sql.dialect import Dialect, TableName
from scrapekit_suite.storage.sql.layout import Layout
from scrapekit_suite.storage.sql.names import KEY, MORE, spill_of
from scrapekit_suite.storage.sql.partial import StagedRow
from scrapekit_suite.storage.sql.row_owners import Owner, RowGuard
from scrapekit_suite.storage.sql.statements import Statements, Values


class Table:
    def __init__(
        self, dialect: Dialect, name: TableName, declared: Declared, owner: Owner | None = None
    ) -> None:
        """Makes the table if there is none."""
        self._layout = Layout.read(dialect, name) or Layout.create(dialect, name)
        self._declared = declared
        # In a user's table, its own key says what is one row.
        self._guard = RowGuard(self._layout, owner) if owner and self._layout.is_ours else None

    def write(self, records: Sequence[StagedRow]) -> None:
        """Only the fields that a record has replace those of its stored row."""
        if self._guard:
            self._guard.write(records, self._write)
        else:
            self._write(records)

    def _write(self, records: Sequence[StagedRow]) -> None:
        layout = self._layout
        for record in records:
            layout.make_room(record.fields, self._declared)
        # Before any row is laid out, since each must clear what it no longer spills.
        fitted = self._fitted(records)
        rows = [self._row_of(*pair) for pair in zip(records, fitted, strict=True)]
        if MORE in layout.columns:
            for record, (unique, values) in zip(records, rows, strict=True):
                self._save_with_more(record, unique, values)
            return
        # Neighbours only, so that the last version of an item wins.
        for (unique, names), alike in groupby(rows, lambda row: (row[0], tuple(row[1]))):
            Statements(layout, unique, names).save([values for _, values in alike])

    def _fitted(self, records: Sequence[StagedRow]) -> list[Values]:
        """Each record's values as their own columns hold them. Those that do not fit get room."""
        layout, columns = self._layout, self._layout.columns
        fitted = []
        to_ask: defaultdict[str, set[Any]] = defaultdict(set)
        misfits: dict[str, None] = {}
        for record in records:
            values: Values = {}
            for field, name in layout.places_of(record.fields).items():
                if name not in columns:
                    continue
                cell = record.fields[field]
                values[name] = value = None if cell is None else columns[name].stored(cell)
                if value is NO_FIT:
                    misfits[name] = None
                elif value is not None and columns[name].needs_asking:
                    to_ask[name].add(value)
            fitted.append(values)
        for name, asked in to_ask.items():
            refused = layout.dialect.refused(columns[name], list(asked))
            for values in fitted:
                if values.get(name) in refused:
                    values[name], misfits[name] = NO_FIT, None
        for name in misfits:
            if not layout.is_full:
                layout.add(spill_of(name), "text")
            elif spill_of(name) not in columns:
                layout.add(MORE, "json")
        return fitted

    def _row_of(self, record: StagedRow, fitted: Values) -> tuple[tuple[str, ...], Values]:
        """The columns to match on, and the values. `MORE` holds its fields as a dict."""
        columns, places = self._layout.columns, self._layout.places_of(record.fields)
        values: Values = {}
        more: dict[str, Any] = {}
        for field, name in places.items():
            cell, value = record.fields[field], fitted.get(name, NO_FIT)
            spill = spill_of(name)
            if spill in columns:
                values[spill] = columns[spill].stored(cell) if value is NO_FIT else None
            elif value is NO_FIT:
                more[field] = json.loads(cell) if isinstance(cell, JsonText) else cell
            if value is not None and value is not NO_FIT:
                values[name] = value
            elif name in columns and not (columns[name].is_not_null and columns[name].has_default):
                values[name] = None
        if MORE in columns:
            values[MORE] = more
        return self._identify(record, places, values), values

    def _identify(
        self, record: StagedRow, places: dict[str, str], values: Values
    ) -> tuple[str, ...]:
        layout = self._layout
        if record.key and not layout.is_ours:
            # The rows that a user's table already has are known by their own columns only.
            own = tuple(places[field] for field in record.key)
            if all(values.get(name) is not None for name in own):
                layout.make_unique(own)
                return own
        if record.identity is None and values:
            return ()
        layout.add(KEY, "text")
        layout.make_unique([KEY])
        values[KEY] = record.identity
        return (KEY,)

    def _save_with_more(self, record: StagedRow, unique: tuple[str, ...], values: Values) -> None:
        """Save a row, and keep the stored fields in `MORE` that it lacks."""
        statements = Statements(self._layout, unique, list(values))
        stored = json.loads(statements.stored_value(MORE, values) or "{}") if unique else {}
        more = {field: value for field, value in stored.items() if field not in record.fields}
        more |= values[MORE]
        column = self._layout.columns[MORE]
        values[MORE] = column.stored(JsonText(json_text(more))) if more else None
        statements.save([values])
