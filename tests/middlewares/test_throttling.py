"""Times are only ever compared with a least wait, which a slow machine cannot break."""

import signal
import subprocess
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy.http import Headers

from scrapekit_suite.middlewares.backoff import retry_after
from scrapekit_suite.middlewares.slots import pace_of
from scrapekit_suite.middlewares.throttling import host_paused
from tests.support import BIN, ENV, HTML, links, read_lines, until

PAGE = "<h1>a</h1>"
NO_ROBOTS = {"/robots.txt": (404, HTML, b"")}
NOON = "Fri, 01 Jan 2021 12:00:00 GMT"


def robots(text):
    return {"/robots.txt": (200, {}, text.encode())}


@pytest.fixture
def watch():
    """A middleware that notes each page's pace, and each pause."""

    class Watch:
        paces, pauses = [], []

        @classmethod
        def from_crawler(cls, crawler):
            cls.crawler = crawler
            crawler.signals.connect(cls.on_pause, host_paused)
            return cls()

        @classmethod
        def on_pause(cls, key, seconds):
            cls.pauses.append((key, seconds))

        def process_request(self, request):
            if not request.url.endswith("/robots.txt"):
                self.paces.append(pace_of(self.crawler, request))

    Watch.settings = {"DOWNLOADER_MIDDLEWARES": {Watch: 900}}
    return Watch


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        (" 120 ", 120),
        ("1.5", 1.5),
        ("Fri, 01 Jan 2021 12:01:30 GMT", 90),
        ("Friday, 01-Jan-21 12:00:05 GMT", 5),
        ("Fri Jan  1 12:00:07 2021", 7),
        ("Fri, 01 Jan 2021 11:00:00 GMT", 0),
        *((odd, 0) for odd in ("", "-5", "nan", "soon", "²", "1 Jan 99999999999999999999 1:00")),
    ],
)
def test_retry_after_is_seconds_or_a_date_on_the_servers_clock(value, seconds):
    assert retry_after(Headers({"Retry-After": value, "Date": NOON})) == seconds


@given(st.binary() | st.text("0123456789 :,-+JanGMT").map(str.encode))
def test_any_retry_after_can_be_read(value):
    assert retry_after(Headers({"Retry-After": value})) >= 0


def test_crawl_delay_is_a_floor_for_jitter_and_autothrottle(serve, crawl_here, watch):
    times = []

    def page(request):
        times.append(time.monotonic())
        return PAGE

    def on_robots(request):
        times.append(time.monotonic())
        return 200, {}, b"User-agent: *\nCrawl-delay: 0.1"

    site = serve({"/robots.txt": on_robots, "*": page})
    throttle = {"AUTOTHROTTLE_ENABLED": True, "AUTOTHROTTLE_START_DELAY": 0}
    done = crawl_here(site.url + "/{1..8}", DOWNLOAD_DELAY=0.01, **throttle, **watch.settings)
    assert len(done.items) == 8
    assert {pace[:2] for pace in watch.paces} == {("127.0.0.1", 4)}
    assert min(pace.delay for pace in watch.paces) >= 0.1
    # The first page leaves after robots.txt was asked for, and seven gaps follow it.
    assert times[-1] - times[0] >= 0.69


@pytest.mark.parametrize(
    ("text", "settings", "delay"),
    [
        ("Crawl-delay: 0.01", {"DOWNLOAD_DELAY": 0.05}, 0.05),
        ("Crawl-delay: 86400", {"SCRAPEKIT_MAX_CRAWL_DELAY": 0.02}, 0.02),
        ("Crawl-delay: 86400", {"SCRAPEKIT_MAX_CRAWL_DELAY": 0}, 0),
        ("Crawl-delay: 86400", {"ROBOTSTXT_OBEY": False}, 0),
        ("Crawl-delay: 9\n\nUser-agent: ours\nCrawl-delay: 0.03", {"USER_AGENT": "ours/1"}, 0.03),
        *((f"Crawl-delay: {odd}", {}, 0) for odd in ("nan", "-1", "slow")),
    ],
)
def test_which_delay_holds(serve, crawl_here, watch, text, settings, delay):
    site = serve({**robots(f"User-agent: *\n{text}"), "/": PAGE})
    crawl_here(site.url, **settings, **watch.settings)
    assert watch.paces == [("127.0.0.1", 4, delay)]


class OwnSlots:
    """As a rotating proxy does, it puts requests into slots that are not their host's."""

    def process_request(self, request):
        request.meta["download_slot"] = f"proxy-{request.url[-1]}"


def test_crawl_delay_holds_across_slots_of_a_middlewares_own(serve, crawl_here):
    times = []

    def note(response):
        return lambda request: times.append(time.monotonic()) or response

    rules = 200, {}, b"User-agent: *\nCrawl-delay: 0.1"
    site = serve({"/robots.txt": note(rules), "*": note(PAGE)})
    done = crawl_here(site.url + "/{1..5}", DOWNLOADER_MIDDLEWARES={OwnSlots: 610})
    assert len(done.items) == 5
    assert times[-1] - times[0] >= 0.49


def test_a_pause_holds_across_slots_of_a_middlewares_own(serve, crawl_here):
    times = []

    def page(request):
        times.append(time.monotonic())
        return PAGE if times[1:] else (429, {"Retry-After": "0.3"}, b"")

    url = serve({**NO_ROBOTS, "*": page}).url + "/{1..3}"
    crawl_here(url, DOWNLOADER_MIDDLEWARES={OwnSlots: 610}, CONCURRENT_REQUESTS=1)
    assert times[1] - times[0] >= 0.29


def test_crawl_delay_outlives_an_idle_slot(serve, crawl_here, watch):
    class Forget:
        def process_request(self, request):
            watch.crawler.engine.downloader.slots.clear()

    site = serve({**robots("User-agent: *\nCrawl-delay: 0.02"), "/": links("/a"), "/a": PAGE})
    crawl_here(site.url, DOWNLOADER_MIDDLEWARES={Forget: 800, watch: 900})
    assert [pace.delay for pace in watch.paces] == [0.02, 0.02]


@pytest.mark.parametrize(
    ("status", "asked", "settings", "seconds"),
    [
        (429, "0.3", {}, 0.3),
        (503, "0.3", {}, 0.3),
        (429, "86400", {"SCRAPEKIT_MAX_PAUSE": 0.2}, 0.2),
        (429, "soon", {}, 1),
    ],
)
def test_a_pause_holds_the_whole_host(serve, crawl_here, watch, status, asked, settings, seconds):
    times = []

    def page(request):
        times.append(time.monotonic())
        return PAGE if times[1:] else (status, {"Retry-After": asked}, b"")

    url = serve({**NO_ROBOTS, "*": page}).url + "/{1..5}"
    done = crawl_here(url, CONCURRENT_REQUESTS_PER_DOMAIN=1, **settings, **watch.settings)
    assert (len(done.items), len(times), watch.pauses) == (5, 6, [("127.0.0.1", seconds)])
    assert times[1] - times[0] >= seconds - 0.01


@pytest.mark.parametrize(
    ("statuses", "settings", "pauses"),
    [
        ([503, 200, 503, 200, 503], {}, []),
        ([503, 503, 503, 200, 503, 503], {}, [0.5, 1, 0.5]),
        ([429, 429], {"SCRAPEKIT_MAX_PAUSE": 0}, []),
    ],
    ids=["lone", "in a row", "switched off"],
)
def test_pauses_double_until_a_good_response(serve, crawl_here, watch, statuses, settings, pauses):
    responses = iter(statuses)
    url = serve({**NO_ROBOTS, "*": lambda _: (next(responses, 200), HTML, PAGE.encode())}).url
    one_try_each = {"CONCURRENT_REQUESTS_PER_DOMAIN": 1, "RETRY_ENABLED": False}
    crawl_here(url + "/{1..8}", **one_try_each, **settings, **watch.settings)
    assert [seconds for _, seconds in watch.pauses] == pauses


def test_four_requests_go_at_once_and_do_so_again_after_a_pause(serve, crawl_here):
    four, lock, inside, most = threading.Barrier(4, timeout=30), threading.Lock(), [], []
    first = iter([(429, {"Retry-After": "0.01"}, b"")])

    def page(request):
        with lock:
            inside.append(request)
            most.append(len(inside))
        four.wait()
        with lock:
            inside.remove(request)
        return PAGE

    home = links(*(f"/{number}" for number in range(16)))
    done = crawl_here(serve({**NO_ROBOTS, "/": lambda _: next(first, home), "*": page}).url)
    assert (len(done.items), max(most)) == (16, 4)


def test_a_rate_limit_that_lets_others_through_costs_a_page_no_tries(serve, crawl_here):
    refusals = []

    def unlucky(request):
        refusals.append(request)
        return PAGE if len(refusals) > 4 else (429, {"Retry-After": "0.01"}, b"")

    class AnotherPage:
        @classmethod
        def from_crawler(cls, crawler):
            cls.crawler = crawler
            return cls()

        async def process_request(self, request):
            if request.url.endswith("/unlucky"):
                await self.crawler.engine.download_async(type(request)(site.url + "/other"))

    site = serve({"/unlucky": unlucky, "/other": PAGE})
    done = crawl_here(site.url + "/unlucky", DOWNLOADER_MIDDLEWARES={AnotherPage: 600})
    assert len(done.items) == 1
    refusals.clear()
    assert (crawl_here(site.url + "/unlucky").items, len(refusals)) == ([], 3)


def test_a_host_that_never_relents_is_given_up(serve, crawl_here):
    site = serve({**NO_ROBOTS, "*": (429, {"Retry-After": "0.1"}, b"")})
    done = crawl_here(site.url + "/{1..100}", SCRAPEKIT_GIVE_UP_AFTER=0.25)
    assert done.health.failed.total == 100
    assert "127.0.0.1 keeps answering HTTP 429" in done.health.failed.reasons
    assert len(site.paths) < 20


@pytest.mark.parametrize("slow", ["/1", "/robots.txt"])
def test_ctrl_c_does_not_wait_out_a_pause_and_a_job_keeps_its_pages(serve, write, tmp_path, slow):
    site = serve({"/": links("/1", "/2", "/3"), "*": PAGE})
    site.pages[slow] = 429, {"Retry-After": "300"}, b""
    write("site.yaml", f"start: {site.url}\nfollow: a\nfields: {{name: h1}}")
    run = [BIN / "scrapekit", "run", "site.yaml", "-o", "items.jsonl", "-s", "JOBDIR=job"]
    log = write("log", "")
    with subprocess.Popen([*run, "-s", "LOG_FILE=log"], cwd=tmp_path, env=ENV) as crawl:
        try:
            until(lambda: "pausing it for 300 s" in log.read_text())
            crawl.send_signal(signal.SIGINT)
            crawl.wait(timeout=60)
        finally:
            crawl.kill()
    assert "Traceback" not in log.read_text()
    assert "'scrapekit/failed': 0" in log.read_text()
    del site.pages[slow]
    assert subprocess.run(run, cwd=tmp_path, env=ENV, timeout=120).returncode == 0
    assert len(read_lines(tmp_path / "items.jsonl")) == 3


def test_the_browser_is_held_too(serve, crawl_here, watch):
    times = []

    def page(request):
        times.append(time.monotonic())
        return PAGE if times[1:] else (429, {"Retry-After": "0.5"}, b"")

    site = serve({**robots("User-agent: *\nCrawl-delay: 0.01"), "/": page})
    done = crawl_here(site.url, "render: true\nfields: {name: h1}", **watch.settings)
    assert (done.items, watch.pauses) == ([{"name": "a"}], [("127.0.0.1", 0.5)])
    assert times[1] - times[0] >= 0.49
    assert {pace.delay for pace in watch.paces} == {0.01}


def test_a_limit_that_cannot_be_read_is_named(serve, crawl):
    done = crawl(serve({}).url, SCRAPEKIT_MAX_PAUSE="long")
    assert (done.status, "Traceback" in done.log) == (2, False)
    assert "SCRAPEKIT_MAX_PAUSE" in done.log


def test_a_rendered_page_past_the_size_limit_fails(serve, crawl_here):
    url = serve({"/": PAGE * 200}).url
    done = crawl_here(url, "render: true\nfields: {name: h1}", DOWNLOAD_MAXSIZE=1000)
    assert list(done.health.failed.reasons) == ["larger than DOWNLOAD_MAXSIZE"]
