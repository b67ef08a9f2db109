import json
import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest

from scrapekit_suite.storage.change_store import ChangeStore, StoredItem
from tests.support import BIN, ENV, links, read_lines

RULES = "each: li\nfields: {name: b, price: i}\nkey: name"


def listing(**prices):
    return "".join(f"<li><b>{name}</b><i>{price}</i>" for name, price in prices.items())


def test_the_state_advances_only_with_a_healthy_run(serve, crawl):
    site = serve({})

    def run(prices, **settings):
        site.pages["/"] = listing(**prices)
        done = crawl(site.url, RULES, SCRAPEKIT_ONLY_CHANGED="state/seen.db", **settings)
        return done.status, done.values()

    assert run({"a": 1, "b": 1}) == (0, ["a", "b"])
    assert run({"a": 1, "b": 2, "c": 1}, SCRAPEKIT_MIN_ITEMS=9) == (1, ["b", "c"])
    assert run({"a": 1, "b": 2, "c": 1}) == (0, ["b", "c"])
    assert run({"a": 1, "b": 2, "c": 1}) == (0, [])


@pytest.mark.parametrize("key", ["key: name", ""], ids=["key", "no key"])
def test_an_item_whose_detail_is_lost_is_judged_by_its_other_fields(serve, crawl, key):
    rules = (
        f"each: li\n{key}\nfields: {{name: a, stock: u}}\ndetail: {{link: a, fields: {{price: i}}}}"
    )
    site = serve({f"/{name}": "<i>5</i>" for name in "abcdefg"})

    def run(**stock):
        rows = (f"<li><a href=/{name}>{name}</a><u>{count}</u>" for name, count in stock.items())
        site.pages["/"] = "".join(rows) + "".join(
            f"<li><a href=/{n}>{n}</a><u>1</u>" for n in "defg"
        )
        done = crawl(site.url, rules, SCRAPEKIT_ONLY_CHANGED="seen.db", SCRAPEKIT_MAX_ERRORS="60%")
        assert done.status == 0, done.log
        return sorted((item["name"], item["price"]) for item in done.items)

    assert len(run(a=1, b=1)) == 6
    site.pages.update({f"/{name}": (404, {}, b"") for name in "abc"})
    assert run(a=1, b=2, c=1) == [("b", None), ("c", None)]
    assert run(a=1, b=2, c=1) == []
    site.pages.update({f"/{name}": "<i>5</i>" for name in "abc"})
    assert run(a=1, b=2, c=1) == [("b", "5"), ("c", "5")]


def test_a_killed_job_advances_for_its_earlier_pages_too(serve, write, scrapekit, tmp_path):
    def page(request):
        number = int(request.path.strip("/") or 0)
        if number == 6 and not was_killed.is_set():
            is_half_way.set()
            was_killed.wait(60)
        return f"<h1>{number}</h1>" + links(f"/{min(number + 1, 9)}")

    is_half_way, was_killed = threading.Event(), threading.Event()
    site = serve({"*": page, "/robots.txt": ""})
    write("site.yaml", f"start: {site.url}/\nfollow: a\nfields: {{name: h1}}")
    run = ["run", "site.yaml", "-s", "SCRAPEKIT_ONLY_CHANGED=seen.db", "-O", "out.jsonl"]
    job = [*run, "-s", "JOBDIR=job"]
    with subprocess.Popen([BIN / "scrapekit", *job], cwd=tmp_path, env=ENV) as process:
        is_half_way.wait(60)
        process.kill()
    was_killed.set()
    for arguments, expected in (job, 10), (run, 0):
        done = scrapekit(*arguments)
        assert (done.status, len(read_lines(tmp_path / "out.jsonl"))) == (0, expected), done.log
    assert site.paths.count("/") == 2


def test_a_hand_written_spider_loses_nothing_to_a_failed_feed(serve, own_spider):
    site = serve({"/cover.png": "picture"})
    books = [{"name": "a", "cover": f"{site.url}/cover.png"}, {"name": "invalid", "price": -1}]
    site.pages["/"] = json.dumps(books)
    settings = {
        "SCRAPEKIT_ONLY_CHANGED": "seen.db",
        "SCRAPEKIT_SCHEMA": {"properties": {"price": {"minimum": 0}}},
        "SCRAPEKIT_FILES": "cover",
        "FILES_STORE": "store",
    }
    own_spider(site.url, "-O", "own.py/no-folder.jsonl", **settings)
    assert own_spider(site.url, **settings).values() == ["a"]
    site.pages["/"] = json.dumps([*books, {"name": "b"}])
    assert own_spider(site.url, **settings).values() == ["b"]


def test_notes_count_only_once_the_state_advances(tmp_path):
    with closing(ChangeStore(tmp_path / "seen.db")) as store:
        store.note(StoredItem("b", "1"))
    with closing(ChangeStore(tmp_path / "seen.db")) as store:
        store.note(StoredItem("a", "1"))
        assert not store.has("a", "1")
        store.advance()
        assert [store.has(*pair) for pair in ("a1", "a2", "b1")] == [True, False, False]
        assert (store.has("a", None), store.has("b", None)) == (True, False)


@pytest.mark.parametrize(
    ("change", "said"),
    [("PRAGMA user_version = 3", "a newer release"), ("PRAGMA application_id = 0", "another kind")],
)
def test_a_file_of_another_kind_is_refused(tmp_path, change, said):
    ChangeStore(path := tmp_path / "seen.db").close()
    with closing(sqlite3.connect(path)) as database:
        database.execute(change)
    with pytest.raises(sqlite3.Error, match=said):
        ChangeStore(path)
