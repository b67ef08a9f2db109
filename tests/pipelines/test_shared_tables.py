"""Scrapers that save to one table, with keys of the same name."""

import sqlite3
from contextlib import closing

import pytest

from tests.support import as_options

RULES = "each: li\nkey: sku\nfields: {sku: b, name: i}"


@pytest.fixture
def shops(serve, write, scrapekit, tmp_path):
    """Run a definition on a site of its own, and return the run and the table's rows."""
    site = serve({})

    def run(name, products, *arguments, **settings):
        site.pages[f"/{name}"] = "".join(f"<li><b>{k}</b><i>{v}</i>" for k, v in products.items())
        write(f"{name}.yaml", f"start: {site.url}/{name}\n{RULES}")
        settings["SCRAPEKIT_DATABASE_URL"] = "sqlite:///items.db"
        done = scrapekit("run", f"{name}.yaml", *arguments, *as_options(settings))
        is_gone = ", gone NOT NULL" * ("SCRAPEKIT_DATABASE_REMOVED" in settings)
        with closing(sqlite3.connect(tmp_path / "items.db")) as db:
            return done, db.execute(f"SELECT name{is_gone} FROM items ORDER BY sku").fetchall()

    return run


def test_another_definition_replaces_no_row_until_that_is_accepted(shops):
    shops("tea", {1: "Assam"})
    done, rows = shops("tools", {1: "Hammer", 2: "Saw"})
    assert (done.status, rows) == (1, [("Assam",)])
    assert "tea at 127.0.0.1 has saved the row with sku '1' in items" in done.log
    assert "items_failed" in done.log
    done, rows = shops("tools", {1: "Hammer", 2: "Saw"}, "--accept")
    assert (done.status, rows) == (0, [("Hammer",), ("Saw",)])
    done, rows = shops("tea", {1: "Assam", 2: "Ceylon"})
    assert (done.status, rows) == (0, [("Assam",), ("Ceylon",)])


def test_a_row_that_another_definition_still_saves_is_not_marked_as_removed(shops):
    marked = {"SCRAPEKIT_DATABASE_REMOVED": "gone"}
    shops("tea", {1: "Assam", 2: "Ceylon", 3: "Sencha"}, **marked)
    shops("teas", {1: "Assam"}, **marked)
    done, rows = shops("tea", {3: "Sencha"}, **marked)
    assert (done.status, rows) == (0, [("Assam", 0), ("Ceylon", 1), ("Sencha", 0)])
