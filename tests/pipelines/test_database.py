import json
import sqlite3
from contextlib import closing

import pyarrow.parquet as pq
import pytest

from scrapekit_suite.core.model import KeyedItem, Shape
from scrapekit_suite.exporters import NEW_FORMATS
from scrapekit_suite.pipelines.rows import Rows
from scrapekit_suite.storage.sink import Envelope
from tests.postgres import PASSWORD, Postgres
from tests.support import closed_port, links

URL = "sqlite:///data/items.db"
RULES = """
    key: id
    follow: a
    pages:
      - {match: /book, name: books, fields: {id: h1, seen: {css: time, type: date}}}
      - {match: /a, fields: {id: h1, price: {css: p, type: number}}}
      - {match: /b, fields: {id: h1, tags: {each: i}}}
"""


@pytest.fixture
def query(tmp_path):
    def run(statement):
        with closing(sqlite3.connect(tmp_path / "data/items.db")) as database, database:
            return database.execute(statement).fetchall()

    return run


def test_a_second_run_updates_each_rules_rows_even_as_another_class(serve, crawl, write, query):
    write("classes.py", "class Item(dict): pass")
    pages = {"/": links("/book", "/a", "/b"), "/b": "<h1>007</h1><i>x</i>"}
    pages["/book"] = "<h1>007</h1><time>3 April 2026</time>"
    site = serve(pages)
    for price, more in (1, {}), (2.5, {"SCRAPEKIT_ITEM_CLASS": "classes.Item"}):
        pages["/a"] = f"<h1>007</h1><p>{price}</p>"
        done = crawl(site.url, RULES, SCRAPEKIT_DATABASE_URL=URL, **more)
        assert done.status == 0, done.log
    assert query("SELECT id, seen FROM books") == [("007", "2026-04-03")]
    assert query("SELECT id, price, tags FROM items ORDER BY 2") == [
        ("007", None, '["x"]'),
        ("007", 2.5, None),
    ]


def test_a_hand_written_spider_is_upserted_and_fails_with_its_database(
    serve, own_spider, query, tmp_path
):
    books = [{"name": str(n % 2500), "price": n} for n in range(3000)]
    site = serve({"/": json.dumps(books), "/one": '[{"name": "a"}]'})
    settings = {"SCRAPEKIT_DATABASE_URL": URL, "SCRAPEKIT_KEY": "name"}
    more = {"SCRAPEKIT_DATABASE_TABLE": "mine", "FEED_EXPORTERS": NEW_FORMATS}
    assert own_spider(site.url, "-O", "all.parquet", **more, **settings).status == 0
    assert pq.read_table(tmp_path / "all.parquet").num_rows == 3000
    assert query("SELECT count(*), max(price) >= 2499 FROM mine") == [(2500, 1)]
    query("CREATE TABLE items (needed TEXT NOT NULL)")
    done = own_spider(site.url + "/one", **settings)
    assert (done.status, done.values()) == (1, ["a"])
    assert "NOT NULL constraint failed" in done.log


@pytest.mark.parametrize(
    ("settings", "said"),
    [({}, "refused"), ({"SCRAPEKIT_KEY": "nmae"}, "did you mean 'name'?")],
)
def test_a_bad_setting_stops_the_run_before_any_request(serve, crawl, settings, said):
    site, url = serve({}), f"postgresql://me:{PASSWORD}@127.0.0.1:{closed_port()}/x"
    done = crawl(site.url, SCRAPEKIT_DATABASE_URL=url, LOG_LEVEL="DEBUG", **settings)
    assert done.status != 0
    assert said in done.log
    assert not site.asked
    assert PASSWORD not in done.log
    assert "Traceback" not in done.log


def test_a_server_that_has_stopped_fails_the_run_and_the_rows_are_kept(serve, crawl, tmp_path):
    def page(request):
        server.stop()
        return "<h1>a</h1>"

    env = {"XDG_STATE_HOME": str(tmp_path)}
    with Postgres() as server:
        done = crawl(serve({"/": page}).url, env=env, SCRAPEKIT_DATABASE_URL=server.url)
    (kept,) = tmp_path.glob("scrapekit/rows/*.partial")
    assert (json.loads(kept.read_text())["fields"], done.status) == ({"name": "a"}, 1)
    assert "FAILED database" in done.log
    assert str(kept) in done.log
    assert PASSWORD not in done.log


def test_an_item_that_could_be_of_either_rule_gets_no_key():
    rows = Rows(tuple(Shape(("id",), kind, kind, {"id": None}, False) for kind in "ab"))
    assert rows.row(Envelope({"id": 1})).identity() is None
    assert rows.row(Envelope(KeyedItem({"id": 1}, ("id",), "b", "b"))).kind == "b"
