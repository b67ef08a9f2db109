"""The helper process changes no result, and outlives no crawl."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support import BIN, ENV, HTML, command, links, read_lines, until

pytestmark = pytest.mark.skipif(
    len(os.sched_getaffinity(0)) < 2 and not os.environ.get("CI"), reason="needs two cores"
)
ROWS = "<p>é<b>x</b></p>" * 400
RULES = "fields: {name: h1, rows: {each: p}}"


def heavy(request):
    if request.path.endswith("77"):
        return "<div>" * 600 + "</div>" * 600
    return 200, {"Content-Type": "text/html"}, f"<h1>{request.path}</h1>{ROWS}".encode("utf-16")


def helped(done):
    return int(re.search(r"pages_read_by_helper': (\d+)", done.log)[1])


def test_results_and_faults_are_the_same_with_and_without_it(serve, crawl):
    start = serve({"*": heavy}).url + "/{1..1500}"
    tuned, plain = (crawl(start, RULES, LOG_LEVEL="INFO", SCRAPEKIT_TUNING=on) for on in (1, 0))
    assert (helped(tuned) > 0, helped(plain)) == (True, 0)
    assert sorted(map(json.dumps, tuned.items)) == sorted(map(json.dumps, plain.items))
    assert len(tuned.items) == 1485
    assert "failed 15: the markup is nested" in tuned.log


def test_a_users_own_rules_stay_in_the_crawls_process(serve, write, scrapekit):
    write("own.py", "def slow(run):\n    return bool(sum(range(50_000)))\n")
    write("a.sk", "@main\nSlow")
    settings = ["-s", 'SCRAPEKIT_RULES={"Slow": "own.slow"}', "-s", "LOG_LEVEL=INFO"]
    done = scrapekit("run", "a.sk", serve({"*": (200, HTML, b"a")}).url + "/{1..600}", *settings)
    assert (len(done.items), helped(done)) == (600, 0)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


@pytest.fixture
def busy_crawl(serve, write, tmp_path):
    """A crawl and its helper, caught while the helper is at work."""
    site = serve({"*": heavy})
    write("site.yaml", f"start: {site.url}/{{1..2500}}\n{RULES}")
    arguments = [BIN / "scrapekit", "run", "site.yaml", "-O", "items.jsonl"]
    with subprocess.Popen(arguments, cwd=tmp_path, env=ENV, stderr=subprocess.DEVNULL) as crawl:
        children = Path(f"/proc/{crawl.pid}/task/{crawl.pid}/children")
        until(lambda: len(site.asked) > 1000)
        (helper,) = until(lambda: children.read_text().split())
        yield crawl, int(helper)
        crawl.kill()


def test_killing_the_helper_loses_nothing(busy_crawl, tmp_path):
    crawl, helper = busy_crawl
    os.kill(helper, signal.SIGKILL)
    assert crawl.wait(timeout=90) == 0
    names = [item["name"] for item in read_lines(tmp_path / "items.jsonl")]
    assert len(names) == len(set(names)) == 2475


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_the_helper_ends_with_the_crawl(busy_crawl, how):
    crawl, helper = busy_crawl
    assert is_running(helper)
    crawl.send_signal(how)
    crawl.wait(timeout=60)
    until(lambda: not is_running(helper))


HURRY = {"CONCURRENT_REQUESTS": 16, "CONCURRENT_REQUESTS_PER_DOMAIN": 16}


def test_links_that_it_finds_are_followed_once_and_to_their_depth(serve, crawl):
    def page(request):
        number = int(request.path[1:])
        onward = links("/1", f"/{number // 2 or 1}", f"/{2 * number}", f"/{2 * number + 1}")
        return f"<h1>{number}</h1>{onward}{ROWS}"

    site = serve({"/robots.txt": "", "*": page})
    done = crawl(site.url + "/1", f"follow: a\ndepth: 9\n{RULES}", LOG_LEVEL="INFO", **HURRY)
    assert helped(done) > 0
    assert sorted(map(int, done.values())) == list(range(1, 1024))
    assert len(site.paths) == 1023


SCRIPT = """
import asyncio, json, sys, psutil
from scrapy import crawler
from scrapekit_suite.spiders import SuiteSpider

def count_children(_=None):
    print(len(psutil.Process().children()))

settings = json.loads(sys.argv[2])
if sys.argv[1] == "twisted":
    process = crawler.CrawlerProcess(settings)
    process.crawl(SuiteSpider, definition="site.yaml").addCallback(count_children)
    process.start()
else:
    async def main():
        runner = crawler.AsyncCrawlerRunner(settings | {"TWISTED_REACTOR_ENABLED": False})
        await asyncio.wait([runner.crawl(SuiteSpider, definition="site.yaml")])
        for _ in range(300):
            await asyncio.sleep(0.1 * len(psutil.Process().children()))
        count_children()
    asyncio.run(main())
"""


@pytest.mark.parametrize(
    ("runner", "broken"),
    [
        ("twisted", {}),
        ("asyncio", {}),
        ("asyncio", {"SCRAPEKIT_RUN": "without a Redis"}),
        ("asyncio", {"SCRAPEKIT_FILES": "without a store"}),
    ],
)
def test_an_early_helper_is_not_left_in_a_script(serve, write, tmp_path, runner, broken):
    site = serve({"/": "<h1>a</h1>"})
    write("site.yaml", f"start: {site.url}/\n{RULES}")
    done = command(
        "python", write("a.py", SCRIPT), runner, json.dumps(HURRY | broken), cwd=tmp_path
    )
    assert (done.out, site.paths) == ("0\n", [] if broken else ["/"]), done.log
