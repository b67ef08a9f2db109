"""What users add to a crawl works in a job as it does outside one."""

import threading
from types import SimpleNamespace

from scrapy import Request

from scrapekit_suite.jobs.ready import ReadyRequests
from tests.support import command, read_lines

SPIDER = """
from scrapy import Request
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapekit_suite.spiders import SuiteSpider

class Mine(SuiteSpider):
    name, definition = "mine", "site.yaml"

    async def start(self):
        yield {"name": "first"}
        async for request in super().start():
            yield request
        for path in "via/100", "100":
            yield Request(request.url + path, self.own)

    def own(self, response):
        yield {"name": "own"}

    async def parse(self, response):
        output = await super().parse(response)
        if response.url.endswith("/1") and "retry_times" not in response.meta:
            return [get_retry_request(response.request, spider=self)]
        return output
"""


def test_a_callback_gets_a_page_once_unless_it_asks_again(tree, write, tmp_path):
    tree.size = 5
    write("mine.py", SPIDER)
    done = command("scrapy", "runspider", "mine.py", "-o-:jsonl", "-sJOBDIR=job", cwd=tmp_path)
    assert done.values() == [*tree.names, "first", "own"], done.log


SWAPPER = """
from scrapy import Request

class Swapper:
    def process_response(self, request, response):
        if request.url.endswith("/1"):
            return Request(response.urljoin("/50"))
        if request.url.endswith("/2"):
            return request.replace(url=request.url + "0", errback=None)
        if request.url.endswith("/20"):
            raise ValueError
        return response
"""


def test_a_request_that_a_middleware_replaces_does_not_hold_the_job_up(crawls, tree, write):
    tree.size = 3
    write("mine.py", SWAPPER)
    done = crawls.run(DOWNLOADER_MIDDLEWARES={"mine.Swapper": 500}, JOBDIR="job")
    assert (done.values(), "failed 1: ValueError" in done.log) == (["0", "50"], True)


DYING = """
import os

class Dying:
    @classmethod
    def from_crawler(cls, crawler):
        os.replace = lambda *_: os._exit(9)
        return cls()
"""


def test_a_kill_just_before_a_file_is_moved_loses_nothing(crawls, tree, write, tmp_path):
    tree.size = 2
    write("mine.py", DYING)
    write("out.jsonl", '{"name": "earlier"}\n')
    assert crawls.run("-o", "out.jsonl", EXTENSIONS={"mine.Dying": 1}, JOBDIR="job").status == 9
    (draft,) = tmp_path.glob("*.partial")
    draft.unlink()
    assert crawls.run("-o", "out.jsonl", JOBDIR="job").status == 0
    assert [item["name"] for item in read_lines(tmp_path / "out.jsonl")] == ["earlier", "0", "1"]


STOPPER = """
import asyncio
from scrapy import signals

class Stopper:
    @classmethod
    def from_crawler(cls, crawler):
        (self := cls()).crawler = crawler
        crawler.signals.connect(self.stop, signals.request_reached_downloader)
        return self

    def stop(self, request):
        if request.url.endswith(".png"):
            self.task = asyncio.create_task(self.crawler.engine.close_spider_async(mode="fast"))
"""


def test_a_page_whose_file_a_stop_cut_off_is_done_again(crawls, serve, write):
    gate = threading.Event()
    site = serve(
        {
            "/": "<img src=/a.png>",
            "/a.png": lambda _: gate.wait(90) and (200, {}, b"\x89PNG\r\n\x1a\n"),
        }
    )
    write("site.yaml", f"start: {site.url}/\nfields: {{image: {{css: img, type: url}}}}")
    write("mine.py", STOPPER)
    settings = {"JOBDIR": "job", "SCRAPEKIT_FILES": "image", "FILES_STORE": "files"}
    crawls.run(EXTENSIONS={"mine.Stopper": 1}, **settings)
    gate.set()
    done = crawls.run(**settings)
    assert (done.status, [len(item["files"]) for item in done.items]) == (0, [1])


def test_hosts_take_turns():
    downloader = SimpleNamespace(get_slot_key=lambda request: request.url.split("/")[2])
    ready = ReadyRequests(SimpleNamespace(engine=SimpleNamespace(downloader=downloader)), False)
    for name in "a/1", "a/2", "b/1":
        ready.append(Request(f"http://{name}"))
    assert [ready.pop().url[7:] for _ in range(len(ready))] == ["a/1", "b/1", "a/2"]
