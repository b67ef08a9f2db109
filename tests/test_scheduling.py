"""A slow or paused host holds up no other: plain, in a job and on a worker."""

import asyncio
import threading

import pytest

from tests.browser.conftest import crawl_in_process
from tests.jobs.support import Redis
from tests.support import HTML

HEALTHY_PAGES = 30


@pytest.fixture(params=["plain", "job", "worker"])
def path_settings(request, tmp_path):
    if request.param != "worker":
        yield {"JOBDIR": str(tmp_path / "job")} if request.param == "job" else {}
        return
    server = Redis(tmp_path).start()
    yield {"SCRAPEKIT_REDIS_URL": server.url, "SCRAPEKIT_RUN": "one"}
    server.kill()


@pytest.fixture
def run(write, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")

    def crawl(starts, settings):
        definition = write("site.yaml", f"start: {starts}\nfields: {{t: h1}}")
        return asyncio.run(crawl_in_process(definition, settings))

    return crawl


@pytest.mark.parametrize("own", [{}, {"CONCURRENT_REQUESTS": 16}], ids=["default", "own limit"])
@pytest.mark.parametrize("stuck_on", ["/robots.txt", "*"])
def test_a_host_that_does_not_respond_holds_up_no_other(serve, run, path_settings, stuck_on, own):
    is_done, waits = threading.Event(), []

    def healthy(request):
        if len(good.paths) == HEALTHY_PAGES:
            is_done.set()
        return "<h1>a</h1>"

    def stuck(request):
        waits.append(is_done.wait(30))
        is_done.set()
        return 200, HTML, b"<h1>b</h1>"

    good = serve({"*": healthy})
    slow = serve({"/robots.txt": "", "*": "<h1>b</h1>", stuck_on: stuck})
    starts = [
        f"http://localhost:{slow.server_port}/{{1..150}}",
        f"{good.url}/{{1..{HEALTHY_PAGES}}}",
    ]
    done = run(starts, path_settings | own)
    assert (len(done.items), set(waits)) == (150 + HEALTHY_PAGES, {True})


def test_start_urls_are_read_only_so_far_ahead(serve, run, monkeypatch):
    monkeypatch.setattr("scrapekit_suite.scheduling.MAX_STARTS_AHEAD", 20)
    site = serve({"*": "<h1>a</h1>"})
    starts = [site.url + "/{1..1000000}", f"http://localhost:{site.server_port}/"]
    done = run(starts, {"CLOSESPIDER_PAGECOUNT": 100})
    assert done.stats["scheduler/enqueued"] - done.stats["scheduler/dequeued"] <= 21
