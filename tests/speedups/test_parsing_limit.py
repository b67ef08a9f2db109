"""One page cannot hang a run."""

import json
import signal
import subprocess

import psutil
import pytest

from tests.support import BIN, ENV, as_options, command, until

STUCK = "a" * 60 + "!"
PAGES = {"/1": "<h1>one</h1>", "/2": f"<h1>{STUCK}</h1>", "/3": "<h1>three</h1>"}
RULES = r"fields: {name: {css: h1, re: '^((?:\w+\s?)+)$'}}"
OWN_RULE = f"""
import re
def stuck(run):
    while True:
        try:
            re.match("(a+)+$", "{STUCK}")
        except Exception:
            pass
"""
OWN = {"SCRAPEKIT_RULES": {"Stuck": "own.stuck"}}
CAUSE = "failed 1: reading it took more than 0.5 s (SCRAPEKIT_READ_TIMEOUT)"
ON_A_THREAD = """
import asyncio, json, threading
from scrapy import signals
from scrapy.crawler import AsyncCrawlerRunner
from scrapekit_suite.spiders import SuiteSpider

async def main():
    runner = AsyncCrawlerRunner({"TWISTED_REACTOR_ENABLED": False, "SCRAPEKIT_READ_TIMEOUT": 0.5})
    crawler = runner.create_crawler(SuiteSpider)
    await runner.crawl(crawler, definition="site.yaml")
    print(json.dumps([crawler.stats.get_value(f"scrapekit/{n}") for n in ("items", "failed")]))

thread = threading.Thread(target=asyncio.run, args=(main(),))
thread.start()
thread.join()
"""


def test_the_page_fails_and_the_run_goes_on(serve, crawl):
    start = serve(PAGES).url + "/{1..3}"
    done = crawl(start, RULES, SCRAPEKIT_READ_TIMEOUT=0.5, SCRAPEKIT_TUNING=0)
    assert (done.values(), CAUSE in done.log) == (["one", "three"], True), done.log


def test_a_file_that_hands_pages_to_a_browser_keeps_the_limit(serve, crawl, write):
    write("part.js", "($) => $('h1').text()")
    rules = RULES.replace("{name:", "{part: {zscrape: part.js}, name:")
    done = crawl(serve(PAGES).url + "/2", rules, SCRAPEKIT_READ_TIMEOUT=0.5)
    assert CAUSE in done.log, done.log


def test_a_users_own_code_is_interrupted(serve, write, scrapekit):
    write("own.py", OWN_RULE)
    write("a.sk", "@main\nStuck")
    options = as_options(OWN | {"SCRAPEKIT_READ_TIMEOUT": 0.5})
    assert CAUSE in scrapekit("run", "a.sk", serve(PAGES).url + "/1", *options).log


def test_a_crawl_on_another_thread_keeps_the_limit(serve, write, tmp_path):
    write("site.yaml", f"start: {serve(PAGES).url}/{{1..3}}\n{RULES}")
    done = command("python", write("a.py", ON_A_THREAD), cwd=tmp_path)
    assert json.loads(done.out) == [2, 1], done.log


def test_closespider_timeout_ends_it_and_a_job_keeps_the_page(serve, crawl):
    site = serve(dict(PAGES))
    start, job = site.url + "/2", {"JOBDIR": "job", "SCRAPEKIT_READ_TIMEOUT": 600}
    assert crawl(start, RULES, CLOSESPIDER_TIMEOUT=1, **job).items == []
    site.pages["/2"] = "<h1>two</h1>"
    assert crawl(start, RULES, **job).values() == ["two"]


@pytest.mark.parametrize("name", ["site.yaml", "a.sk"])
def test_one_signal_ends_it(serve, write, tmp_path, name):
    site = serve(PAGES)
    write("own.py", OWN_RULE.replace("    while", "    open('began', 'w').close()\n    while"))
    write("a.sk", "@main\nStuck")
    write("site.yaml", f"start: {site.url}/2\n{RULES}")
    options = as_options(OWN | {"SCRAPEKIT_READ_TIMEOUT": 600})
    arguments = [BIN / "scrapekit", "run", name, f"{site.url}/2", *options]
    with subprocess.Popen(arguments, cwd=tmp_path, env=ENV, stderr=subprocess.PIPE) as run:
        try:
            until(lambda: site.paths)
            until(lambda: (tmp_path / "began").exists() or psutil.Process(run.pid).children())
            run.send_signal(signal.SIGTERM)
            assert b"stopped while this page" in run.communicate(timeout=120)[1]
        finally:
            run.kill()
