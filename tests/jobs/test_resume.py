"""JOBDIR: whatever happens, the same command gives each item once."""

import csv
import json
import signal
import sqlite3

import psycopg
import pytest

from tests.jobs.support import RULES
from tests.languages.crawlfile.test_shop import ENV, SHOP, Shop
from tests.postgres import Postgres
from tests.support import HTML, links, read_lines, redirect, until

JOB = {"JOBDIR": "job"}


def names(path):
    return sorted(item["name"] for item in read_lines(path))


def test_kills_cost_no_item_in_any_output(crawls, tree, tmp_path, write):
    write("added.jsonl", '{"name": "earlier"}')
    write("all.jsonl", '{"name": "yesterday"}\n')
    feeds = {"added.jsonl": {"mode": "append"}, "all.jsonl": {"mode": "overwrite"}}
    settings = {"SCRAPEKIT_DATABASE_URL": "sqlite:///items.db", "SCRAPEKIT_REPORT": "report.json"}
    settings |= {**JOB, "FEEDS": feeds}
    outputs = "-O", "all.csv"
    for count in 20, 60, 100:
        crawls.kill_at(tree, count, *outputs, **settings)
    assert names(tmp_path / "all.jsonl") == ["yesterday"]
    assert json.loads((tmp_path / "report.json").read_text())["faults"][0]["check"] == "unfinished"
    for said in "120 items from 120 pages", "nothing was left to fetch":
        done = crawls.run(*outputs, **settings)
        assert (done.status, said in done.log) == (0, True), done.log
        with (tmp_path / "all.csv").open(encoding="utf-8-sig") as file:
            assert sorted(row["name"] for row in csv.DictReader(file)) == tree.names
        assert names(tmp_path / "all.jsonl") == tree.names
        assert names(tmp_path / "added.jsonl") == [*tree.names, "earlier"]
        rows = sqlite3.connect(tmp_path / "items.db").execute("SELECT name FROM items ORDER BY 1")
        assert [name for (name,) in rows] == tree.names
    assert sorted(path.name for path in (tmp_path / "job").iterdir()) == ["job.lock", "job.sqlite"]


def test_a_stopped_job_goes_on_without_fetching_anything_twice(crawls, tree, tmp_path):
    tree.size = 4
    tree.hold_at(1)
    process = crawls.start("-O", "out.jsonl", **JOB)
    until(tree.waiting.is_set)
    second = crawls.run(**JOB)
    assert (second.status, "another process is running this job" in second.log) == (2, True)
    process.send_signal(signal.SIGTERM)
    tree.hold_at(3)
    until(lambda: process.poll() is not None or tree.waiting.is_set())
    tree.go_on()
    stopped = crawls.end(process)
    assert stopped.status == 1
    assert not (tmp_path / "out.jsonl").exists()
    assert crawls.run(**JOB).values() == tree.names
    assert sorted(tree.served) == [0, 1, 2, 3]


def test_a_running_job_can_be_read_but_not_removed(crawls, tree, scrapekit):
    tree.hold_at(20)
    process = crawls.start(**JOB)
    until(tree.waiting.is_set)
    until(lambda: scrapekit("runs", "export", "job").items)
    assert "unfinished" in scrapekit("runs", "show", "job").out
    assert "another process is running" in scrapekit("runs", "remove", "job", "--force").log
    tree.go_on()
    assert crawls.end(process).values() == tree.names


def test_a_dead_page_counts_once_across_runs(crawls, serve, write):
    pages = {f"/{n}": f"<h1>{n}</h1>" + links(f"/to/{n}", f"/{n + 1}") for n in range(6)}
    pages |= {f"/to/{n}": redirect("/dead") for n in range(6)} | {"/6": "<h1>6</h1>"}
    write("site.yaml", f"start: {serve(pages).url}/0\n{RULES}")
    crawls.run(CLOSESPIDER_ITEMCOUNT=4, **JOB)
    assert "failed 1: HTTP 404" in crawls.run(**JOB).log


def test_runs_with_a_limit_add_each_item_once(crawls, tree, tmp_path):
    first = crawls.run("-o", "out.json", CLOSESPIDER_ITEMCOUNT=10, **JOB)
    assert "the job in job is not finished" in first.log
    assert 10 <= len(json.loads((tmp_path / "out.json").read_text())) < tree.size
    # The second time, the file has been removed.
    for _ in range(2):
        assert crawls.run("-o", "out.json", **JOB).status == 0
        items = json.loads((tmp_path / "out.json").read_text())
        assert sorted(at["name"] for at in items) == tree.names
        (tmp_path / "out.json").unlink()


def test_another_definition_or_format_is_refused(crawls, tree, write, tmp_path):
    tree.size = 1
    write("base.yaml", RULES)
    write("site.yaml", text := f"extends: base.yaml\nstart: {tree.url}/\n")
    assert crawls.run(**JOB).status == 0
    write("site.yaml", b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert crawls.run(**JOB).values() == ["0"]
    assert "have changed since the job in job was begun" in crawls.run(f"{tree.url}/1", **JOB).log
    write("base.yaml", "fields: {name: h2}")
    changed = crawls.run(**JOB)
    assert (changed.status, "another JOBDIR" in changed.log) == (2, True)
    with sqlite3.connect(tmp_path / "job/job.sqlite") as db:
        db.execute("""UPDATE notes SET value = '{"version": 3}' WHERE name = 'header'""")
    db.close()
    assert "it is in format 3" in crawls.run(**JOB).log
    write("job/job.sqlite", "not a database" * 100)
    assert "the job in job cannot be used" in crawls.run(**JOB).log


def test_failed_pages_count_in_every_run_until_they_are_retried_alone(
    crawls, serve, write, scrapekit
):
    rows = "".join(f"<li><a href=/{n}>row {n}</a>" for n in range(3))
    pages = {"/": rows, "/0": "<time>2026-04-03</time>", "/1": "<p>No date yet"}
    site = serve(pages)
    detail = "detail: {link: a, fields: {day: {css: time, type: date}}}"
    write("site.yaml", f"start: {site.url}/\neach: li\nfields: {{name: a}}\n{detail}\nkey: name")
    for _ in range(2):
        done = crawls.run(**JOB)
        assert (done.status, done.values()) == (1, ["row 0", "row 1", "row 2"])
        assert "1 of 4 requests failed" in done.log
        assert "SCRAPEKIT_RETRY_FAILED=1" in done.log
    assert scrapekit("runs", "show", "job", "--failed").out == f"{site.url}/2\n"
    pages["/2"] = "<time>2026-04-05</time>"
    site.asked.clear()
    done = crawls.run(SCRAPEKIT_RETRY_FAILED=1, **JOB)
    assert (done.status, site.paths) == (0, ["/2"])
    days = {item["name"]: item["day"] for item in done.items}
    assert (len(done.items), days) == (
        3,
        {"row 0": "2026-04-03", "row 1": None, "row 2": "2026-04-05"},
    )
    assert scrapekit("runs", "export", "job").items == done.items
    assert scrapekit("runs", "remove", "job").status == 0
    assert "job is not a job folder" in scrapekit("runs", "show", "job").log


def test_a_key_counts_once_across_runs(crawls, serve, write):
    pages = {f"/{n}": f"<h1>{n % 3}</h1>" + links(f"/{n + 1}") for n in range(8)} | {
        "/8": "<h1>0</h1>"
    }
    write("site.yaml", f"start: {serve(pages).url}/0\n{RULES}\nkey: name")
    crawls.run(CLOSESPIDER_ITEMCOUNT=3, **JOB)
    done = crawls.run(**JOB)
    assert done.values() == ["0", "1", "2"]
    assert "3 items from 9 pages" in done.log
    assert "skipped 6: an item with this key" in done.log


def test_a_login_is_redone_and_no_secret_is_stored(crawls, serve, write, tmp_path):
    rules = SHOP.replace("BASE", serve({"*": (shop := Shop())}).url)
    write("site.yaml", rules.replace("page=1", "page=1&key=${env.API_TOKEN}"))
    crawls.run(CLOSESPIDER_ITEMCOUNT=1, CONCURRENT_REQUESTS=1, env=ENV, **JOB)
    done = crawls.run(env=ENV, **JOB)
    assert (done.status, len(done.items), len(set(done.values("sku"))), shop.logins) == (
        0,
        30,
        30,
        2,
    )
    stored = (tmp_path / "job/job.sqlite").read_bytes()
    assert [word for word in (b"s3cret", b"t0ken") if word in stored] == []


EXTENSIONS = """
import asyncio, os
from dataclasses import dataclass
from scrapy import Request, signals
from scrapy.exceptions import DropItem, IgnoreRequest

@dataclass
class Page:
    name: str

class Slow:
    async def process_item(self, item):
        await asyncio.sleep(0.01)
        if item.name == os.environ.get("FAIL_ON"):
            raise ConnectionError("away")
        if item.name == "1":
            raise DropItem("not wanted")
        return Page(f"<{item.name}>")

class Meddler:
    @classmethod
    def from_crawler(cls, crawler):
        crawler.signals.connect((self := cls()).drop, signals.request_scheduled)
        return self

    def drop(self, request):
        if "redirect_urls" in request.meta:
            raise IgnoreRequest

    async def process_spider_output(self, response, result):
        async for output in result:
            yield output
        if response and response.url.endswith("/2"):
            yield Request(response.urljoin("/50"))
"""


def test_a_page_whose_item_a_pipeline_failed_on_is_done_again(crawls, tree, write, tmp_path):
    tree.size = 8
    write("mine.py", EXTENSIONS)
    settings = {
        "ITEM_PIPELINES": {"mine.Slow": 1},
        "SPIDER_MIDDLEWARES": {"mine.Meddler": 500},
        "SCRAPEKIT_ITEM_CLASS": "mine.Page",
        "FEEDS": {"pages.jsonl": {"item_classes": ["mine.Page"]}},
        **JOB,
    }
    failed = crawls.run(env={"FAIL_ON": "3"}, **settings)
    assert (failed.status, "a pipeline failed on 1 item" in failed.log) == (1, True)
    assert "refused 1: dropped on its way to the scheduler" in failed.log
    tree.served.clear()
    done = crawls.run(**settings)
    assert (done.status, tree.served) == (0, [3])
    wanted = sorted(f"<{n}>" for n in (0, 2, 3, 4, 5, 6, 7, 50))
    assert done.values() == names(tmp_path / "pages.jsonl") == wanted


def test_a_full_disk_fails_the_run_and_loses_nothing(crawls, tree, tmp_path):
    full = crawls.run("-O", "out.jsonl", file_size=150_000, CONCURRENT_REQUESTS=1, **JOB)
    assert (full.status, "FAILED job: the job in job cannot be used" in full.log) == (1, True)
    assert len(tree.served) < tree.size
    assert crawls.run("-O", "out.jsonl", **JOB).status == 0
    assert names(tmp_path / "out.jsonl") == tree.names


def test_a_database_that_goes_away_fails_the_run_and_loses_nothing(crawls, tree):
    def saved():
        with psycopg.connect(postgres.url) as db:
            if not db.execute("SELECT to_regclass('items')").fetchone()[0]:
                return []
            return sorted(name for (name,) in db.execute("SELECT name FROM items"))

    with Postgres() as postgres:
        tree.hold_at(40)
        process = crawls.start(SCRAPEKIT_DATABASE_URL=postgres.url, **JOB)
        until(tree.waiting.is_set)
        postgres.stop()
        tree.go_on()
        failed = crawls.end(process)
        assert (failed.status, "FAILED database" in failed.log) == (1, True)
        postgres.start()
        assert crawls.run(SCRAPEKIT_DATABASE_URL=postgres.url, **JOB).status == 0
        assert saved() == tree.names


def test_a_sitemap_that_failed_is_read_by_the_next_run(crawls, serve, write):
    site = serve(pages := {"/a": "<h1>a</h1>"})
    write("site.yaml", f"start: [{site.url}/a, {{sitemap: '{site.url}/map.xml'}}]\n{RULES}")
    assert "FAILED sitemap" in crawls.run(**JOB).log
    pages["/b"] = "<h1>b</h1>"
    pages["/map.xml"] = 200, HTML, f"<urlset><url><loc>{site.url}/b</loc></url></urlset>".encode()
    done = crawls.run(**JOB)
    assert (done.status, done.values(), site.paths.count("/a")) == (0, ["a", "b"], 1)


CSPIDER = """
from scrapekit_suite.cspider import xpath
def process(spider, body, url):
    spider.save({"name": xpath(body, "//h1")[0]})
"""
LANGUAGES = {
    "site.py": CSPIDER,
    "site.sk": "@main\nPushBetween <h1> exclude </h1> exclude\nPopIntoVar name",
    "site.js": "module.exports = ($) => ({name: $('h1').text()})",
    "site.json": '{"data": {"key-path": [{"tag": "h1"}], "values": []}}',
}


@pytest.mark.parametrize("file", LANGUAGES)
def test_every_language_resumes(crawls, tree, write, file):
    write(file, LANGUAGES[file])
    urls = f"{tree.url}/{{1..40}}"
    crawls.kill_at(tree, 20, urls, file=file, **JOB)
    done = crawls.run(urls, file=file, **JOB)
    assert (done.status, len(done.items), len(set(done.out.splitlines()))) == (0, 40, 40), done.log


def test_a_users_scheduler_keeps_the_folder(crawls, tree, tmp_path):
    tree.size = 3
    done = crawls.run(SCHEDULER="scrapy.core.scheduler.Scheduler", **JOB)
    assert done.values() == tree.names
    assert (tmp_path / "job/requests.seen").exists()
    assert not (tmp_path / "job/job.sqlite").exists()


def test_a_missing_extra_is_named(crawls, tree, write, scrapekit):
    tree.size = 1
    crawls.run(**JOB)
    write("bare/sitecustomize.py", "import sys\nsys.modules.update(pyarrow=None, redis=None)")
    env = {"PYTHONPATH": "bare"}
    assert (
        "the `parquet` extra" in scrapekit("runs", "export", "job", "-O", "a.parquet", env=env).log
    )
    shared = crawls.run(SCRAPEKIT_REDIS_URL="redis://127.0.0.1:1", SCRAPEKIT_RUN="a", env=env)
    assert (shared.status, "hint: install the `redis` extra" in shared.log) == (2, True)
