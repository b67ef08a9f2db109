import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scrapekit_suite.storage.sql.database import Database, DatabaseError, SqlRow
from scrapekit_suite.storage.sql.layout import MAX_COLUMNS
from tests.postgres import PASSWORD
from tests.storage.databases import DECLARED
from tests.support import closed_port


def test_a_key_upserts_and_a_new_field_is_a_new_column(store):
    store.write({"n": 1, "a": "old", "b": "kept"}, {"n": 2, "a": "x"}, key=("n",))
    store.write({"n": 1, "a": "mid"}, {"n": 1, "a": "new", "c": "late"}, key=("n",))
    assert store.rows() == [
        {"n": 1, "a": "new", "b": "kept", "c": "late"},
        {"n": 2, "a": "x", "b": None, "c": None},
    ]


def test_an_id_upserts_and_a_row_with_neither_is_appended(store):
    for _ in range(2):
        store.write({"n": 1}, id="a")
        store.write({"n": 2}, {})
        store.write({"n": 3, "sku": None}, key=("sku",))
    found = store.sql("SELECT coalesce(n, 0) AS n FROM TABLE_ ORDER BY 1")
    assert [row["n"] for row in found] == [0, 0, 1, 2, 2, 3, 3]


def test_other_keys_and_twin_rules_do_not_overwrite_each_other(store):
    store.write({"n": 1, "id": 7}, key=("id",))
    store.write({"n": 2, "id": 7}, key=("id",), twin=1)
    store.write({"n": 3, "sku": 7}, key=("sku",))
    store.write({"n": 4, "sku": "".join(map(str, range(9000)))}, key=("sku",))
    assert [row["n"] for row in store.rows()] == [1, 2, 3, 4]


def test_values_keep_their_types(store):
    moments = {
        "day": date(2026, 4, 3),
        "naive": datetime(2026, 4, 3, 9, 30),
        "zoned": datetime(2026, 4, 3, 9, 30, tzinfo=UTC),
    }
    plain = {"n": 2**62, "code": "007", "rate": 0.1, "is_new": True, "data": b"\xff"}
    nested = {"a": [1, "é", None]}
    store.write({**plain, **moments, "price": Decimal("19.99"), "huge": 10**30, "tags": nested})
    (row,) = store.rows()
    assert store.loaded(row.pop("tags")) == nested
    if store.is_sqlite:
        texts = {name: moment.isoformat() for name, moment in moments.items()}
        assert row == {**plain, **texts, "price": 19.99, "huge": str(10**30)}
    else:
        assert row == {**plain, **moments, "price": Decimal("19.99"), "huge": 10**30}


def test_a_column_of_nulls_takes_the_type_of_its_first_value(store):
    store.write({"n": 1, "a": None})
    store.write({"n": 2, "a": 5})
    assert [row["a"] for row in store.rows()] == [None, 5]


def test_a_declared_type_beats_the_first_value(store):
    store.write({"n": 1, "price": 5, "seen": "never"}, columns=DECLARED)
    (row,) = store.rows()
    assert (repr(row["price"]), row["seen"], row["seen__text"]) == ("5.0", None, "never")


def test_a_value_of_another_type_is_kept(store):
    for n, value in enumerate([1, 2.5, "007", [1]]):
        store.write({"n": n, "a": value, "b": n or "text"}, key=("n",))
    assert [(row["a"], row["a__text"], row["b"]) for row in store.rows()] == [
        (1, None, "text"),
        (2.5, None, "1"),
        (None, "007", "2"),
        (None, "[1]", "3"),
    ]
    store.write({"n": 2, "a": 7}, key=("n",))
    assert store.rows()[2] == {"n": 2, "a": 7, "a__text": None, "b": "2"}


def test_a_view_that_forbids_a_change_of_type_costs_nothing(store):
    store.write({"n": 1, "a": 1, "b": None})
    store.sql("CREATE VIEW view_TABLE_ AS SELECT a, b FROM TABLE_")
    store.write({"n": 2, "a": 2.5, "b": 3})
    row = store.rows()[1]
    assert (float(row["a"] or row["a__text"]), row["b"]) == (2.5, "3")


ODD = ['a"b', "a'; --", "50%", "%s", "%(a)s", ":a", "?", "a.b", "select", "Name", "name", "", " "]
ODD += ["é" * 40, "é" * 41, "_key", "_KEY", "_more", "n__text", "xmin", "a\0", "\ud800", "c0", "$1"]
ODD += ["__[POSTCOMPILE_a]", "rowid", "a\\", "line\nbreak"]


def test_every_odd_name_has_a_column_of_its_own(store):
    item = {name: f"value {number}" for number, name in enumerate(ODD)}
    store.write({"n": 1, **item}, key=("n", "_key"))
    store.write({"n": 1, **dict(reversed(item.items()))}, key=("n", "_key"))
    (row,) = store.rows()
    assert list(row.values()) == [1, *item.values()]
    assert all(row[name] == item[name] for name in ODD[:4])


def test_odd_table_names(store):
    for name in ['a"b%', "sqlite_master", "x" * 80, "%(a)s"] * 2:
        store.write({"n": 1}, key=("n",), kind=name)
    assert len(store.sql('SELECT * FROM "a""b%"')) == 1


def test_nul_and_half_surrogates_are_escaped_where_they_must_be(store):
    store.write({"n": 1, "a": "x\0y\ud800", "b": ["\0", "\ud800", r"\u0000"]})
    (row,) = store.rows()
    if store.is_sqlite:
        assert (row["a"], json.loads(row["b"])) == ("x\0y\\ud800", ["\0", "\ud800", r"\u0000"])
    else:
        assert (row["a"], row["b"]) == (r"x\u0000y\ud800", [r"\u0000", r"\ud800", r"\u0000"])


def test_fields_past_the_limit_share_a_json_column(store):
    item = {"n": 1} | {f"f{number}": f"{number:023}" for number in range(2100)}
    store.write(item)
    (row,) = store.rows()
    more = store.loaded(row.pop("_more"))
    assert len(row) == MAX_COLUMNS - 1
    assert row | more == item


def test_a_field_that_a_row_lacks_keeps_its_stored_value(store):
    wide = {f"f{number}": "old" for number in range(MAX_COLUMNS + 2)}
    store.write({"n": 1, "a": 1, "b": 1}, key=("n",))
    store.write({"n": 1, "b": "spilled"}, key=("n",))
    store.write({"n": 1, **wide}, key=("n",))
    (before,) = store.rows()
    store.write({"n": 1, "f301": "new"}, {"n": 1, "a": 2}, key=("n",))
    (after,) = store.rows()
    assert store.loaded(after.pop("_more")) == store.loaded(before.pop("_more")) | {"f301": "new"}
    assert after == before | {"a": 2}
    assert after["b__text"] == "spilled"


def test_a_newer_layout_is_refused(store):
    store.sql("CREATE TABLE TABLE_ (_key TEXT)")
    store.sql("CREATE UNIQUE INDEX scrapekit_v2_own_0 ON TABLE_ (_key)")
    with pytest.raises(DatabaseError, match="newer"):
        store.write({"n": 1})


def test_workers_write_the_same_rows_and_columns_at_once(store):
    def work(order):
        with closing(Database(store.url, store.table)) as database:
            for n in order:
                database.write([SqlRow({"n": n, f"f{n}": n}, id=str(n))])
            database.commit(True)

    with ThreadPoolExecutor() as threads:
        list(threads.map(work, [range(12), range(11, -1, -1)]))
    assert [(row["n"], row[f"f{row['n']}"]) for row in store.rows()] == [(n, n) for n in range(12)]


_values = st.one_of(
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False),
    st.decimals(allow_nan=False),
    st.dates(),
    st.datetimes(timezones=st.sampled_from([None, UTC])),
    st.text(),
    st.binary(),
    st.lists(st.text(), max_size=2),
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(), min_size=1, max_size=4, unique=True), st.data())
def test_no_mix_of_names_and_types_fails_or_loses_a_value(store, names, data):
    store.new_table()
    for _ in range(3):
        store.write({name: data.draw(_values) for name in names})
    for row in store.rows(order="1"):
        assert sum(value is not None for value in row.values()) == len(names)


@pytest.mark.parametrize(
    ("url", "said"),
    [
        (f"postgresql://me:{PASSWORD}@127.0.0.1:{{port}}/x", "refused"),
        (f"postgresql://me:{PASSWORD}/x", "not a database URL"),
        (f"postgresql://me:a@{PASSWORD}@127.0.0.1:{{port}}/x", "%40"),
        (f"mysql://me:{PASSWORD}@127.0.0.1:{{port}}/x", "postgres, sqlite"),
        ("sqlite://", "in memory"),
        ("sqlite://items.db", "three slashes"),
        ("sqlite:///{folder}", "unable to open"),
        ("sqlite:///{folder}/notes.txt", "not a database"),
    ],
)
def test_a_database_that_cannot_be_used_is_refused_at_once(url, said, tmp_path):
    (tmp_path / "notes.txt").write_text("some text " * 100)
    with pytest.raises(DatabaseError, match=said) as raised:
        Database(url.format(port=closed_port(), folder=tmp_path))
    assert PASSWORD not in str(raised.value)


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("sqlite:///new/folder/a b#.db", "new/folder/a b#.db"),
        ("sqlite+pysqlite:///a%3F.db?timeout=5", "a?.db"),
        ("sqlite:///file:a.db?uri=true&mode=rwc", "a.db"),
        ("sqlite:///~/a.db", "home/a.db"),
    ],
)
def test_forms_of_a_sqlite_url(url, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    with closing(Database(url)) as database:
        database.write([SqlRow({"n": 1})])
        database.commit(True)
    assert (tmp_path / path).stat().st_size


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg"])
def test_forms_of_a_postgres_url(postgres, scheme):
    url = postgres.url.replace("postgresql", scheme).replace(PASSWORD, "a/b#?%40")
    with closing(Database(f"{url}?application_name=a+b", postgres.table)) as database:
        database.write([SqlRow({"n": 1})])
        database.commit(True)
    assert postgres.rows() == [{"n": 1}]


def test_a_driver_is_imported_only_for_its_url():
    code = "import sys, scrapekit_suite.storage.sql.database; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "scrapekit_suite.storage.sql.tables" in modules
    assert not {"sqlite3", "psycopg"} & set(modules)
