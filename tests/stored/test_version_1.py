"""What release 0.1.0 stored opens whole, and a crawl that it began goes on.

It made the files in `v1` with `site.yaml` on the site below, and its jobs were stopped half way.
The database and the saved tests there are opened by the tests of those parts.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.jobs.support import Redis
from tests.support import HTML, as_options, read_lines

STORED = Path(__file__).parent / "v1"
NAMES = [f"{page}{letter}" for page in "1234" for letter in "ab"]
KEY = "k3y-of-the-shop"


def shop(request):
    """It is reached as a proxy, so that its address is the same in every run."""
    path, _, query = request.path.removeprefix("http://shop.test/").partition("?")
    if path in NAMES:
        return f"<b>{path[0]}.5</b>"
    if query != f"key={KEY}":
        return 404, HTML, b""
    rows = "".join(f"<li><a href=/{path}{x}>{path}{x}</a><time>3 April 2026</time>" for x in "ab")
    return rows + f"</li><a class=next href='/{int(path) + 1}?key={KEY}'></a>" * (path != "4")


def restore(name, path):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript((STORED / name).read_text())


@pytest.fixture
def run(serve, scrapekit, tmp_path):
    shutil.copy(STORED / "site.yaml", tmp_path)
    site = serve({"*": shop})

    def crawl(*arguments, **settings):
        environment = {"SHOP_KEY": KEY, "http_proxy": site.url}
        done = scrapekit("run", "site.yaml", *arguments, *as_options(settings), env=environment)
        assert done.status == 0, done.log
        return done

    crawl.site = site
    return crawl


def check_resumed(items, site):
    wanted = [{"name": name, "seen": "2026-04-03", "price": int(name[0]) + 0.5} for name in NAMES]
    assert sorted(items, key=lambda item: item["name"]) == wanted
    assert not [path for path in site.paths if path.startswith("http://shop.test/1")]


def test_a_job_folder(run, scrapekit, tmp_path):
    restore("job.sql", tmp_path / "job/job.sqlite")
    assert "unfinished" in scrapekit("runs", "show", "job").out
    run("-O", "out.jsonl", JOBDIR="job", SCRAPEKIT_ONLY_CHANGED="seen.db")
    check_resumed(read_lines(tmp_path / "out.jsonl"), run.site)
    assert run(SCRAPEKIT_ONLY_CHANGED="seen.db").items == []


def test_a_redis_run(run, tmp_path_factory):
    server = Redis(tmp_path_factory.mktemp("redis")).start()
    try:
        for command in json.loads((STORED / "redis.json").read_text()):
            server.client.execute_command(*command)
        check_resumed(run(SCRAPEKIT_REDIS_URL=server.url, SCRAPEKIT_RUN="one").items, run.site)
    finally:
        server.kill()


def test_a_change_state(run, tmp_path):
    restore("changes.sql", tmp_path / "seen.db")
    run.site.pages["http://shop.test/3a"] = "<b>99</b>"
    assert run(SCRAPEKIT_ONLY_CHANGED="seen.db").values() == ["3a"]


def test_a_report_still_has_all_that_it_had(run, tmp_path):
    run(SCRAPEKIT_REPORT="report.json")
    today = json.loads((tmp_path / "report.json").read_text())
    released = json.loads((STORED / "report.json").read_text())
    assert {name: today[name] for name in released} | {"notices": []} == released
