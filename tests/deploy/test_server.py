"""A project from `scrapekit init`, deployed to scrapyd. The server allows only bundled files."""

import json
import os
import shutil
import sqlite3
import subprocess
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.deploy.scrapyd import PASSWORD, USER, running
from tests.support import ENV, ROOT, Site, closed_port, command, folder_pages, until

BOOK = "/books/moby-dick.html"
PIPELINES = """
import os

from scrapy.utils.defer import deferred_from_coro


class Origin:
    def process_item(self, item):
        return {**item, "through": os.path.basename(os.path.dirname(__file__))}


class UntilHelped:
    @classmethod
    def from_crawler(cls, crawler):
        pipeline = cls()
        pipeline.crawler = crawler
        return pipeline

    def process_item(self, item):
        if self.crawler.spider._reader.pages_helped:
            deferred_from_coro(self.crawler.engine.close_spider_async(reason="helped"))
        return item
"""


def definitions(url):
    navigate = {"name": "Navigate", "url": url + BOOK}
    scrape = {"name": "Scrape", "gather": {"title": "$('h1').text()"}}
    return {
        "script.sk": "@main\n  PushBetween <h1> exclude </h1> exclude\n"
        "  CreateVar NSMutableString title\n  PopIntoVar title\n",
        "tv/rows.json": json.dumps(
            {
                "url": [url, "/books/", ["project"], ".html"],
                "data": {"key-path": [{"tag": "h1"}], "values": []},
                "values": {"title": {"varid": 0}},
            }
        ),
        "driven.json": json.dumps(
            {
                "startup": [navigate, {"name": "EnsureJQuery"}, scrape],
                "schedules": [{"type": "cron", "expression": "5 * * * *"}],
            }
        ),
        "whole.yaml": "extends: parts/base.yaml\nstart: {file: parts/urls.txt}",
        "parts/base.yaml": "fields: {title: {zscrape: title.js, json: title}}",
        "parts/title.js": "function ($) { return {title: $('h1').text()}; }",
        "parts/urls.txt": url + BOOK,
        "program.py": "from tools import title\n"
        "def process(spider, body, url):\n    spider.save({'title': title(body)})\n",
        "tools.py": "def title(body):\n    return body.split('<h1>')[1].split('<')[0]\n",
    }


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deployed")
    site, root = Site(folder_pages(ROOT / "examples/bookshop")), folder / "shops"
    assert command("scrapekit", "init", root, cwd=folder).status == 0
    for name, text in definitions(site.url).items():
        (path := root / "shops/definitions" / name).parent.mkdir(exist_ok=True)
        path.write_text(text)
    (root / "shops/own.py").write_text(PIPELINES)
    with (root / "shops/settings.py").open("a") as settings:
        settings.write('ITEM_PIPELINES["shops.pipelines.StampPipeline"] = 300\n')
        settings.write('ITEM_PIPELINES["shops.own.Origin"] = 400\n')
    with running(tmp_path_factory.mktemp("server"), SCRAPEKIT_CONFINE="1") as server:
        config = (root / "scrapy.cfg").read_text().replace("http://localhost:6800", server.url)
        (root / "scrapy.cfg").write_text(f"{config}username = {USER}\npassword = {PASSWORD}\n")
        done = command("scrapyd-deploy", "-v", "1", cwd=root)
        assert json.loads(done.out)["status"] == "ok", done
        yield SimpleNamespace(server=server, root=root, site=site, url=site.url)
    site.shutdown()
    site.server_close()


def test_every_language_runs_by_name_through_the_projects_pipelines(world):
    server, book = world.server, world.url + BOOK
    generic = {"suite", "scrapekit", "skrapr", "datadef", "zscrape", "cspider"}
    listed = set(server.ask("listspiders", project="shops")["spiders"])
    assert listed - generic == {"example", "script", "tv.rows", "driven", "whole", "program"}
    jobs = [
        server.schedule("shops", "driven"),
        server.schedule("shops", "script", url=book),
        server.schedule("shops", "suite", definition="tv/rows", **{"arg.project": "moby-dick"}),
        server.schedule("shops", "whole"),
        server.schedule("shops", "program", url_file="parts/urls.txt"),
    ]
    for job in jobs:
        assert job.report["healthy"], job.log
        (item,) = map(json.loads, job.lines)
        assert item.pop("scraped_at")
        assert item == {"title": "Moby-Dick", "through": "shops"}


def test_a_job_keeps_its_state_and_saves_to_a_database_from_the_egg(world):
    settings = ["JOBDIR=state", "SCRAPEKIT_DATABASE_URL=sqlite:///items.db"]
    job = world.server.schedule("shops", "script", url=world.url + BOOK, setting=settings)
    assert job.report["healthy"], job.log
    with closing(sqlite3.connect(world.server.folder / "items.db")) as database:
        rows = database.execute("SELECT title, through FROM items").fetchall()
    assert rows == [("Moby-Dick", "shops")]


def test_jobs_that_fail_say_so_and_their_reports_outlive_the_logs(world, serve):
    def faults(job):
        assert job.report["healthy"] is False
        return [(fault["check"], fault["message"]) for fault in job.report["faults"]]

    server, reached, release = world.server, threading.Event(), threading.Event()
    (server.folder / "other.yaml").write_text(f"start: {world.url}\nfields: {{name: h1}}")
    refused = server.schedule("shops", "example", definition="other.yaml")
    ((check, message),) = faults(refused)
    assert (check, "is not bundled" in message) == ("load", True)
    # Scrapy crashes on this name before any spider exists.
    crashed = server.schedule("shops", "example", crawler="5", url=world.url)
    assert faults(crashed)[0][0] == "unfinished"

    stuck = serve({"/": lambda _: (reached.set(), release.wait(120), "")[-1]})
    killed = server.schedule("shops", "example", url=stuck.url)
    assert reached.wait(120)
    cancel = {"project": "shops", "job": killed.name, "signal": "KILL"}
    server.request("POST", "cancel.json", data=cancel)
    assert faults(killed)[0][0] == "unfinished"
    release.set()
    assert refused.fetch("logs/shops", "log").status_code == 404
    assert faults(refused) == [(check, message)]

    with_login = server.url.replace("//", f"//{USER}:{PASSWORD}@")
    done = command("scrapekit", "status", "--json", "--scrapyd", with_login, cwd=world.root)
    verdicts = {(row["definition"], row["arguments"]): row["verdict"] for row in done.items}
    assert (done.status, verdicts["other", ""]) == (1, "not loaded")
    assert verdicts["example", f"url={stuck.url}"] == "killed"
    done = command(
        "scrapekit", "status", "--scrapyd", with_login.replace("@", "x@"), cwd=world.root
    )
    assert (done.status, "the login" in done.log, PASSWORD in done.log) == (2, True, False)


@pytest.mark.skipif(
    len(os.sched_getaffinity(0)) < 2 and not os.environ.get("CI"), reason="needs two cores"
)
def test_the_helper_process_runs_from_the_egg(world, serve):
    url = serve({"*": "<title>a</title>" + "<p>é<b>x</b></p>" * 5000}).url + "/{1..20000}"
    setting = 'ITEM_PIPELINES={"shops.own.UntilHelped": 1}'
    job = world.server.schedule("shops", "example", url=url, setting=setting)
    assert "Spider closed (helped)" in job.log


def test_a_crontab_line_posts_a_job_and_fails_if_it_is_refused(world, tmp_path):
    def run(*options):
        done = command("scrapekit", "cron", "driven", "--scrapyd", url, *options, cwd=world.root)
        assert PASSWORD not in done.out + done.log
        line = done.out.split(" ", 5)[5].replace("\\%", "%")
        env = ENV | {"HOME": str(tmp_path)}
        return subprocess.run(["sh", "-c", line], env=env, capture_output=True, text=True)

    server, url = world.server, world.server.url.replace("//", f"//{USER}:{PASSWORD}@")
    (tmp_path / ".netrc").write_text(f"machine 127.0.0.1 login {USER} password {PASSWORD}\n")
    agent = "50% & 'more'"
    done = run("-s", f"USER_AGENT={agent}")
    assert (done.returncode, done.stdout) == (0, "")

    until(lambda: agent in [asked.headers["User-Agent"] for asked in world.site.asked])
    until(lambda: not server.ask("daemonstatus")["running"])
    done = run("--project", "other")
    assert (done.returncode, "project 'other' not found" in done.stdout) == (1, True)


def test_deploy_keeps_what_is_broken_off_the_server(world, tmp_path):
    root = shutil.copytree(world.root, tmp_path / "copy")
    files = sorted(root.rglob("*"))

    def deploy(*options):
        env = {"PYTHONDONTWRITEBYTECODE": "1"}
        done = command("scrapekit", "deploy", "-p", "second", *options, cwd=root, env=env)
        return done.status, done.log, world.server.ask("listversions", project="second")["versions"]

    # What only a job can supply is no fault.
    bundled = root / "shops/definitions/example.yaml"
    bundled.write_text("args: {q: null}\nstart: ${env.SHOP_URL}/${q}\nfields: {name: h1}")
    status, log, versions = deploy("-v", "1")
    assert (status, "with 12 spiders" in log, versions) == (0, True, ["1"]), log
    status, log, versions = deploy("-v", "1")
    assert (status, "has version 1 already" in log) == (1, True)

    # It loads here, but names a file that the egg does not hold.
    (root / "scrapy.txt").write_text(world.url)
    bundled.write_text("start: {file: ../../scrapy.txt}\nfields: {name: h1}")
    status, log, versions = deploy()
    assert (status, versions) == (1, ["1"])
    assert "shops/definitions/example.yaml:1:15: error: cannot read" in log

    (root / "shops/spiders/__init__.py").write_text("import not_on_the_server")
    status, log, versions = deploy("--no-check")
    assert (status, versions) == (1, ["1"])
    assert "not_on_the_server" in log
    assert "was removed again" in log
    assert sorted(root.rglob("*")) == sorted([*files, root / "scrapy.txt"])


def test_deploy_names_what_keeps_it_from_the_server(world, scrapekit, write):
    def deploy(target):
        done = scrapekit("deploy", target)
        assert (done.status, "wrong" in done.log) == (1, False)
        return done.log

    write(
        "scrapy.cfg",
        f"""
        [deploy]
        project = shops
        [deploy:locked]
        url = {world.server.url}
        [deploy:gone]
        url = http://ada:wrong@127.0.0.1:{closed_port()}
        """,
    )
    assert "did not accept the login" in deploy("locked")
    assert "is scrapyd running there?" in deploy("gone")
    write("scrapy.cfg", "[deploy]\npassword = 100%wrong")
    assert "write % as %%" in deploy("default")
