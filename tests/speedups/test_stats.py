"""Whoever watches Scrapy's stats finds them under the same names in a crawl of the suite."""

import gzip
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy import Request
from scrapy.downloadermiddlewares.stats import DownloaderStats
from scrapy.http import Response

from scrapekit_suite.speedups.stats import QuickDownloaderStats
from tests.support import HTML, as_options, command, links, redirect

OWN = """
import json, pathlib, scrapy

class SaveStats:
    @classmethod
    def from_crawler(cls, crawler):
        def save():
            stats = json.dumps(crawler.stats.get_stats(), default=str)
            pathlib.Path("stats.json").write_text(stats)
        crawler.signals.connect(save, scrapy.signals.engine_stopped, weak=False)
        return cls()

class Plain(scrapy.Spider):
    name = "plain"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"name": response.css("h1::text").get()}
        yield from response.follow_all(css="a")
"""
COMPARED = ("downloader/", "httpcompression/", "httperror/", "response_r", "retry/", "robotstxt/")


@pytest.mark.parametrize("tuned", [True, False], ids=["tuned", "stock"])
def test_the_stats_of_downloads_are_scrapys(serve, write, crawl, tmp_path, tuned):
    packed = gzip.compress(b"<h1>packed</h1>")
    site = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /forbidden",
            "/": "<h1>a</h1>" + links("/moved", "/error", "/cut", "/missing", "/forbidden"),
            "/moved": redirect("/packed"),
            "/packed": (200, HTML | {"Content-Encoding": "gzip"}, packed),
            "/error": (500, HTML, b""),
            "/cut": b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n",
        }
    )
    settings = {
        "EXTENSIONS": {"own.SaveStats": 0},
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": 0,
        "REMOTE_CONTROL_ENABLED": 0,
    }

    def stats():
        saved = json.loads((tmp_path / "stats.json").read_text())
        return {name: value for name, value in saved.items() if name.startswith(COMPARED)}

    spider = ["runspider", write("own.py", OWN), "-a", f"url={site.url}/"]
    command("scrapy", *spider, *as_options(settings), cwd=tmp_path, env={"PYTHONPATH": "."})
    plain = stats()
    (tmp_path / "stats.json").unlink()
    crawl(site.url, SCRAPEKIT_TUNING=tuned, **settings)
    assert plain["retry/count"] == 4
    assert stats() == plain


@pytest.mark.parametrize("tuned", [True, False], ids=["tuned", "stock"])
def test_an_item_is_counted_once_and_before_its_signal(serve, write, crawl, tmp_path, tuned):
    write(
        "watch.py",
        """
        import pathlib, scrapy

        class Watch:
            @classmethod
            def from_crawler(cls, crawler):
                def note():
                    with pathlib.Path("counts").open("a") as counts:
                        print(crawler.stats.get_value("item_scraped_count"), file=counts)
                crawler.signals.connect(note, scrapy.signals.item_scraped, weak=False)
                return cls()

            def process_item(self, item):
                if item["name"] == "b":
                    raise scrapy.exceptions.DropItem("unwanted")
                return item
        """,
    )
    pages = {"/": "<h1>a</h1>" + links("/b"), "/b": "<h1>b</h1>" + links("/c"), "/c": "<h1>c</h1>"}
    crawl(serve(pages).url, SCRAPEKIT_TUNING=tuned, ITEM_PIPELINES={"watch.Watch": 0})
    assert (tmp_path / "counts").read_text().split() == ["1", "2"]


def test_pages_and_items_are_still_logged_for_a_handler_that_wants_them(serve, write, crawl):
    write(
        "listen.py",
        """
        import logging

        class Listen:
            def open_spider(self):
                for name in "scrapy.core.engine", "scrapy.core.scraper":
                    logging.getLogger(name).setLevel("DEBUG")
                    logging.getLogger(name).addHandler(logging.StreamHandler())
        """,
    )
    done = crawl(
        serve({"/": "<h1>a</h1>"}).url, ITEM_PIPELINES={"listen.Listen": 0}, LOG_LEVEL="INFO"
    )
    assert "Crawled (200)" in done.log
    assert "Scraped from" in done.log


class Counts(Counter):
    def inc_value(self, name, count=1):
        self[name] += count


headers = st.dictionaries(st.text("aB-", min_size=1), st.lists(st.binary(), max_size=2))


@given(
    st.sampled_from(["http://a.test", "https://ada:pw@A.test:8443", "http://[::1]"]),
    st.text("/;?#=aé "),
    st.sampled_from(["GET", "POST"]),
    headers,
    st.binary(),
    st.sampled_from([200, 404, 999]),
)
def test_any_message_is_measured_as_scrapy_measures_it(origin, path, method, headers, body, status):
    request = Request(f"{origin}/{path}", method=method, headers=headers, body=body)
    response = Response(request.url, status=status, headers=headers, body=body)
    ours, scrapys = QuickDownloaderStats(Counts()), DownloaderStats(Counts())
    for middleware in ours, scrapys:
        middleware.process_request(request)
        assert middleware.process_response(request, response) is response
    assert ours.stats == scrapys.stats
