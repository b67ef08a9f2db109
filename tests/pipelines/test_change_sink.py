"""`--changes`: what counts as added, changed and removed."""

import csv
import json
import os
import sqlite3
import subprocess
import threading
import time
from contextlib import closing

import openpyxl
import pyarrow.parquet as pq
import pytest

from scrapekit_suite.project import Project
from scrapekit_suite.spiders.identity import series_of
from scrapekit_suite.storage.change_store import ChangeStore, StoredItem
from scrapekit_suite.storage.state_file import DAYS_KEPT, state_path
from tests.jobs.support import Redis
from tests.support import BIN, ENV, HTML, as_options, links, read_lines, redirect, until

ERROR = 500, HTML, b""
LIST = "each: li\nkey: name\nfields: {name: b, price: i}\n"
DETAILS = """
    each: li
    key: name
    fields: {name: a, stock: u}
    detail: {link: a, fields: {price: i}}
"""
FOLLOWED = "follow: a\nkey: name\nfields: {name: h1}\n"
LENIENT = {"SCRAPEKIT_MAX_ERRORS": "60%", "RETRY_ENABLED": False}
DIES_AT_THE_COMMIT = """
    import os
    from scrapekit_suite.storage.change_store import ChangeStore

    ChangeStore.commit = lambda *_: os._exit(9)

    class Extension:
        pass
"""
PATHS = pytest.mark.parametrize("is_job", [False, True], ids=["plain", "job"])


def listing(**prices):
    return "".join(f"<li><b>{name}</b><i>{price}</i>" for name, price in prices.items())


@pytest.fixture
def site(serve):
    return serve({})


@pytest.fixture
def night(site, crawl, tmp_path):
    """Run once, and return each change as its kind, its item's name, and what was before."""

    def run(rules=LIST, is_job=False, status=0, **settings):
        run.count += 1
        job = {"JOBDIR": f"job{run.count}"} if is_job else {}
        settings = {"SCRAPEKIT_REPORT": "report.json", **LENIENT, **job, **settings}
        run.done = crawl(site.url, rules, "--changes", "changes.jsonl", **settings)
        assert run.done.status == status, run.done.log
        run.report = json.loads((tmp_path / "report.json").read_text())
        run.changes = read_lines(tmp_path / "changes.jsonl")
        return sorted(
            (each["change"], each["item"]["name"], *filter(None, [each.get("before")]))
            for each in run.changes
        )

    run.count = 0
    return run


def test_changes_are_against_the_last_healthy_whole_run(site, night):
    site.pages["/"] = listing(a=1, b=1, c=1)
    first = night()
    assert first == [("added", "a"), ("added", "b"), ("added", "c")]
    site.pages["/"] = listing(a=1, b=7, x=1)
    assert night(status=1, SCRAPEKIT_MIN_ITEMS=9) == first
    assert "changes" not in night.report
    assert night(CLOSESPIDER_ITEMCOUNT=1) == [("added", "x"), ("changed", "b", {"price": "1"})]
    site.pages["/"] = listing(a=1, b=2, d=1)
    assert night() == [("added", "d"), ("changed", "b", {"price": "1"}), ("removed", "c")]
    assert night.changes[0]["item"] == {"name": "b", "price": "2"}
    assert night.report["changes"] == {"added": 1, "changed": 1, "removed": 1}
    assert "changes: 1 added, 1 changed, 1 removed" in night.done.log
    assert night() == []


@PATHS
def test_a_lost_detail_hides_only_its_own_fields(site, night, is_job):
    def rows(**stock):
        return "".join(f"<li><a href=/{name}>{name}</a><u>{n}</u>" for name, n in stock.items())

    site.pages.update(
        {f"/{name}": "<i>5</i>" for name in "abcd"}, **{"/": rows(a=1, b=1, c=1, d=1)}
    )
    night(DETAILS, is_job)
    site.pages.update({"/": rows(a=1, b=2, c=1), "/a": ERROR, "/b": ERROR})
    assert night(DETAILS, is_job) == [("changed", "b", {"stock": "1"}), ("removed", "d")]
    assert night.changes[0]["item"] == {"name": "b", "stock": "2", "price": "5"}
    site.pages.update({"/a": "<i>6</i>", "/b": "<i>5</i>"})
    assert night(DETAILS, is_job) == [("changed", "a", {"price": "5"})]


def test_a_detail_with_none_of_its_fields_changes_nothing(site, night):
    rules = DETAILS.replace("{price: i}", "{price: i, size: s}")
    site.pages.update({f"/{name}": "<i>5</i><s>L</s>" for name in "abc"})
    site.pages["/"] = "".join(f"<li><a href=/{name}>{name}</a><u>1</u>" for name in "abc")
    night(rules)
    site.pages.update({"/a": "<h1>Hoppla</h1>", "/b": "<s>L</s>"})
    assert night(rules) == [("changed", "b", {"price": "5"})]


@pytest.mark.parametrize("key", ["key: name", ""], ids=["key on the detail", "no key"])
def test_an_item_that_its_lost_detail_identifies_is_not_removed(site, night, key):
    rules = f"each: li\n{key}\nfields: {{row: a}}\ndetail: {{link: a, fields: {{name: h1}}}}"
    site.pages.update({f"/{name}": f"<h1>{name}</h1>" for name in "abcd"})
    site.pages["/"] = "".join(f"<li><a href=/{name}>{name}</a>" for name in "abcd")
    night(rules)
    site.pages.update({"/": site.pages["/"].rpartition("<li>")[0], "/a": ERROR})
    assert night(rules) == [("removed", "d")]


@PATHS
def test_what_lies_behind_a_failed_page_is_kept_until_it_is_read(site, night, is_job):
    site.pages.update({f"/{name}": f"<h1>{name}</h1>" + links("/") for name in "abcde"})
    site.pages["/"] = links("/one", "/two", "/dead")
    site.pages.update({"/one": links("/deep"), "/deep": links("/a", "/b")})
    site.pages["/two"] = links("/c", "/d", "/e")
    night(FOLLOWED, is_job)
    site.pages.update({"/one": ERROR, "/two": links("/c", "/e"), "/c": ERROR})
    assert night(FOLLOWED, is_job) == [("removed", "d")]
    assert "could not be read: 3 missing items" in night.done.log
    assert night(FOLLOWED, is_job) == []
    site.pages.update({"/one": links("/deep"), "/deep": links("/a"), "/c": "<h1>c</h1>"})
    assert night(FOLLOWED, is_job) == [("removed", "b")]


@PATHS
def test_an_error_page_with_status_200_removes_nothing(site, night, is_job):
    rules = """
        follow: a
        pages:
          - {match: /item, key: name, fields: {name: b, title: h1}}
          - {match: /list, each: li, key: name, fields: {name: b}}
    """
    items = [f"/item{name}" for name in "abcdefg"]
    site.pages.update({path: f"<h1>Item</h1><b>{path[-1]}</b>" for path in items})
    site.pages.update({"/list1": listing(x=1), "/list2": listing(y=1), "/hub": links("/itemg")})
    site.pages["/"] = links(*items[:-1], "/list1", "/list2", "/hub")
    assert len(night(rules, is_job)) == 9
    site.pages["/itema"] = "<p>Bitte versuchen Sie es später noch einmal" + links("/")
    site.pages["/itemb"] = "<h1>Hoppla</h1>"
    site.pages["/itemc"] = site.pages["/itemd"] = redirect("/error")
    site.pages["/error"] = "<h1>Hoppla</h1>"
    site.pages["/list1"] = "<h1>Page not found</h1>"
    site.pages["/list2"] = "<h1>Nothing on sale today</h1>"
    site.pages["/hub"] = "<title>Just a moment...</title>"
    assert night(rules, is_job) == [("removed", "y")]
    site.pages["/hub"] = links("/")
    assert night(rules, is_job) == [("removed", "g")]


def test_a_run_whose_losses_are_excused_removes_nothing(site, night):
    rules = LIST + "next: a"
    site.pages.update({"/": listing(a=1, b=1) + links("/2"), "/2": listing(c=1)})
    night(rules)
    site.pages.update({"/": listing(a=1) + links("/2"), "/2": ERROR})
    assert night(rules, SCRAPEKIT_MAX_ERRORS="100%") == []
    site.pages["/2"] = listing(b=1)
    assert night(rules) == [("removed", "c")]


@PATHS
def test_items_dropped_as_unchanged_are_still_there(site, night, is_job, tmp_path):
    def run(**prices):
        site.pages["/"] = listing(**prices)
        changes = night(
            is_job=is_job,
            SCRAPEKIT_ONLY_CHANGED="seen.db",
            SCRAPEKIT_DATABASE_URL="sqlite:///items.db",
            SCRAPEKIT_DATABASE_REMOVED="removed_at",
        )
        with closing(sqlite3.connect(tmp_path / "items.db")) as database:
            marked = database.execute("SELECT name FROM items WHERE removed_at NOT NULL").fetchall()
        return changes, night.done.values(), marked

    assert run(a=1, b=1, c=1)[1:] == (["a", "b", "c"], [])
    changes = [("changed", "b", {"price": "1"}), ("removed", "c")]
    assert run(a=1, b=2) == (changes, ["b"], [("c",)])
    assert run(a=1, b=2, c=1) == ([("added", "c")], [], [])


def test_a_table_of_your_own_is_marked_without_a_file(site, crawl, tmp_path):
    def marked(**prices):
        site.pages["/"] = listing(**prices)
        settings = {"SCRAPEKIT_DATABASE_URL": "sqlite:///db", "SCRAPEKIT_DATABASE_REMOVED": "gone"}
        done = crawl(site.url, LIST, **settings)
        assert done.status == 0, done.log
        return dict(database.execute("SELECT name, date(gone) NOT NULL FROM items").fetchall())

    with closing(sqlite3.connect(tmp_path / "db", isolation_level=None)) as database:
        database.execute("CREATE TABLE items (name TEXT PRIMARY KEY, price TEXT NOT NULL)")
        marked(a=1, b=1, c=1)
        database.execute("DELETE FROM items WHERE name = 'c'")
        assert marked(a=1) == {"a": False, "b": True}
        assert marked(a=1, b=1) == {"a": False, "b": False}


def test_an_edit_of_the_definition_is_no_change_of_the_site(site, night):
    site.pages["/"] = listing(a=1, b=2, c=3)
    night()
    site.pages["/"] = listing(a=1, b=4)
    rules = "each: li\nkey: name\nfields: {name: b, price: i, all: .}\n"
    assert night(rules) == [("changed", "b", {"price": "2"}), ("removed", "c")]
    assert night(rules.replace("key: name", "key: price")) == [("added", "a"), ("added", "b")]


def test_a_job_that_is_run_again_finds_the_same_changes(site, night):
    site.pages["/"] = listing(a=1, b=1, c=1)
    night()
    site.pages["/"] = listing(a=1, b=2, d=1)
    changes = night(JOBDIR="job")
    assert len(changes) == 3
    assert night(JOBDIR="job") == changes
    site.pages["/"] = listing(a=1, b=3, d=1)
    later = night()
    assert later == [("changed", "b", {"price": "2"})]
    assert night(JOBDIR="job") == later
    assert "a later run has overtaken this job" in night.done.log
    assert night() == []


def test_a_killed_job_remembers_its_failed_pages(site, night, tmp_path):
    def last_page(request):
        is_half_way.set()
        was_killed.wait(60)
        return "<h1>z</h1>"

    is_half_way, was_killed = threading.Event(), threading.Event()
    site.pages.update({"/": links("/a", "/b", "/1"), "/a": "<h1>a</h1>", "/b": "<h1>b</h1>"})
    site.pages.update({"/1": links("/2"), "/2": links("/z"), "/z": "<h1>z</h1>"})
    night(FOLLOWED)
    site.pages.update({"/": links("/a", "/1"), "/a": (404, HTML, b""), "/z": last_page})
    job = [BIN / "scrapekit", "run", "site.yaml", "--changes", "changes.jsonl", "-s", "JOBDIR=job"]
    with subprocess.Popen(job, cwd=tmp_path, env=ENV) as process:
        is_half_way.wait(60)
        process.kill()
    was_killed.set()
    assert night(FOLLOWED, JOBDIR="job") == [("removed", "b")]


def test_after_a_kill_between_the_file_and_the_state_the_changes_come_again(
    site, night, write, scrapekit, tmp_path
):
    site.pages["/"] = listing(a=1, b=1)
    night()
    site.pages["/"] = listing(a=2)
    write("dying.py", DIES_AT_THE_COMMIT)
    dying = as_options({"EXTENSIONS": {"dying.Extension": 0}})
    assert scrapekit("run", "site.yaml", "--changes", "killed.jsonl", *dying).status == 9
    assert night() == [("changed", "a", {"price": "1"}), ("removed", "b")]
    assert read_lines(tmp_path / "killed.jsonl") == night.changes


def test_a_job_that_was_begun_without_changes_removes_nothing_wrongly(site, night, crawl):
    site.pages.update({f"/{name}": f"<h1>{name}</h1>" for name in "ab"})
    site.pages["/"] = links("/a", "/b")
    night(FOLLOWED, SCRAPEKIT_ONLY_CHANGED="seen.db")
    for job, page in ("whole", "<h1>b</h1>"), ("failing", ERROR):
        site.pages["/b"] = page
        settings = {"JOBDIR": job, "SCRAPEKIT_ONLY_CHANGED": "seen.db", **LENIENT}
        assert crawl(site.url, FOLLOWED, **settings).status == 0
        assert night(FOLLOWED, **settings) == []


def test_workers_agree_on_the_changes(site, night, request, tmp_path):
    def waiting_page(request):
        both_are_in.wait(60)
        return "<h1>slow</h1>"

    def start_worker(name):
        shared = {"SCRAPEKIT_REDIS_URL": server.url, "SCRAPEKIT_RUN": "two"}
        options = as_options({**LENIENT, **shared, "SCRAPEKIT_REPORT": f"{name}.json"})
        command = [BIN / "scrapekit", "run", "site.yaml", "--changes", f"{name}.jsonl", *options]
        return subprocess.Popen(command, cwd=tmp_path, env=ENV)

    server, both_are_in = Redis(tmp_path).start(), threading.Event()
    request.addfinalizer(server.kill)
    names = "a", "b", "c", "slow"
    site.pages.update({f"/{name}": f"<h1>{name}</h1>" for name in names})
    site.pages["/"] = links(*names)
    night(FOLLOWED)
    site.pages.update({"/": links(*names[1:]), "/b": ERROR, "/slow": waiting_page})
    with start_worker("one") as one, start_worker("two") as two:
        until(lambda: all((tmp_path / f"{name}.json").exists() for name in ("one", "two")))
        both_are_in.set()
    removed = [{"change": "removed", "item": {"name": "a"}}]
    assert (one.returncode, two.returncode) == (0, 0)
    assert read_lines(tmp_path / "one.jsonl") == read_lines(tmp_path / "two.jsonl") == removed


def test_a_skrapr_flow_has_changes_too(site, write, scrapekit, tmp_path):
    script = "$$('b').map(name => ({name: name.textContent}))"
    tasks = [{"name": "Navigate", "url": site.url}, {"name": "Scrape", "script": script}]
    write("flow.json", json.dumps({"startup": tasks}))
    for prices in {"a": 1, "b": 1}, {"a": 1}:
        site.pages["/"] = listing(**prices)
        done = scrapekit("run", "flow.json", "--changes", "c.jsonl", "-s", "SCRAPEKIT_REFRESH=1d")
        assert done.status == 0, done.log
    assert read_lines(tmp_path / "c.jsonl") == [{"change": "removed", "item": {"name": "b"}}]


def test_definitions_of_one_name_with_other_starts_are_kept_apart(site, crawl, tmp_path):
    site.pages.update({"/books": listing(a=1), "/music": listing(b=1)})
    for path in "/books", "/music", "/books":
        assert crawl(site.url + path, LIST, "--changes", "changes.jsonl").status == 0
    assert read_lines(tmp_path / "changes.jsonl") == []


def test_a_start_file_may_be_edited_where_the_definition_has_a_secret(write, monkeypatch):
    start = "start: {file: rows.csv, url: 'http://a.test/${env.SHOP}/${sku}'}"
    path = write("site.yaml", f"{start}\nfields: {{name: h1}}")

    def series(shop, rows):
        monkeypatch.setenv("SHOP", shop)
        write("rows.csv", f"sku\n{rows}")
        definition = Project({}).load(str(path), {})
        return series_of(definition, definition.start, {}, {})

    assert series("north", "a\nb") == series("north", "b") != series("south", "b")


def test_any_feed_format_will_do(site, crawl, tmp_path):
    def run(file, price):
        site.pages["/"] = listing(a=price)
        done = crawl(site.url, LIST, "--changes", file)
        assert done.status == 0, done.log

    run("%(name)s.txt:json", 1)
    first = {"change": "added", "item": {"name": "a", "price": "1"}}
    assert json.loads((tmp_path / "site.txt").read_text()) == [first]
    run("changes.csv", 2)
    (row,) = csv.DictReader((tmp_path / "changes.csv").read_text().splitlines())
    assert (row["change"], json.loads(row["before"])) == ("changed", {"price": "1"})
    run("changes.parquet", 2)
    assert pq.read_table(tmp_path / "changes.parquet").to_pylist() == []
    run("changes.xlsx", 3)
    assert next(openpyxl.load_workbook(tmp_path / "changes.xlsx").active.values)[0] == "change"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--changes", "changes.txt"], "does not tell the format"),
        (["--changes", "out.csv", "-O", "out.csv"], "the items go there"),
        (["--changes", "site.yaml/changes.csv"], "cannot be written"),
        (["--changes", "changes.csv", "-s", "SCRAPEKIT_HISTORY=off"], "needs the history"),
    ],
)
def test_a_mistake_is_found_before_any_request(site, crawl, options, said):
    done = crawl(site.url, LIST, *options)
    assert (done.status, site.asked) == (2, [])
    assert said in done.log


def test_a_run_that_does_not_ask_stores_no_items(site, crawl, history_folder):
    site.pages["/"] = listing(a=1)
    assert crawl(site.url, LIST).status == 0
    assert [path.name for path in history_folder.iterdir() if path.name == "state"] == []


def test_a_commit_holds_up_neither_readers_nor_other_crawls(tmp_path):
    with closing(ChangeStore(state_path(tmp_path, "one"))) as committing:
        committing.begin("run")
        for number in range(5000):
            committing.replace(StoredItem(str(number), "1", item=b"x" * 1000))
        with closing(ChangeStore(state_path(tmp_path, "one"))) as reading:
            reading.note(StoredItem("a", "1"))
            assert not reading.has("1", None)
        with closing(ChangeStore(state_path(tmp_path, "two"))) as other:
            other.advance()


def test_files_that_are_long_unused_are_removed(tmp_path):
    for name, days in ("old", DAYS_KEPT + 1), ("recent", DAYS_KEPT - 1):
        ChangeStore(path := state_path(tmp_path, name)).close()
        os.utime(path, (time.time() - days * 86_400,) * 2)
    assert [path.stem for path in state_path(tmp_path, "new").parent.iterdir()] == ["recent"]


UNKNOWN_NOTICE = "<h1>Palvelu ei ole käytettävissä</h1>"


def test_a_notice_in_unknown_words_is_no_change_of_a_single_field(site, night):
    site.pages["/"] = "<li><a href=/a>tea</a><li><a href=/b>mate</a><li><a href=/c>cocoa</a>"
    site.pages |= dict.fromkeys(["/a", "/b", "/c"], "<i>1</i>")
    night(DETAILS)
    site.pages |= {"/a": UNKNOWN_NOTICE, "/b": "<h1>mate</h1>"}
    assert night(DETAILS) == [("changed", "mate", {"price": "1"})]


def test_a_notice_in_unknown_words_removes_no_row(site, night):
    site.pages["/"] = listing(a=1) + links("/b", "/c")
    site.pages |= {"/b": listing(b=1), "/c": listing(c=1)}
    night(f"follow: a\n{LIST}")
    site.pages |= {"/b": UNKNOWN_NOTICE, "/c": "<p>Keine Produkte"}
    assert night(f"follow: a\n{LIST}") == [("removed", "c")]
