"""The helper process changes no result, and outlives no crawl."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.support import BIN, ENV, HTML, read_lines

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


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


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
        wait_until(lambda: len(site.asked) > 1000)
        (helper,) = wait_until(lambda: children.read_text().split())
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
    wait_until(lambda: not is_running(helper))
