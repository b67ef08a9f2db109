"""The trimmed middlewares against Scrapy's own."""

import base64

import pytest

from tests.support import HTML, ROOT, as_options, command, links

both_ways = pytest.mark.parametrize("tuned", [True, False], ids=["tuned", "stock"])
OWN = """
class Early:
    def process_request(self, request):
        request.headers["user-agent"] = "early"
        request.cookies = {"given": "1"}

class Between:
    def process_request(self, request):
        request.headers.setdefault("User-Agent", f"between {request.headers['Accept-Language']}")

class LateAddon:
    def update_settings(self, settings):
        for name in "cookies.CookiesMiddleware", "useragent.UserAgentMiddleware":
            settings["DOWNLOADER_MIDDLEWARES"][f"scrapy.downloadermiddlewares.{name}"] = None

class Jars:
    @classmethod
    def from_crawler(cls, crawler):
        cls.crawler = crawler
        return cls()

    def process_item(self, item):
        from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
        jar = self.crawler.get_downloader_middleware(CookiesMiddleware).jars[None]
        return {"name": [cookie.name for cookie in jar]}

class Restored:
    @classmethod
    def from_crawler(cls, crawler):
        cls.crawler = crawler
        return cls()

    def open_spider(self):
        from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
        from scrapy import Request
        earlier = CookiesMiddleware()
        earlier.process_request(Request("http://127.0.0.1/", cookies={"kept": "1"}))
        self.crawler.get_downloader_middleware(CookiesMiddleware).jars = earlier.jars

class Imported:
    def process_item(self, item):
        import sys
        unused = "scrapy.downloadermiddlewares.cookies", "scrapekit_suite.storage.sql"
        return {"name": [name for name in unused if name in sys.modules]}

class Sloppy:
    def __init__(self):
        self.file = open("unclosed.txt", "w")
        self.file.write("kept")
"""


@pytest.fixture(autouse=True)
def components(write):
    write("own.py", OWN)


def echo(*names):
    return lambda request: f"<h1>{[request.headers.get_all(name) for name in names]}</h1>"


@both_ways
def test_default_headers_give_way_to_a_requests_own(serve, crawl, tuned):
    url = serve({"/": echo("User-Agent", "X-Team", "Cookie")}).url
    settings = {"SCRAPEKIT_TUNING": tuned, "DEFAULT_REQUEST_HEADERS": {"X-Team": "a"}}
    assert crawl(url, USER_AGENT="ours", **settings).values() == ["[['ours'], ['a'], None]"]
    done = crawl(url, DOWNLOADER_MIDDLEWARES={"own.Early": 150}, **settings)
    assert done.values() == ["[['early'], ['a'], ['given=1']]"]


def test_a_middleware_between_scrapys_keeps_its_place(serve, crawl):
    url = serve({"/": echo("User-Agent")}).url
    done = crawl(url, DOWNLOADER_MIDDLEWARES={"own.Between": 450})
    assert done.values() == ["[[\"between b'en'\"]]"]


def test_a_component_finds_scrapys_cookie_jars(serve, crawl):
    url = serve({"/": (200, HTML | {"Set-Cookie": "a=1"}, b"<h1>a</h1>")}).url
    assert crawl(url, ITEM_PIPELINES={"own.Jars": 1}).values() == [["a"]]


def test_a_component_can_put_in_its_own_cookie_jars(serve, crawl):
    url = serve({"/": echo("Cookie")}).url
    assert crawl(url, ITEM_PIPELINES={"own.Restored": 1}).values() == ["[['kept=1']]"]


def test_a_plain_crawl_imports_neither_cookies_nor_sql(serve, crawl):
    url = serve({"/": "<h1>a</h1>"}).url
    assert crawl(url, ITEM_PIPELINES={"own.Imported": 1}).values() == [[]]


def test_what_the_user_switches_off_stays_off(serve, crawl):
    site = serve({"/": (200, {"Set-Cookie": "a=1"}, links("/b").encode()), "/b": echo("Cookie")})
    stock = "scrapy.downloadermiddlewares.cookies.CookiesMiddleware"
    assert crawl(site.url, DOWNLOADER_MIDDLEWARES={stock: None}).values() == ["[None]"]
    assert crawl(site.url, COOKIES_ENABLED=False).values() == ["[None]"]


@both_ways
def test_credentials_go_to_their_own_site_only(serve, crawl, tuned):
    home, other = (serve({"/": echo("Authorization")}) for _ in range(2))
    sent = f"[['Basic {base64.b64encode(b'ada:secret').decode()}']]"
    done = crawl([f"http://ada:secret@{home.host}/", other.url], SCRAPEKIT_TUNING=tuned)
    assert done.values() == ["[None]", sent]
    login = {"HTTPAUTH_USER": "ada", "HTTPAUTH_PASS": "secret", "HTTPAUTH_DOMAIN": home.host}
    assert crawl([home.url, other.url], SCRAPEKIT_TUNING=tuned, **login).values() == [
        "[None]",
        sent,
    ]


@pytest.mark.parametrize("kind", ["ITEM_PIPELINES", "EXTENSIONS", "DOWNLOADER_MIDDLEWARES"])
def test_a_file_that_a_component_leaves_open_is_still_flushed(serve, write, tmp_path, kind):
    definition = write("site.yaml", f"start: {serve({'/': '<h1>a</h1>'}).url}\nfields: {{a: h1}}")
    arguments = ["-a", f"definition={definition}", *as_options({kind: {"own.Sloppy": 1}})]
    env = {"SCRAPY_SETTINGS_MODULE": "settings", "PYTHONPATH": f"{tmp_path}:{ROOT}"}
    assert command("scrapy", "crawl", "suite", *arguments, cwd=tmp_path, env=env).status == 0
    assert (tmp_path / "unclosed.txt").read_text() == "kept"
    command("scrapekit", "run", definition, *arguments[2:], cwd=tmp_path)
    assert (tmp_path / "unclosed.txt").read_text() == "kept"


def test_an_addon_after_ours_can_still_switch_scrapys_off(serve, crawl):
    first = 200, {"Set-Cookie": "a=1"}, links("/b").encode()
    site = serve({"/": first, "/b": echo("Cookie")})
    done = crawl(site.url, ADDONS={"own.LateAddon": 200}, USER_AGENT="ours")
    assert done.values() == ["[None]"]
    assert site.asked[-1].headers["User-Agent"] != "ours"


def test_a_base_list_of_the_users_own_is_kept(serve, crawl):
    site = serve({"/": echo("X-Team")})
    done = crawl(site.url, DOWNLOADER_MIDDLEWARES_BASE={}, DEFAULT_REQUEST_HEADERS={"X-Team": "a"})
    assert done.values() == ["[None]"]


@both_ways
def test_a_refresh_is_followed_however_it_is_written(serve, crawl, tuned):
    kind = '<meta http-equiv="Content-Type" content="text/html">'
    refresh = '<META HTTP-EQUIV="ReFresh" content="0; url=/to{}">'
    site = serve(
        {
            "/1": kind + refresh.format(1),
            "/2": kind + f"<!--{' ' * 3000}-->" + refresh.format(2),
            "/3": kind + "<h1>refresh</h1>",
            "/4": (200, HTML, refresh.format(4).encode("utf-16")),
            "*": lambda request: f"<h1>{request.path}</h1>",
        }
    )
    done = crawl(site.url + "/{1..4}", SCRAPEKIT_TUNING=tuned)
    assert done.values() == ["/to1", "/to2", "/to4", "refresh"]


TWO_CRAWLERS = """
import sys
from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapekit_suite.spiders import SuiteSpider

class Own(Spider):
    name = "own"
    start_urls = [sys.argv[1] + "/own"]
    def parse(self, response):
        yield Request(response.url + "/next", lambda response: None)

process = AsyncCrawlerProcess({"ADDONS": {"scrapekit_suite.Addon": 100}, "LOG_LEVEL": "ERROR",
    "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False})
for name in "one", "two":
    process.crawl(SuiteSpider, definition="site.yaml", url=f"{sys.argv[1]}/{name}")
process.crawl(Own)
process.start()
"""


def test_each_crawler_in_a_process_has_cookies_of_its_own(serve, write, tmp_path):
    def page(request):
        name = request.path.split("/")[1]
        return 200, {**HTML, "Set-Cookie": f"{name}=1; Path=/"}, links(f"/{name}/next").encode()

    site = serve({"/robots.txt": "", "*": page})
    write("site.yaml", "follow: a\nfields: {name: a}")
    command("python", write("two.py", TWO_CRAWLERS), site.url, cwd=tmp_path)
    sent = {asked.path: asked.headers["Cookie"] for asked in site.asked if "next" in asked.path}
    assert sent == {f"/{name}/next": f"{name}=1" for name in ("one", "two", "own")}
