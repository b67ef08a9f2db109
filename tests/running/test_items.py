"""`scrapekit_suite.run`."""

import asyncio
import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from fractions import Fraction

import psutil
import pytest

import scrapekit_suite
from scrapekit_suite import DefinitionError, RunFailed, run
from scrapekit_suite.status.records import read_history
from tests.support import until

FIELDS = "fields: {name: h1, size: {css: b, type: number}}"


@pytest.fixture
def site(serve, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site = serve({"*": lambda asked: f"<h1>{asked.path}</h1><b>2.5</b>", "/gone": (404, {}, b"")})
    write("few.yaml", f"start: '{site.url}/{{1..3}}'\nkey: name\n{FIELDS}")
    write("many.yaml", f"start: '{site.url}/{{1..100000}}'\n{FIELDS}")
    before = psutil.Process().children()
    yield site
    assert psutil.Process().children() == before


def test_it_runs_from_threads_and_in_an_event_loop(site, history_folder):
    async def in_a_notebook():
        return [item async for item in run(scrapekit_suite.load("few.yaml"))]

    first = run("few.yaml")
    assert first.report is None
    with ThreadPoolExecutor() as threads:
        results = [threads.submit(list, first), threads.submit(asyncio.run, in_a_notebook())]
    for result in results:
        items = sorted(result.result(), key=str)
        assert items == [{"name": f"/{number}", "size": 2.5} for number in (1, 2, 3)]
        assert type(items[0]) is dict
    assert (first.report["healthy"], first.report["items"]) == (True, 3)
    with pytest.raises(RuntimeError, match="have been read"):
        list(first)


def test_a_failed_run_raises_after_its_items_which_keep_their_types(site, write):
    write(
        "own.py",
        """
        from fractions import Fraction

        class Exact:
            def process_item(self, item):
                return {"size": Fraction(item["size"])}
        """,
    )
    urls, got = [f"{site.url}/1", f"{site.url}/gone"], []
    items = run("few.yaml", {"url": urls}, {"ITEM_PIPELINES": {"own.Exact": 1}})
    with pytest.raises(RunFailed, match="1 of 2 requests failed") as raised:
        got.extend(items)
    assert (got, type(got[0]["size"])) == ([{"size": Fraction(5, 2)}], Fraction)
    assert raised.value.report is items.report


def test_what_cannot_start_is_a_definition_error(site, write):
    write("typo.yaml", "feilds: {name: h1}")
    with pytest.raises(DefinitionError, match="did you mean 'fields'") as raised:
        list(run("typo.yaml"))
    assert raised.value.line == 1
    in_a_notebook = type("Book", (), {"__module__": "__main__"})
    with pytest.raises(DefinitionError, match="put that code in a module"):
        run("few.yaml", settings={"SCRAPEKIT_ITEM_CLASS": in_a_notebook})


def test_a_slow_reader_slows_the_crawl_and_leaving_ends_it(site, write, history_folder):
    kept = write("out.jsonl", json.dumps({"name": "old"}))
    feeds = {"out.jsonl": {"format": "jsonlines", "mode": "overwrite"}}
    settings = {"FEEDS": feeds, "SCRAPEKIT_DATABASE_URL": "sqlite:///out.db"}
    for count, _ in enumerate(run("many.yaml", settings=settings)):
        if count == 1:
            # A whole other crawl is time enough to run ahead.
            assert len(list(run("few.yaml"))) == 3
        assert len(site.paths) < count + 400
        if count == 600:
            break
    assert json.loads(kept.read_text()) == {"name": "old"}
    assert [*kept.parent.glob("*.failed"), *kept.parent.glob("*.partial")] == []
    with closing(sqlite3.connect("out.db")) as database:
        assert database.execute("SELECT name FROM sqlite_master").fetchall() == []
    records = read_history(history_folder, None, with_fields=False)
    assert [record.scraper.definition for record in records] == ["few"]
    assert not list(history_folder.glob("running/*"))


def test_a_break_or_a_cancellation_ends_an_async_loop(site):
    release = threading.Event()
    site.pages["/stuck"] = lambda _: (release.wait(120), "")[1]

    async def read(items):
        async for item in items:
            return item
        return None

    async def main():
        assert await read(run("many.yaml"))
        waiting = asyncio.create_task(read(run("few.yaml", {"url": f"{site.url}/stuck"})))
        await asyncio.to_thread(until, lambda: "/stuck" in site.paths)
        waiting.cancel()
        with pytest.raises(asyncio.CancelledError):
            await waiting

    asyncio.run(main())
    release.set()


def test_a_crawl_that_is_killed_is_a_failed_run(site):
    before = set(psutil.Process().children())
    items = iter(run("many.yaml"))
    next(items)
    (child,) = set(psutil.Process().children()) - before
    child.kill()
    with pytest.raises(RunFailed, match="ended with status -9"):
        list(items)
