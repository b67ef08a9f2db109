"""A real database of each dialect, with a new table for each test."""

import json
import sqlite3
from contextlib import closing
from datetime import date
from itertools import count

import psycopg

from scrapekit_suite.storage.sql.database import Database, SqlRow

DECLARED = {"price": float, "seen": date}
_numbers = count()


class Store:
    def __init__(self, url):
        self.url, self.is_sqlite = url, url.startswith("sqlite")
        self.new_table()

    def new_table(self):
        self.table = f"t{next(_numbers)}"

    def open(self, columns=None, key=(), **more):
        return Database(self.url, self.table, {None: columns or {}}, keys={None: [key]}, **more)

    def write(self, *items, healthy=True, scraper="", columns=None, **how):
        """One whole run. Returns its notice."""
        with closing(self.open(columns, scraper=scraper)) as database:
            database.write([SqlRow(item, **how) for item in items])
            return database.commit(healthy)

    def sql(self, *statements):
        """The rows of the last statement. `TABLE_` stands for the test's table."""
        path = self.url.removeprefix("sqlite:///")
        with closing(sqlite3.connect(path) if self.is_sqlite else psycopg.connect(self.url)) as db:
            for statement in statements:
                cursor = db.execute(statement.replace("TABLE_", self.table))
            names = [column[0] for column in cursor.description or ()]
            rows = [dict(zip(names, row, strict=True)) for row in cursor] if names else []
            db.commit()
        return rows

    def rows(self, order="n", table="TABLE_"):
        rows = self.sql(f"SELECT * FROM {table} ORDER BY {order}")
        return [{name: row[name] for name in row if name != "_key"} for row in rows]

    def tables(self):
        """The tables whose names start with the test's, without that start."""
        if self.is_sqlite:
            found = self.sql("SELECT name FROM sqlite_master WHERE type = 'table'")
        else:
            found = self.sql("SELECT tablename AS name FROM pg_tables")
        parts = [row["name"].lower().partition("_") for row in found]
        return sorted(gap + ending for start, gap, ending in parts if start == self.table)

    def loaded(self, value):
        return json.loads(value) if self.is_sqlite else value
