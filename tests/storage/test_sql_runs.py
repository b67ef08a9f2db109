"""What healthy, failed and killed runs do to a database."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapekit_suite.storage.cells import cells_of
from scrapekit_suite.storage.sql.database import Database, DatabaseError, SqlRow
from scrapekit_suite.storage.sql.partial import PartialFile, StagedRow
from tests.postgres import Postgres

KEY = ("n",)


def failed_rows(store, table="TABLE__failed"):
    return [(row["scrapekit_scraper"], row["n"]) for row in store.rows(table=table)]


def test_rows_arrive_together_when_the_run_ends_well(store, tmp_path):
    with closing(store.open()) as database:
        for start in range(0, 2500, 500):
            database.write([SqlRow({"n": n}, KEY) for n in range(start, start + 500)])
        assert store.tables() == []
        assert database.commit(True) is None
    assert store.rows() == [{"n": n} for n in range(2500)]
    assert not list(tmp_path.rglob("*.partial"))


def test_a_failed_run_changes_no_row_and_no_column(store, tmp_path):
    store.write({"n": 1, "price": 5}, key=KEY)
    items = {"n": 1, "price": None}, {"n": 2, "price": 0.5, "new": "x"}
    assert store.write(*items, key=KEY, healthy=False).endswith(f"table {store.table}_failed")
    assert store.rows() == [{"n": 1, "price": 5}]
    assert [row["new"] for row in store.rows(table="TABLE__failed")] == [None, "x"]
    assert not list(tmp_path.rglob("*.partial"))


def test_failed_rows_last_until_the_same_scraper_runs_again(store):
    for scraper, n in ("a", 1), ("b", 2), ("a", 3):
        store.write({"n": n}, healthy=False, scraper=scraper)
    assert failed_rows(store) == [("b", 2), ("a", 3)]
    store.write({"n": 4}, scraper="a")
    assert failed_rows(store) == [("b", 2)]
    store.write(scraper="b")
    assert store.tables() == [""]


def test_another_table_of_that_name_is_left_alone(store):
    store.write({"n": 1}, kind=f"{store.table}_failed")
    assert store.write({"n": 2}, healthy=False).endswith("_failed_2")
    assert failed_rows(store, "TABLE__failed_2") == [("", 2)]
    store.write({"n": 3})
    assert (store.tables(), store.rows(table="TABLE__failed")) == (["", "_failed"], [{"n": 1}])


def test_a_row_that_is_refused_at_the_end_keeps_all_out_and_loses_none(store):
    store.sql("CREATE TABLE TABLE_ (n INTEGER CHECK (n < 1500))")
    with pytest.raises(DatabaseError, match=rf"(?i)check.*{store.table}_failed"):
        store.write(*({"n": n, "new": n} for n in range(1501)))
    assert len(failed_rows(store)) == 1501
    store.write({"n": 1})
    assert store.rows() == [{"n": 1}]


def test_a_killed_run_leaves_its_rows_until_a_healthy_one_of_its_scraper(store, tmp_path):
    code = f"""if True:
        import os
        from scrapekit_suite.storage.sql.database import Database, SqlRow
        Database({store.url!r}, {store.table!r}).write([SqlRow({{"n": 1}})])
        os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -9
    (left,) = tmp_path.rglob("*.partial")
    assert (json.loads(left.read_text())["fields"], store.tables()) == ({"n": 1}, [])
    store.write({"n": 2}, scraper="other")
    store.write({"n": 0}, healthy=False)
    assert left.exists()
    with closing(store.open()) as going_on:
        going_on.write([SqlRow({"n": 4})])
        store.write({"n": 3})
        assert not left.exists()
        going_on.commit(True)
    assert store.rows() == [{"n": 2}, {"n": 3}, {"n": 4}]


def test_the_server_may_restart_during_a_run_and_rows_outlast_its_end(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with Postgres() as server:
        runs = [Database(server.url, scraper=scraper) for scraper in "ab"]
        server.stop()
        for run in runs:
            run.write([SqlRow({"n": 1})])
        with pytest.raises(DatabaseError, match="refused") as raised, closing(runs[0]):
            runs[0].commit(True)
        server.start()
        assert runs[1].commit(True) is None
    (left,) = tmp_path.rglob("*.partial")
    assert str(left) in str(raised.value)


_values = st.one_of(
    st.none() | st.booleans() | st.integers() | st.floats() | st.decimals() | st.binary(),
    st.dates() | st.datetimes(timezones=st.sampled_from([None, UTC])),
    st.text() | st.lists(st.text(), max_size=2),
)


@settings(max_examples=50)
@given(st.dictionaries(st.text(), _values, max_size=5))
def test_a_record_comes_back_from_its_file_as_it_was(tmp_path_factory, fields):
    record = StagedRow("items", dict(cells_of(fields)), KEY, "identity")
    with closing(PartialFile(tmp_path_factory.getbasetemp(), "rows")) as file:
        file.add([record])
        ((found,),) = file.batches()
    assert found == record
    assert list(map(type, found.fields.values())) == list(map(type, record.fields.values()))


def test_tables_of_layout_version_1_open_whole(sqlite, tmp_path):
    dump = Path(__file__).parents[1] / "stored/v1/database.sql"
    with closing(sqlite3.connect(tmp_path / "items.db")) as connection:
        connection.executescript(dump.read_text(encoding="utf-8"))
    tables = "items", '"shop.Books"', "mine"
    before = [sqlite.sql(f"SELECT * FROM {table}") for table in tables]
    moments = {"day": date(2026, 4, 3), "seen": datetime(2026, 4, 3, 9, tzinfo=UTC)}
    odd = {"Name": "A", "name": "a", "": "empty", "tags": ["x"], "is_new": True}
    with closing(Database(sqlite.url)) as database:
        database.write(
            [
                SqlRow({"sku": "a", "price": 1.5, **moments, **odd}, ("sku",)),
                SqlRow({"sku": "b", "price": "ask"}, ("sku",)),
                SqlRow({"sku": "a", "price": 2}, ("sku",), twin=1),
                SqlRow({"title": "Emma"}, kind="shop.Books", id="job.1"),
                SqlRow({"n": 1, "title": "new"}, KEY, "mine"),
            ]
        )
        database.commit(True)
    assert [sqlite.sql(f"SELECT * FROM {table}") for table in tables] == before
    assert list(map(len, before)) == [3, 1, 1]
    sqlite.table = "items"
    sqlite.write({"sku": "b", "price": 3}, key=("sku",))
    changed = before[0][1] | {"price": 3, "price__text": None}
    assert sqlite.sql("SELECT * FROM items WHERE sku = 'b'") == [changed]
