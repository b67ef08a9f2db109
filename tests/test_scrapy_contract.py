"""What the suite assumes of Scrapy beyond its documentation. Most of it is used in `_scrapy.py`.

These run on plain Scrapy, without the add-on. One that fails after an upgrade names what to mend.
"""

import asyncio
import gzip
import inspect
import io

import pytest
from scrapy import Request, Spider, signals
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.exporters import BaseItemExporter, JsonLinesItemExporter
from scrapy.extensions.feedexport import FeedExporter
from scrapy.http import Headers, HtmlResponse, Response
from scrapy.pipelines import ItemPipelineManager
from scrapy.pipelines.files import FilesPipeline, FSFilesStore
from scrapy.robotstxt import ProtegoRobotParser
from scrapy.settings import Settings
from scrapy.spiderloader import SpiderLoader
from scrapy.utils.defer import deferred_from_coro

from scrapekit_suite import _scrapy
from tests.support import HTML, redirect

PLAIN = {
    "TWISTED_REACTOR_ENABLED": False,
    "LOG_INSTALL_ROOT_HANDLER": False,
    "REMOTE_CONTROL_ENABLED": False,
    "HTTPPROXY_ENABLED": False,
    "RETRY_ENABLED": False,
    "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
}


def run(start, **settings):
    """Crawl with `start(crawler)` as the spider's start, and return its result."""
    results = []

    class Probe(Spider):
        name = "probe"

        async def start(self):
            results.append(await start(self.crawler))
            return
            yield

    async def crawl():
        await asyncio.wait_for(AsyncCrawlerRunner(PLAIN | settings).crawl(Probe), 60)

    asyncio.run(crawl())
    assert results, "the probe has failed: see the log"
    return results[0]


def download(url, **settings):
    """Return the response, or the error."""

    async def start(crawler):
        try:
            return await crawler.engine.download_async(Request(url))
        except Exception as error:
            return error

    return run(start, **settings)


def replacing(original, own):
    return {"DOWNLOADER_MIDDLEWARES": {original: None, own: 590}}


@pytest.fixture
def site(serve):
    return serve({"/moved": redirect("/"), "/missing": (404, HTML, b""), "*": "<h1>a</h1>"})


def test_a_refused_tunnel_has_an_error_that_is_retried():
    from scrapy.settings.default_settings import RETRY_EXCEPTIONS

    from scrapekit_suite._scrapy import tunnel_error

    assert f"{tunnel_error().__module__}.{tunnel_error().__name__}" in RETRY_EXCEPTIONS


def test_the_engine_can_be_woken(site):
    async def start(crawler):
        asked = []
        await asyncio.sleep(0.05)
        crawler.signals.connect(lambda: asked.append(1), signals.scheduler_empty, weak=False)
        _scrapy.wake_engine(crawler)
        await asyncio.sleep(0.05)
        return asked

    assert run(start)


def test_a_request_can_be_failed_and_an_item_sent_from_outside():
    seen = []

    class Pipeline:
        async def process_item(self, item):
            await asyncio.sleep(0)
            seen.append(item)
            return item

    async def start(crawler):
        await _scrapy.run_pipelines(crawler, {"sent": 1})
        assert seen == [{"sent": 1}]
        request = Request("http://example.com/", errback=lambda failure: [{"by": failure.request}])
        _scrapy.fail_request(crawler, request, IgnoreRequest())
        return request

    request = run(start, ITEM_PIPELINES={Pipeline: 1})
    assert seen[1:] == [{"by": request}]


@pytest.mark.parametrize("path", ["/", "/missing"], ids=["callback", "errback"])
def test_each_piece_of_work_has_one_task_that_ends_with_it(site, path):
    events, tasks = [], {}

    def note(name):
        task = _scrapy.own_task()
        if task not in tasks.values():
            task.add_done_callback(lambda _: events.append(f"end of {name}"))
        tasks[name] = task
        events.append(name)

    class Middleware:
        def process_request(self, request):
            note("request")

        async def process_response(self, request, response):
            await asyncio.sleep(0.01)
            note("response")
            return response

    class Pipeline:
        async def process_item(self, item):
            await asyncio.sleep(0.02)
            events.append("pipeline")
            return item

    def callback(_):
        note("callback")
        return [{}]

    async def start(crawler):
        crawler.engine.crawl(Request(site.url + path, callback, errback=callback))

    run(start, DOWNLOADER_MIDDLEWARES={Middleware: 1}, ITEM_PIPELINES={Pipeline: 1})
    assert tasks["request"] is tasks["response"]
    assert events[:3] == ["request", "response", "end of request"]
    assert events[3:] == ["callback", "pipeline", "end of callback"]


def test_a_download_handler_can_be_run_past_the_middlewares(site):
    async def start(crawler):
        return await _scrapy.run_download_handler(crawler, Request(site.url))

    assert run(start).status == 200
    assert [asked.headers["User-Agent"] for asked in site.asked] == [None]


def test_the_gate_comes_after_the_slot_and_may_refuse(site):
    seen = []

    class Gate(_scrapy.GatedDownloader):
        async def transfer(self, request, slot, send):
            name, own_slot = _scrapy.slot_of(self.crawler, request)
            assert (name, own_slot) == (_scrapy.slot_name(self.crawler, request), slot)
            seen.append((name, _scrapy.slot_concurrency(self, name), len(site.asked)))
            assert _scrapy.slot_concurrency(self, "unused") == 1
            assert (slot.concurrency, slot.delay, slot.jitter) == (1, 0.01, 0.5)
            if len(seen) == 1:
                raise IgnoreRequest
            return await send()

    async def start(crawler):
        with pytest.raises(IgnoreRequest):
            await crawler.engine.download_async(Request(site.url))
        # It would wait for ever if the first had kept its place.
        return await crawler.engine.download_async(Request(site.url))

    response = run(start, DOWNLOADER=Gate, CONCURRENT_REQUESTS_PER_DOMAIN=1, DOWNLOAD_DELAY=0.01)
    assert (response.status, seen) == (200, [("127.0.0.1", 1, 0)] * 2)


def test_a_request_that_fetch_holds_back_takes_no_place_and_keeps_the_crawl_open(site):
    class Slow(_scrapy.GatedDownloader):
        def fetch(self, request):
            return super().fetch(request).addCallback(self.hold)

        def hold(self, result):
            assert not self.needs_backout()
            return deferred_from_coro(asyncio.sleep(0.05, result))

    async def start(crawler):
        crawler.engine.crawl(Request(site.url + "/moved", lambda response: None))

    run(start, DOWNLOADER=Slow, CONCURRENT_REQUESTS=1)
    assert site.paths == ["/moved", "/"]


def test_the_downloader_alone_gives_a_redirect_back(site):
    result = run(lambda crawler: _scrapy.download_once(crawler, Request(site.url + "/moved")))
    assert (type(result), result.url) == (Request, site.url + "/")


def test_headers_are_lists_of_bytes_under_names_of_bytes():
    headers = Headers({"A": "1"})
    _scrapy.put_header_lists(headers, {b"B": [b"2", b"3"]})
    assert headers.getlist("b") == [b"2", b"3"]
    assert _scrapy.header_lists(headers) == {b"A": [b"1"], b"B": [b"2", b"3"]}


def test_a_response_gets_its_class_as_in_scrapys_handler(site):
    response = download(site.url)
    assert type(response) is HtmlResponse
    assert _scrapy.response_class(response.headers, response.url, response.body) is HtmlResponse
    assert _scrapy.response_class(Headers(), site.url, b"\x00\x01") is Response


def test_a_cached_redirect_marks_the_request_that_it_leads_to(site, tmp_path):
    async def start(crawler):
        first = await _scrapy.download_once(crawler, Request(site.url + "/moved"))
        second = await _scrapy.download_once(crawler, Request(site.url + "/moved"))
        return list(map(_scrapy.was_read_from_cache, (first, second)))

    assert run(start, HTTPCACHE_ENABLED=True, HTTPCACHE_DIR=str(tmp_path)) == [False, True]


@pytest.mark.parametrize("size", [1, 10_000], ids=["small", "in a thread"])
def test_all_decoding_goes_through_the_hook(serve, size):
    class Decoder(_scrapy.DecodingMiddleware):
        def decode(self, body, encoding, max_size):
            return f"{len(body)} {encoding} {max_size}".encode()

    url = serve({"/": (200, {"Content-Encoding": "BR"}, b"x" * size)}).url
    response = download(
        url, DOWNLOAD_MAXSIZE=20_000, **replacing(HttpCompressionMiddleware, Decoder)
    )
    assert response.body == f"{size} br 20000".encode()


def test_rules_are_enforced_without_scrapy_fetching_them(site):
    class Robots(_scrapy.RobotsRulesMiddleware):
        def process_request(self, request):
            self.enforce(ProtegoRobotParser(b"User-agent: *\nDisallow: /no", None), request)

    settings = {"ROBOTSTXT_OBEY": True, **replacing(RobotsTxtMiddleware, Robots)}
    assert download(site.url, **settings).status == 200
    assert type(download(site.url + "/no", **settings)) is IgnoreRequest
    assert len(site.asked) == 1


def test_cookie_jars_are_made_on_first_use():
    middleware = CookiesMiddleware()
    jars = _scrapy.cookie_jars(middleware)
    assert not jars
    middleware.process_request(Request("http://example.com/", meta={"cookiejar": "own"}))
    assert list(jars) == ["own"]


def test_an_error_at_the_end_of_a_feed_reaches_the_hook(tmp_path):
    errors = []

    class Exporter(JsonLinesItemExporter):
        def finish_exporting(self):
            raise OSError("full")

    class Feeds(_scrapy.GuardedFeedExporter):
        def on_closing_error(self, slot, error):
            errors.append((slot.itemcount, str(error)))

    run(
        lambda crawler: _scrapy.run_pipelines(crawler, {}),
        EXTENSIONS={FeedExporter: None, Feeds: 0},
        FEED_EXPORTERS={"own": Exporter},
        FEEDS={str(tmp_path / "items"): {"format": "own", "mode": "append"}},
    )
    assert errors == [(1, "full")]


def test_an_exporter_keeps_the_options_that_it_does_not_know():
    exporter = JsonLinesItemExporter(io.BytesIO(), encoding="ascii", sort_keys=True)
    assert _scrapy.unknown_options(exporter)["sort_keys"]
    assert "encoding" not in _scrapy.unknown_options(exporter)


def test_a_loader_keeps_its_spiders_by_name():
    loader = SpiderLoader(Settings({"SPIDER_MODULES": ["scrapekit_suite.spiders"]}))
    assert _scrapy.found_spiders(loader)["suite"] is loader.load("suite")


def test_a_project_and_its_feeds_are_read_as_scrapys_commands_do(write, tmp_path, monkeypatch):
    config = write("scrapy.cfg", "[deploy]\nproject = shop")
    monkeypatch.chdir(tmp_path)
    assert _scrapy.closest_scrapy_cfg() == str(config.resolve())
    assert _scrapy.get_config().get("deploy", "project") == "shop"
    assert _scrapy.build_component_list({"late": 2, "off": None, "early": 1}) == ["early", "late"]
    feed = _scrapy.feed_process_params_from_cli(Settings(), ["a.csv"])["a.csv"]
    feed = _scrapy.feed_complete_default_values_from_settings(feed, Settings())
    assert (feed["format"], feed["item_export_kwargs"]) == ("csv", {})


def test_only_leaving_the_base_list_spares_a_components_import():
    settings = Settings({"EXTENSIONS": {"missing.Extension": None}})
    with pytest.raises(ValueError, match="Could not load"):
        settings.get_component_priority_dict_with_base("EXTENSIONS")
    settings, console = Settings(), "scrapy.extensions.telnet.TelnetConsole"
    assert console in settings.get_component_priority_dict_with_base("EXTENSIONS")
    _scrapy.leave_unimported(settings, "EXTENSIONS", console)
    assert console not in settings.get_component_priority_dict_with_base("EXTENSIONS")
    assert console in Settings()["EXTENSIONS_BASE"]


def test_an_addons_handlers_can_be_kept_without_a_reactor(site):
    class Addon:
        def update_settings(self, settings):
            settings.set("DOWNLOAD_HANDLERS", {"http": None}, "default")
            _scrapy.keep_download_handlers(settings)

    assert "Unsupported URL scheme" in str(download(site.url, ADDONS={Addon: 1}))


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        (redirect("/"), "too many redirects"),
        ("x" * 101, _scrapy.TOO_LARGE),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b"x" * 101)), _scrapy.TOO_LARGE),
        ((200, {"Content-Encoding": "gzip, gzip"}, b"x"), "compressed more than once"),
    ],
)
def test_the_failures_that_only_their_text_tells(serve, page, reason):
    """An untrusted certificate is in tests/speedups/test_download.py, which has a reactor."""
    error = download(serve({"/": page}).url, DOWNLOAD_MAXSIZE=100)
    assert _scrapy.reason_in_text(error) == reason


@pytest.mark.parametrize(
    ("owner", "method", "parameters"),
    [
        (BaseItemExporter, "get_serialized_fields", "item default_value include_empty"),
        (FeedExporter, "open_spider", "spider"),
        (FeedExporter, "item_scraped", "item spider"),
        (FeedExporter, "close_spider", "spider"),
        (FilesPipeline, "file_downloaded", "response request info item"),
        (FilesPipeline, "inc_stats", "status"),
        (FilesPipeline, "media_downloaded", "response request info item"),
        (FilesPipeline, "media_failed", "failure request info"),
        (FSFilesStore, "persist_file", "path buf info meta headers"),
        (ItemPipelineManager, "close_spider_async", ""),
        (ItemPipelineManager, "process_item_async", "item"),
    ],
)
def test_the_undocumented_methods_that_the_suite_extends(owner, method, parameters):
    signature = inspect.signature(getattr(owner, method))
    assert list(signature.parameters)[1:] == parameters.split()
