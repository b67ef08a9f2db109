"""Times are only ever compared with a least wait, which a slow machine cannot break."""

import signal
import subprocess
import time

import pytest
from scrapy import Request
from scrapy.crawler import Crawler

from scrapekit_suite.middlewares.backoff import Backoff
from scrapekit_suite.spiders import SuiteSpider
from tests.support import BIN, ENV, HTML, as_options, read_lines, redirect, until

PAGE = "<h1>a</h1>"
ERROR = 502, HTML, b""
CUT = b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n"


def timed(times, *responses):
    """A page that gives the responses in turn, and notes when it was asked for."""

    def page(request):
        times.append(time.monotonic())
        return responses[min(len(times), len(responses)) - 1]

    return page


def wait_before(retry, meta=None, **settings):
    first = Request("http://example.com/", meta={"retry_times": retry - 1})
    second = first.replace(meta={"retry_times": retry, **(meta or {})})
    return Backoff(Crawler(SuiteSpider, settings)).seconds(first, second)


def test_by_default_two_retries_outlast_six_seconds(monkeypatch):
    monkeypatch.delenv("SCRAPEKIT_RETRY_DELAY")
    for retry, seconds in {1: 1, 2: 5, 3: 10, 50: 10}.items():
        assert seconds <= wait_before(retry) <= seconds * 1.2


def test_the_users_own_delay_wins():
    assert wait_before(1, {"delay": 3}, SCRAPEKIT_RETRY_DELAY=1) == 0
    assert wait_before(2, SCRAPEKIT_RETRY_DELAY=0) == 0


@pytest.mark.parametrize("path", ["/", "/robots.txt"])
@pytest.mark.parametrize("error", [ERROR, CUT], ids=["502", "cut"])
@pytest.mark.parametrize("is_job", [False, True], ids=["plain", "job"])
def test_each_retry_waits_longer(serve, crawl_here, tmp_path, path, error, is_job):
    times = []
    site = serve({"/": PAGE, path: timed(times, error, error, PAGE)})
    job = {"JOBDIR": str(tmp_path / "job")} if is_job else {}
    done = crawl_here(site.url, SCRAPEKIT_RETRY_DELAY=0.04, **job)
    assert (len(done.items), done.stats["retry/count"]) == (1, 2)
    assert times[1] - times[0] >= 0.039
    assert times[2] - times[1] >= 0.199


@pytest.mark.parametrize(
    "first",
    [redirect("/next", **{"Retry-After": "0.3"}), (500, {"Retry-After": "0.3"}, b"")],
    ids=["redirect", "error"],
)
def test_retry_after_is_the_least_wait(serve, crawl_here, first):
    times = []
    site = serve({"/robots.txt": "", "*": timed(times, first, PAGE)})
    assert len(crawl_here(site.url).items) == 1
    assert times[1] - times[0] >= 0.29


@pytest.mark.parametrize("is_job", [False, True], ids=["plain", "job"])
def test_retries_hold_up_neither_other_pages_nor_ctrl_c(serve, write, tmp_path, is_job):
    site = serve({"/robots.txt": "", "*": ERROR})
    write("site.yaml", f"start: {site.url}/{{1..40}}\nfields: {{name: h1}}")
    settings = {"CONCURRENT_REQUESTS": 1, "LOG_FILE": "log"} | ({"JOBDIR": "job"} if is_job else {})
    run = [BIN / "scrapekit", "run", "site.yaml", "-o", "items.jsonl", *as_options(settings)]
    env = ENV | {"SCRAPEKIT_RETRY_DELAY": "1000"}
    with subprocess.Popen(run, cwd=tmp_path, env=env) as crawl:
        try:
            until(lambda: len(site.paths) == 40)
            crawl.send_signal(signal.SIGINT)
            crawl.wait(timeout=60)
        finally:
            crawl.kill()
    log = (tmp_path / "log").read_text()
    assert ("Traceback" in log, "'scrapekit/failed': 0" in log) == (False, True)
    if is_job:
        site.pages["*"] = PAGE
        assert subprocess.run(run, cwd=tmp_path, env=ENV, timeout=120).returncode == 0
        assert len(read_lines(tmp_path / "items.jsonl")) == 40
