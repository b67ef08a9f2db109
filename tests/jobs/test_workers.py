"""Workers that share a run through a real Redis."""

import json
import signal
import sqlite3
import threading
import time

import pytest

from tests.jobs.support import RULES, Redis
from tests.support import HTML, closed_port, links, read_lines, redirect, until


@pytest.fixture
def shared(server):
    return {"SCRAPEKIT_REDIS_URL": server.url, "SCRAPEKIT_RUN": "one", "SCRAPEKIT_LEASE": 1}


def workers_of(server):
    return len(server.client.xinfo_consumers("scrapekit:{site/one}:queue", "workers"))


def start_two(crawls, tree, server, **settings):
    """Both have pages in hand, and wait for their answers."""
    settings |= {"CONCURRENT_REQUESTS": 4, "CONCURRENT_REQUESTS_PER_DOMAIN": 50}
    tree.hold_at(30)
    first = crawls.start(**settings)
    until(tree.waiting.is_set)
    second = crawls.start(**settings)
    until(lambda: workers_of(server) == 2)
    return first, second


def assert_whole(done, tree):
    assert (done.status, done.values()) == (0, tree.names), done.log
    assert "120 items from 120 pages" in done.log


def test_a_dead_workers_pages_are_taken_over(crawls, tree, server, shared, tmp_path, scrapekit):
    first, second = start_two(
        crawls, tree, server, SCRAPEKIT_DATABASE_URL="sqlite:///i.db", **shared
    )
    runs = "runs", "--redis", server.url
    assert "is not finished" in scrapekit(runs[0], "remove", "site/one", *runs[1:]).log
    first.kill()
    tree.go_on()
    assert_whole(crawls.end(second), tree)
    rows = sqlite3.connect(tmp_path / "i.db").execute("SELECT name FROM items ORDER BY 1")
    assert [name for (name,) in rows] == tree.names
    for entry in server.client.lrange("scrapekit:{site/one}:log", 0, -1):
        json.loads(entry)

    env = {"SCRAPEKIT_REDIS_URL": server.url}
    assert scrapekit("runs", "list", env=env).out.split("\t")[::2] == ["site/one", "finished\n"]
    assert "120 items from 120 pages" in scrapekit("runs", "show", "site/one", env=env).out
    assert scrapekit("runs", "export", "site/one", "-O", "all.csv", env=env).status == 0
    assert sorted((tmp_path / "all.csv").read_text("utf-8-sig").split()) == [*tree.names, "name"]
    assert scrapekit("runs", "remove", "site/one", env=env).status == 0
    assert server.client.keys("scrapekit:*") == []


def test_a_frozen_worker_doubles_nothing_when_it_wakes(crawls, tree, server, shared):
    first, second = start_two(crawls, tree, server, **shared)
    first.send_signal(signal.SIGSTOP)
    tree.go_on()
    assert_whole(crawls.end(second), tree)
    first.send_signal(signal.SIGCONT)
    assert_whole(crawls.end(first), tree)


def test_a_restart_of_redis_is_waited_out(crawls, tree, server, shared):
    workers = start_two(crawls, tree, server, **shared)
    server.kill()
    tree.go_on()
    assert "Waiting for the run site/one" in workers[0].stderr.readline()
    server.start()
    for worker in workers:
        done = crawls.end(worker)
        assert (done.status, done.values()) == (0, tree.names)


def test_a_redis_that_forgets_or_stays_away_fails_the_run(crawls, tree, server, shared):
    tree.hold_at(10)
    worker = crawls.start(**shared)
    until(tree.waiting.is_set)
    server.client.flushall()
    gone = crawls.end(worker)
    assert (gone.status, gone.out, "the run is gone" in gone.log) == (1, "", True)
    tree.hold_at(20)
    worker = crawls.start(SCRAPEKIT_REDIS_WAIT=0.2, **shared)
    until(lambda: len(tree.served) >= 20)
    server.kill()
    assert "FAILED job" in crawls.end(worker).log


def test_a_worker_waits_for_redis_to_start_but_not_to_stop(crawls, tree, server, shared):
    server.kill()
    tree.hold_at(10)
    worker, other = (crawls.start(SCRAPEKIT_REDIS_WAIT=1000, **shared) for _ in range(2))
    for each in worker, other:
        assert "Waiting to join the run site/one" in each.stderr.readline()
    other.terminate()
    assert crawls.end(other).status == 2
    server.start()
    until(tree.waiting.is_set)
    server.kill()
    tree.go_on()
    assert "Waiting for the run site/one" in worker.stderr.readline()
    worker.terminate()
    done = crawls.end(worker)
    assert (done.status, "min_items" in done.log) == (1, False)


def test_workers_on_one_machine_add_to_one_file_once(crawls, tree, server, shared, tmp_path):
    workers = start_two(crawls, tree, server, FEEDS={"out.jsonl": {"mode": "append"}}, **shared)
    tree.go_on()
    assert [crawls.end(worker).status for worker in workers] == [0, 0]
    assert sorted(item["name"] for item in read_lines(tmp_path / "out.jsonl")) == tree.names


def test_a_slow_page_keeps_its_lease(crawls, serve, write, shared):
    site = serve({"/": lambda _: time.sleep(7) or "<h1>a</h1>"})
    write("site.yaml", f"start: {site.url}/\n{RULES}")
    workers = [crawls.start(**shared | {"SCRAPEKIT_LEASE": 4}) for _ in range(2)]
    assert [crawls.end(worker).values() for worker in workers] == [["a"], ["a"]]
    assert site.paths == ["/"]


KILLER = """
import os
from scrapekit_suite.cspider import xpath
def process(spider, body, url):
    if url.endswith("/7"):
        os._exit(9)
    spider.save({"name": xpath(body, "//h1")[0]})
"""


def test_a_page_that_keeps_killing_workers_is_failed_alone(crawls, tree, write, shared):
    write("site.py", KILLER)
    ends = (crawls.run(f"{tree.url}/{{1..20}}", file="site.py", **shared) for _ in range(4))
    *killed, done = ends
    assert [each.status for each in killed] == [9, 9, 9]
    assert done.values() == sorted(str(n) for n in range(1, 21) if n != 7)
    assert f"failed 1: 3 workers died while they had it ({tree.url}/7)" in done.log


class Watched:
    """Notes when each page is asked for, and the most that were open at once."""

    def __init__(self, seconds):
        self.seconds, self.times, self.open, self.most = seconds, [], 0, 0
        self.lock, self.gate = threading.Lock(), threading.Event()

    def __call__(self, request):
        if request.path == "/":
            self.gate.wait(90)
            return "<h1>all</h1>" + links(*(f"/{n}" for n in range(12)))
        with self.lock:
            self.times.append(time.monotonic())
            self.most = max(self.most, (self.open + 1))
            self.open += 1
        time.sleep(self.seconds)
        with self.lock:
            self.open -= 1
        return "<h1>one</h1>"


@pytest.mark.parametrize(
    ("robots", "seconds"), [(b"", 0.2), (b"User-agent: *\nCrawl-delay: 0.2", 0)]
)
def test_the_pace_holds_for_all_workers_together(
    crawls, serve, write, server, shared, robots, seconds
):
    site = serve({"/robots.txt": (200, HTML, robots), "*": (watched := Watched(seconds))})
    write("site.yaml", f"start: {site.url}/\n{RULES}")
    settings = shared | {"CONCURRENT_REQUESTS": 3, "CONCURRENT_REQUESTS_PER_DOMAIN": 2}
    workers = [crawls.start(**settings | {"SCRAPEKIT_LEASE": 60}) for _ in range(2)]
    until(lambda: len(server.client.client_list()) >= 3)
    opened = time.monotonic()
    watched.gate.set()
    assert [len(crawls.end(worker).items) for worker in workers] == [13, 13]
    assert watched.most <= 2
    if robots:
        # Load can bunch arrivals, but can only make the last one later.
        assert watched.times[-1] - opened > 0.2 * 10


def test_a_worker_that_is_stopped_keeps_the_pages_that_wait_for_a_place(
    crawls, serve, write, server, shared
):
    site = serve({"/": "<h1>a</h1>" + links(*(f"/{n}" for n in range(6)))})
    write("site.yaml", f"start: {site.url}/\n{RULES}")
    turn = "scrapekit-host:{127.0.0.1}:turn"
    site.pages["/robots.txt"] = ""
    site.pages["*"] = lambda _: server.client.set(turn, 1, ex=300) and "<h1>b</h1>"
    worker = crawls.start(CONCURRENT_REQUESTS_PER_DOMAIN=1, **shared)
    until(lambda: server.client.exists(turn))
    worker.terminate()
    stopped = crawls.end(worker)
    assert [word for word in ("Traceback", "refused", "Failed") if word in stopped.log] == []
    site.pages["*"] = "<h1>b</h1>"
    server.client.delete(turn)
    done = crawls.run(**shared)
    assert (done.status, done.values()) == (0, ["a"] + ["b"] * 6), done.log


def test_workers_log_in_again_with_one_place_between_them(crawls, serve, write, shared):
    logins = []

    def answer(request):
        if request.method == "POST":
            logins.append(3)
            return 200, {**HTML, "Set-Cookie": f"n={len(logins) - 1}"}, b"<p>in"
        if request.path == "/login":
            return "<form method=post><input name=u></form>"
        if not logins[session := int(request.headers["Cookie"][2:])]:
            return redirect("/login")
        logins[session] -= 1
        return f"<h1>{request.path}</h1>"

    url = serve({"/robots.txt": "", "*": answer}).url
    login = f"login: {{url: '{url}/login', form: {{u: a}}}}"
    write("site.yaml", f"start: {url}/{{1..20}}\n{login}\n{RULES}")
    workers = [crawls.start(CONCURRENT_REQUESTS_PER_DOMAIN=1, **shared) for _ in range(2)]
    for done in map(crawls.end, workers):
        assert (done.status, len(set(done.values())), len(done.items)) == (0, 20, 20), done.log


SKRAPR = '{"startup": [{"name": "Navigate", "url": "http://localhost:1/"}]}'


def test_what_cannot_be_shared_is_refused_with_the_reason(crawls, tree, write, shared, tmp_path):
    def refusal(file="site.yaml", **changes):
        done = crawls.run(file=file, **shared | changes)
        assert done.status == 2
        return done.log

    write("flow.json", SKRAPR)
    assert "one browser session" in refusal("flow.json")
    assert "needs SCRAPEKIT_RUN" in refusal(SCRAPEKIT_RUN="")
    assert "your own SCHEDULER" in refusal(SCHEDULER="scrapy.core.scheduler.Scheduler")
    nowhere = f"redis://:hunter2@127.0.0.1:{closed_port()}"
    away = refusal(SCRAPEKIT_REDIS_URL=nowhere, SCRAPEKIT_REDIS_WAIT=0)
    assert ("cannot be used" in away, "hunter2" in away) == (True, False)
    cache = Redis(tmp_path, "--maxmemory", "50mb", "--maxmemory-policy", "allkeys-lru").start()
    try:
        assert "may drop part of the run" in refusal(SCRAPEKIT_REDIS_URL=cache.url)
    finally:
        cache.kill()
    assert tree.served == []
