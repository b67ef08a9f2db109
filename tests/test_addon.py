"""The add-on in a user's own project, beside their own components."""

import pytest

from tests.support import HTML, command, links, read_lines, redirect

COMPONENTS = """
import dataclasses, sys
import scrapy
from itemadapter import ItemAdapter
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.exceptions import DropItem
from scrapy.exporters import BaseItemExporter
from scrapy.http import HtmlResponse
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

class Named(scrapy.Item):
    name = scrapy.Field(serializer=lambda name: f"<{name}>")

@dataclasses.dataclass
class Plain:
    name: str = ""

class Shout:
    def process_item(self, item):
        adapter = ItemAdapter(item)
        if adapter["name"] == "drop":
            raise DropItem("unwanted")
        adapter["name"] = f"{adapter['name'].upper()} {type(item).__name__}"
        return item

class Modules:
    def process_item(self, item):
        return {"name": [name for name in sys.modules if "playwright" in name]}

class Sign:
    def process_request(self, request):
        request.headers["X-Signed"] = "yes"

class OneMore(BaseSpiderMiddleware):
    async def process_start(self, start):
        async for request in start:
            yield request
        yield scrapy.Request(request.url + "extra")

class Canned(BaseDownloadHandler):
    async def download_request(self, request):
        return HtmlResponse(request.url, body=b"<h1>canned</h1>")

class Lines(BaseItemExporter):
    def __init__(self, file, **options):
        self.file = file

    def export_item(self, item):
        self.file.write(b'{"name": "own exporter"}\\n')

class AllTheSame:
    def fingerprint(self, request):
        return b"same"
"""


@pytest.fixture(autouse=True)
def components(write):
    write("own.py", COMPONENTS)


def test_pipelines_and_middlewares(serve, crawl):
    site = serve({"/": "<h1>a</h1>" + links("/b"), "/b": "<h1>drop</h1>", "/extra": "<h1>c</h1>"})
    done = crawl(
        site.url,
        ITEM_PIPELINES={"own.Shout": 1},
        DOWNLOADER_MIDDLEWARES={"own.Sign": 500},
        SPIDER_MIDDLEWARES={"own.OneMore": 500},
    )
    assert (done.status, done.values()) == (0, ["A dict", "C dict"])
    assert {asked.headers["X-Signed"] for asked in site.asked} == {"yes"}


@pytest.mark.parametrize(("kind", "name"), [("Named", "<A Named>"), ("Plain", "A Plain")])
def test_item_classes(serve, crawl, kind, name):
    site = serve({"/": "<h1>a</h1>"})
    settings = {"SCRAPEKIT_ITEM_CLASS": f"own.{kind}", "ITEM_PIPELINES": {"own.Shout": 1}}
    assert crawl(site.url, **settings).values() == [name]
    done = crawl(site.url, "fields: {title: h1}", **settings)
    assert (done.status, "title" in done.log, "Traceback" in done.log) == (1, True, False)


def test_a_scripts_classes_and_rules_come_from_settings(serve, write, scrapekit):
    write("rules.py", "def note(run):\n    return True\n")
    script = "@main\nCreateVar NSMutableArray all\nCreateVar Shop shop\nPopIntoVar shop name\n"
    write("a.sk", script + "Note\nAssignVar shop all")
    settings = ["-s", 'SCRAPEKIT_CLASSES={"Shop": "own.Plain"}']
    settings += ["-s", 'SCRAPEKIT_RULES={"Note": "rules.note"}', "-a", "each=all"]
    pipelines = ["-s", 'ITEM_PIPELINES={"own.Shout": 1}']
    done = scrapekit("run", "a.sk", serve({"/": "a"}).url, *settings, *pipelines)
    assert done.values() == ["A Plain"]
    assert scrapekit("extract", "a.sk", "-", *settings, stdin="b").values() == ["b"]


def test_a_users_replacements_win(serve, crawl):
    site = serve({"*": "<h1>a</h1>" + links("/b")})
    assert crawl(site.url, DOWNLOAD_HANDLERS={"http": "own.Canned"}).values() == ["canned"]
    assert site.asked == []
    assert crawl(site.url, REQUEST_FINGERPRINTER_CLASS="own.AllTheSame").values() == ["a"]
    assert crawl(site.url, FEED_EXPORTERS={"jsonlines": "own.Lines"}).values()[0] == "own exporter"


def test_the_http_cache_replays_a_crawl(serve, crawl, tmp_path):
    site = serve({"/": "<h1>a</h1>" + links("/b"), "/b": "<h1>b</h1>"})
    for _ in range(2):
        done = crawl(site.url, HTTPCACHE_ENABLED=True, HTTPCACHE_DIR=tmp_path / "cache")
        assert done.values() == ["a", "b"]
    assert site.paths == ["/", "/b"]


def test_requests_fit_a_disk_queue(serve, crawl):
    site = serve({"/": "<h1>a</h1>" + links("/b"), "/b": "<h1>b</h1>"})
    done = crawl(
        site.url, JOBDIR="job", LOG_LEVEL="INFO", SCHEDULER="scrapy.core.scheduler.Scheduler"
    )
    assert done.values() == ["a", "b"]
    assert "'scheduler/enqueued/disk': 2" in done.log


def test_only_the_web_is_fetched_whoever_asks(serve, crawl, write):
    local = write("local.html", "<h1>local</h1>")
    write(
        "more.py",
        f"""
        import scrapy

        class Local:
            async def process_item(self, item):
                for url in "{local.as_uri()}", "data:,a":
                    try:
                        await self.crawler.engine.download_async(scrapy.Request(url))
                    except scrapy.exceptions.NotSupported:
                        item["name"] += " refused"
                return item

            @classmethod
            def from_crawler(cls, crawler):
                cls.crawler = crawler
                return cls()
        """,
    )
    site = serve({"/": "<h1>a</h1>" + links("/1", "/2"), "/1": redirect(local.as_uri())})
    site.pages["/2"] = f'<meta http-equiv="refresh" content="0; url={local.as_uri()}">'
    settings = {"ITEM_PIPELINES": {"more.Local": 1}}
    assert crawl(site.url, **settings).values() == ["a refused refused"]
    data = {"data": "scrapy.core.downloader.handlers.datauri.DataURIDownloadHandler"}
    assert crawl(site.url, DOWNLOAD_HANDLERS=data, **settings).values() == ["a refused"]


def test_a_page_may_have_32_mib_and_no_port_is_opened(serve, crawl):
    head = "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n"
    done = crawl(serve({"/": head.format(2**25 + 1).encode()}).url, LOG_LEVEL="INFO")
    assert "failed 1: larger than DOWNLOAD_MAXSIZE" in done.log
    assert "'DOWNLOAD_TIMEOUT': 60" in done.log
    assert "listening on" not in done.log.lower()


def test_no_browser_is_imported_though_it_is_installed(serve, crawl):
    import scrapy_playwright  # noqa: F401

    assert crawl(serve({"/": "<h1>a</h1>"}).url, ITEM_PIPELINES={"own.Modules": 1}).values() == [[]]


def test_failed_pages_do_not_hold_memory_back(serve, crawl):
    """Scrapy pauses while unfreed responses exceed 5 MB, and we collect garbage less often."""
    site = serve({"*": (404, HTML, b"x" * 200_000)})
    done = crawl(f"{site.url}/{{1..200}}", LOG_LEVEL="INFO")
    assert "'scrapekit/failed': 200" in done.log
    assert "response_max_active_size" not in done.log


def test_a_project_fresh_from_startproject(serve, write, tmp_path):
    assert command("scrapy", "startproject", "shop", cwd=tmp_path).status == 0
    settings = tmp_path / "shop/shop/settings.py"
    added = 'ADDONS = {"scrapekit_suite.Addon": 100}\nDOWNLOAD_TIMEOUT = 7'
    settings.write_text(settings.read_text().replace("ADDONS = {}", added))
    site = serve({"/": "<h1>a</h1>"})
    write("shop/site.yaml", f"start: {site.url}\nfields: {{name: h1}}")
    write(
        "shop/shop/spiders/own.py",
        f"""
        import scrapy

        class Own(scrapy.Spider):
            name = "own"
            start_urls = ["{site.url}"]

            def parse(self, response):
                yield {{"timeout": self.settings["DOWNLOAD_TIMEOUT"]}}
        """,
    )

    def crawl(*arguments):
        done = command("scrapy", "crawl", *arguments, "-O", "items.jsonl", cwd=tmp_path / "shop")
        assert done.status == 0, done.log
        assert "Warning" not in done.log
        return done.log, read_lines(tmp_path / "shop/items.jsonl")

    log, items = crawl("suite", "-a", "definition=site.yaml", "-a", "_job=1")
    assert items == [{"name": "a"}]
    assert "'DOWNLOAD_TIMEOUT': 7" in log
    assert "'CONCURRENT_REQUESTS_PER_DOMAIN': 1" in log
    assert "Telnet console" not in log
    log, items = crawl("own", "-s", "TELNETCONSOLE_ENABLED=0", "-s", "REMOTE_CONTROL_ENABLED=0")
    assert items == [{"timeout": 7}]
    assert "DOWNLOAD_MAXSIZE" not in log
    assert "scrapekit_suite.speedups" not in log


def test_a_script_that_brings_its_own_reactor(serve, write, tmp_path):
    write("site.yaml", f"start: {serve({'/': '<h1>a</h1>'}).url}\nfields: {{name: h1}}")
    write(
        "main.py",
        """
        from scrapy.crawler import AsyncCrawlerProcess
        from scrapy.utils.reactor import install_reactor
        from scrapekit_suite.spiders import SuiteSpider

        install_reactor("twisted.internet.asyncioreactor.AsyncioSelectorReactor")
        process = AsyncCrawlerProcess({"FEEDS": {"stdout:": {"format": "jsonl"}}})
        process.crawl(SuiteSpider, definition="site.yaml")
        process.start()
        """,
    )
    done = command("python", "main.py", cwd=tmp_path)
    assert done.values() == ["a"]
    assert "'ROBOTSTXT_OBEY': True" in done.log
