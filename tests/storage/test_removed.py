"""Marks on the rows of removed items."""

from contextlib import closing
from datetime import datetime

import pytest

from scrapekit_suite.storage.sql.database import SqlRow
from scrapekit_suite.storage.sql.removed import Mark


def mark(store, **states):
    rows = {name: SqlRow({"sku": name}, ("sku",)) for name in states}
    marks = [Mark(None, row.fields, row.identity(), states[name]) for name, row in rows.items()]
    with closing(store.open()) as database:
        database.commit(True, marks, "gone")
    return {row["sku"]: row["gone"] for row in store.rows("sku")}


@pytest.mark.parametrize("columns", [None, "sku TEXT PRIMARY KEY", "sku TEXT, gone TIMESTAMP"])
def test_a_mark_is_set_once_and_can_be_cleared(store, columns):
    if columns:
        store.sql(f"CREATE TABLE TABLE_ ({columns})")
    store.write({"sku": "a", "gone": None}, {"sku": "b", "gone": None}, key=("sku",))
    first = mark(store, a=True, never_saved=True)
    assert first["b"] is None
    assert datetime.fromisoformat(str(first["a"])).year >= 2026
    assert mark(store, a=True) == first
    assert mark(store, a=False) == {"a": None, "b": None}
