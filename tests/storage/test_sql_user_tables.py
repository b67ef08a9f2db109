"""Tables that a user made."""

from contextlib import closing
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pytest

from scrapekit_suite.storage.sql.database import DatabaseError, SqlRow
from tests.postgres import USER
from tests.storage.databases import Store

AN_ID = "0b6f2c1e-8a55-4c0d-9b1a-3f2e4d5c6b7a"


@pytest.mark.parametrize("constraint", ["PRIMARY KEY", "UNIQUE", ""])
def test_a_users_table_is_upserted_on_its_own_columns(store, constraint):
    store.sql(f'CREATE TABLE TABLE_ (n INTEGER {constraint}, "Title" TEXT NOT NULL, mine TEXT)')
    store.sql("INSERT INTO TABLE_ VALUES (1, 'old', 'note')")
    for _ in range(2):
        store.write({"n": "1", "title": "new"}, {"n": 2, "title": "b"}, key=("n",))
    assert store.sql("SELECT * FROM TABLE_ ORDER BY n") == [
        {"n": 1, "Title": "new", "mine": "note"},
        {"n": 2, "Title": "b", "mine": None},
    ]


def test_a_users_table_that_repeats_a_key_is_named(store):
    store.sql("CREATE TABLE TABLE_ AS SELECT 1 AS n UNION ALL SELECT 1")
    with pytest.raises(DatabaseError, match=f'{store.table} has several rows with the same "n"'):
        store.open(key=("n",))


def test_a_users_column_with_no_type_keeps_numbers_and_text_apart(sqlite):
    sqlite.sql("CREATE TABLE TABLE_ AS SELECT 1 AS n, 'old' AS a")
    sqlite.write({"n": 1, "a": "007"}, key=("n",))
    assert sqlite.rows() == [{"n": 1, "a": "007"}]


def test_rows_that_a_table_refuses_are_found_at_the_first_write(store):
    store.sql("CREATE TABLE TABLE_ (n INTEGER NOT NULL)")
    with closing(store.open()) as database:
        with pytest.raises(DatabaseError, match=r"(?i)null"):
            database.write([SqlRow({"n": 1, "new": 1}), SqlRow({"n": None})])
        database.commit(False)
    assert len(store.rows(table="TABLE__failed")) == 2
    store.write({"n": 2})
    assert store.rows() == [{"n": 2}]


@pytest.mark.parametrize("made", ["TABLE_", '"TABLE_"'])
@pytest.mark.parametrize("spell", [str.upper, str.title])
def test_a_name_matches_in_any_case(store, made, spell):
    store.sql(f"CREATE TABLE {made} (n INTEGER)")
    store.write({"n": 1}, kind=spell(store.table))
    assert (store.rows(), store.tables()) == ([{"n": 1}], [""])


def test_a_name_may_have_a_schema(postgres):
    postgres.sql('CREATE SCHEMA "Shop"', 'CREATE TABLE "Shop"."Items" (n int)')
    for name in "shop.items", '"Shop"."Items"', "shop.new", "example.com":
        postgres.write({"n": 1}, kind=name)
    counts = [len(postgres.rows(table=name)) for name in ('"Shop"."Items"', '"Shop".new')]
    assert (counts, postgres.rows(table='"example.com"')) == ([2, 1], [{"n": 1}])
    assert postgres.write({"n": 1}, kind="shop.items", healthy=False).endswith("Shop.Items_failed")


def test_a_table_with_a_dot_in_its_name_comes_before_a_schema(store):
    name = f"{'main' if store.is_sqlite else 'public'}.{store.table}"
    store.write({"n": 1}, kind=name)
    store.sql(f'CREATE TABLE "{name}" (n INTEGER)')
    store.write({"n": 2}, kind=name)
    assert (store.rows(), store.rows(table=f'"{name}"')) == ([{"n": 1}], [{"n": 2}])


def test_a_strict_table_takes_every_kind_of_value(sqlite):
    sqlite.sql("CREATE TABLE TABLE_ (n INT PRIMARY KEY, a INTEGER, b ANY, c BLOB, d REAL) STRICT")
    new = {"flag": True, "day": date(2026, 4, 3), "cost": Decimal("1.5"), "tags": [1]}
    sqlite.write({"n": 1.0, "a": 2.5, "b": "007", "c": "x", "d": "2", **new}, key=("n",))
    assert sqlite.rows() == [
        {"n": 1, "a": None, "a__text": "2.5", "b": "007", "c": b"x", "d": 2.0}
        | {"flag": 1, "day": "2026-04-03", "cost": 1.5, "tags": "[1]"}
    ]


def held(store, sql_type, value):
    """What a column of a type, and the one beside it, hold of a value."""
    store.sql(f"CREATE TABLE TABLE_ (n INTEGER, a {sql_type})")
    store.write({"n": 1, "a": value})
    (row,) = store.rows()
    return row["a"], row.get("a__text")


@pytest.mark.parametrize(
    ("sql_type", "value", "expected"),
    [
        ("timestamp", date(2026, 4, 3), datetime(2026, 4, 3)),
        ("timestamp", "2026-04-03 10:00", datetime(2026, 4, 3, 10)),
        ("timestamp(0)", "2026-04-03T12:00:00+02:00", datetime(2026, 4, 3, 10)),
        ("timestamptz", "2026-04-03T10:00:00Z", datetime(2026, 4, 3, 10, tzinfo=UTC)),
        ("date", datetime(2026, 4, 3), date(2026, 4, 3)),
        ("time", "10:30", time(10, 30)),
        ("integer", 5.0, 5),
        ("smallint", "5.00", 5),
        ("integer", True, 1),
        ("boolean", 0, False),
        ("boolean", "True", True),
        ("numeric(6,2)", "19.90", Decimal("19.90")),
        ("real", 0.5, 0.5),
        ("uuid", AN_ID, UUID(AN_ID)),
        ("text[]", ['a"\\', None, "NULL", "{b,}", 1], ['a"\\', None, "NULL", "{b,}", "1"]),
        ("text[]", "alone", ["alone"]),
        ("int[]", [[1, 2.0], ["3", None]], [[1, 2], [3, None]]),
        ("date[]", [date(2026, 4, 3)], [date(2026, 4, 3)]),
        ("uuid[]", [], []),
        ("jsonb[]", [{"a": [1]}, "b"], [{"a": [1]}, "b"]),
        ("json", "text", "text"),
        ("bytea", "é", "é".encode()),
    ],
)
def test_a_value_that_fits_a_postgres_column_goes_into_it(postgres, sql_type, value, expected):
    assert held(postgres, sql_type, value) == (expected, None)


@pytest.mark.parametrize(
    ("sql_type", "value", "text"),
    [
        ("date", "2026-04-03T10:00:00", "2026-04-03T10:00:00"),
        ("timestamp", "tomorrow", "tomorrow"),
        ("integer", 5.5, "5.5"),
        ("integer", "007", "007"),
        ("smallint", 40000, "40000"),
        ("bigint", float("inf"), "inf"),
        ("boolean", 2, "2"),
        ("numeric(3,1)", 1000, "1000"),
        ("real", 1e300, "1e+300"),
        ("varchar(2)", "abc", "abc"),
        ("varchar(2)[]", ["abc"], '["abc"]'),
        ("int[]", [[1], [2, 3]], "[[1],[2,3]]"),
        ("text[]", {"a": 1}, '{"a":1}'),
        ("uuid", "n/a", "n/a"),
        ("inet", "localhost", "localhost"),
    ],
)
def test_a_value_that_does_not_fit_is_kept_beside_it(postgres, sql_type, value, text):
    assert held(postgres, sql_type, value) == (None, text)


@pytest.mark.parametrize(
    ("sql_type", "value", "expected"),
    [
        ("TIMESTAMP", "2026-04-03T10:00:00Z", ("2026-04-03T10:00:00Z", None)),
        ("DATE", "20260403", ("2026-04-03T00:00:00", None)),
        ("INT", "5.0", (5, None)),
        ("DECIMAL(6,2)", "19.90", (19.9, None)),
        ("BOOL", "false", (0, None)),
        ("UUID", AN_ID, (AN_ID, None)),
        ("STRING", "007", (None, "007")),
        ("JSON", [1], ("[1]", None)),
        ("VARCHAR(2)", "abc", ("abc", None)),
    ],
)
def test_a_value_in_a_sqlite_column(sqlite, sql_type, value, expected):
    assert held(sqlite, sql_type, value) == expected


def test_enums_and_domains(postgres):
    postgres.sql(
        "CREATE TYPE size AS ENUM ('S', 'M')",
        "CREATE DOMAIN stock AS int CHECK (VALUE >= 0)",
        "CREATE TABLE TABLE_ (n int, a size, b stock)",
    )
    postgres.write({"n": 1, "a": "S", "b": 5.0}, {"n": 2, "a": "XL", "b": -1})
    assert postgres.rows() == [
        {"n": 1, "a": "S", "b": 5, "a__text": None, "b__text": None},
        {"n": 2, "a": None, "b": None, "a__text": "XL", "b__text": "-1"},
    ]


def test_not_null_columns_keep_their_value_or_take_their_default(store):
    store.sql(
        "CREATE TABLE TABLE_ (n INT UNIQUE, a TEXT NOT NULL, b INT NOT NULL DEFAULT 9, c INT)"
    )
    store.write({"n": 1, "a": "kept", "b": None, "c": 1}, key=("n",))
    store.write({"n": 1, "c": 2}, {"n": 1, "c": 3}, key=("n",))
    assert store.rows() == [{"n": 1, "a": "kept", "b": 9, "c": 3}]


@pytest.mark.parametrize("key", ["id", "n"])
def test_generated_and_identity_columns(store, key):
    number = "INTEGER" if store.is_sqlite else "int GENERATED ALWAYS AS IDENTITY"
    twice = "twice INT GENERATED ALWAYS AS (a * 2) STORED"
    store.sql(f"CREATE TABLE TABLE_ (id {number} PRIMARY KEY, n INT, a INT, {twice})")
    for a in 1, 2:
        store.write({"id": 7, "n": 1, "a": a, "twice": 0}, key=(key,), columns={"twice": int})
    store.write({"id": None, "n": 2, "a": 3}, key=(key,))
    assert [(row["id"] == 7, row["twice"]) for row in store.rows()] == [(True, 4), (False, 6)]


def test_a_view_that_can_be_written(store):
    store.sql("CREATE TABLE TABLE__base (n INT, a TEXT)")
    store.sql("CREATE VIEW TABLE_ AS SELECT n, a FROM TABLE__base")
    if store.is_sqlite:
        store.sql(
            "CREATE TRIGGER added INSTEAD OF INSERT ON TABLE_"
            " BEGIN INSERT INTO TABLE__base VALUES (new.n, new.a); END",
            "CREATE TRIGGER changed INSTEAD OF UPDATE ON TABLE_"
            " BEGIN UPDATE TABLE__base SET a = new.a WHERE n = old.n; END",
        )
    for a in "old", "new":
        store.write({"n": 1, "a": "first"}, {"n": 1, "a": a}, key=("n",))
    assert store.rows(table="TABLE__base") == [{"n": 1, "a": "new"}]
    with pytest.raises(DatabaseError, match=r"no column 'b'.*view"):
        store.open({"b": str})


def test_a_view_that_cannot_be_written_is_refused_at_once(store):
    store.sql("CREATE VIEW TABLE_ AS SELECT 1 AS n")
    with pytest.raises(DatabaseError, match="view"):
        store.open({"n": int})


def test_a_key_that_is_checked_late_or_spread_over_partitions(postgres):
    postgres.sql(
        "CREATE TABLE TABLE_ (n int UNIQUE DEFERRABLE, a text) PARTITION BY RANGE (n)",
        "CREATE TABLE TABLE__all PARTITION OF TABLE_ DEFAULT",
    )
    for a in "old", "new":
        postgres.write({"n": 1, "a": a}, key=("n",))
    assert postgres.rows() == [{"n": 1, "a": "new"}]


def guest_of(postgres, *rights):
    """The same table, for a role that has only these rights."""
    postgres.sql("CREATE TABLE TABLE_ (id serial, n int, a text)", "CREATE ROLE TABLE_ LOGIN")
    for right in rights:
        postgres.sql(f"GRANT {right} TO TABLE_")
    guest = Store(postgres.url.replace(USER, postgres.table))
    guest.table = postgres.table
    return guest


SEQUENCE = "USAGE ON TABLE__id_seq"


@pytest.mark.parametrize(
    ("rights", "how", "said"),
    [
        (["SELECT, UPDATE ON TABLE_", SEQUENCE], {}, "permission denied for table"),
        (["INSERT (n) ON TABLE_", SEQUENCE], {}, "permission denied for table"),
        (["SELECT, INSERT ON TABLE_", SEQUENCE], {"key": ("n",)}, "permission denied for table"),
        (["INSERT, UPDATE ON TABLE_", SEQUENCE], {"key": ("n",)}, "permission denied for table"),
        (["ALL ON TABLE_"], {}, "permission denied for sequence"),
        (["ALL ON TABLE_", SEQUENCE], {"columns": {"b": str}}, "no column 'b'.*owner"),
        (["ALL ON TABLE_", SEQUENCE], {"has_ids": True}, "no column '_key'.*owner"),
    ],
)
def test_a_missing_right_is_found_at_once(postgres, rights, how, said):
    with pytest.raises(DatabaseError, match=said):
        guest_of(postgres, *rights).open(**{"columns": {"n": int, "a": str}, **how})


def test_rights_are_checked_where_a_pipeline_may_change_the_fields(postgres):
    guest = guest_of(postgres, "SELECT, INSERT ON TABLE_", SEQUENCE)
    guest.open({"dropped": str}, are_fields_known=False).close()
    with pytest.raises(DatabaseError, match="permission denied for table"):
        guest.open({"dropped": str}, ("n",), are_fields_known=False)


def test_the_right_to_make_a_table_is_checked_at_once(postgres):
    postgres.sql("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    guest = guest_of(postgres)
    guest.new_table()
    with pytest.raises(DatabaseError, match="permission denied for schema"):
        guest.open()


def test_a_read_only_database_is_refused_at_once(store):
    store.write({"n": 1})
    read_only = "mode=ro" if store.is_sqlite else "options=-cdefault_transaction_read_only%3Don"
    store.url += f"?{read_only}"
    with pytest.raises(DatabaseError, match=r"read-?only"):
        store.open()


@pytest.mark.parametrize(
    ("rights", "key", "values"),
    [
        ("INSERT (n, a)", (), ["new", "old"]),
        ("SELECT, INSERT, UPDATE (a)", ("n",), ["new"]),
    ],
)
def test_the_rights_to_write_rows_are_enough(postgres, rights, key, values):
    postgres.sql("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    guest = guest_of(postgres, f"{rights} ON TABLE_", SEQUENCE)
    for a in "old", "new":
        guest.write({"n": 1, "a": a}, key=key)
    assert ".partial, as no table" in guest.write({"n": 1, "a": "bad"}, key=key, healthy=False)
    assert [row["a"] for row in postgres.rows("a")] == values
