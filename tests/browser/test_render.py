import asyncio
import json

from scrapekit_suite import Definition, Visit
from scrapekit_suite.core.rendering import Rendering
from scrapekit_suite.core.starts import Starts
from tests.browser.conftest import crawl_in_process
from tests.support import HTML, command, read_lines, redirect

SPIDER = """
import sys
import scrapy

class Own(scrapy.Spider):
    name = "own"
    allowed_domains = ["127.0.0.1"]
    custom_settings = {"ADDONS": {"scrapekit_suite.Addon": 100}}

    async def start(self):
        yield scrapy.Request(self.origin + "/plain", self.after_login)

    def after_login(self, response):
        yield {"asked": "/plain", "imported": "playwright" in sys.modules}
        for path, options in REQUESTS.items():
            meta = {"scrapekit_render": options.pop("render", True)}
            yield response.follow(path, errback=self.failed, meta=meta, **options)

    def parse(self, response):
        asked = response.meta.get("redirect_urls", [response.url])[0].removeprefix(self.origin)
        if reasons := response.meta.get("redirect_reasons"):
            asked += f" {reasons}"
        text = response.css("h1::text").get() if "rendered" in response.flags else response.body.decode()
        yield {"asked": asked, "url": response.url.removeprefix(self.origin), "text": text}

    def failed(self, failure):
        asked = failure.request.meta.get("redirect_urls", [failure.request.url])[0]
        yield {"asked": asked.removeprefix(self.origin), "error": str(failure.value)}
"""  # noqa: E501


def shows(expression, delay=None):
    write = f"document.body.innerHTML = '<h1>' + {expression} + '</h1>'"
    return f"<body><script>{f'setTimeout(() => {write}, {delay})' if delay else write}</script>"


def test_a_hand_written_spider_can_ask_for_rendering(serve, write, tmp_path):
    other = serve({"*": "<h1>other</h1>"})
    answers = iter([(503, HTML, b"later")])
    site = serve(
        {
            "/robots.txt": (200, {}, b"User-agent: *\nDisallow: /private"),
            "/plain": (200, {**HTML, "Set-Cookie": "id=7"}, b""),
            "/now": shows("'é ' + document.cookie"),
            "/late": shows("'late'", 300),
            "/moved": redirect("/now?a"),
            "/now?a": shows("'moved'"),
            "/twin": redirect("/now"),
            "/refresh": '<meta http-equiv=refresh content="0; url=/jump">',
            "/jump": "<script>location = '/now'</script>",
            "/away": redirect(other.url),
            "/hidden": redirect("/private"),
            "/flaky": lambda request: next(answers, shows("'second try'")),
            "/post": lambda request: f"<h1>{request.method} {request.body.decode()}</h1>",
            "/json": (200, {"Content-Type": "application/json"}, b"[1]"),
            "/zip": (200, {"Content-Type": "application/zip"}, b"PK"),
            "/never": "<p>",
        }
    )
    paths = "/now /moved /twin /refresh /jump /hidden /flaky /json /zip /absent".split()
    requests = {path: {} for path in paths} | {
        "/late": {"render": {"wait": "h1"}},
        "/never": {"render": {"wait": "h1", "timeout": 3}},
        "/post": {"method": "POST", "body": "a=1"},
        "/away": {"headers": {"X-Key": "secret"}},
    }
    write("own.py", f"REQUESTS = {json.dumps(requests)}\n{SPIDER}")
    settings = {
        "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
        "JOBDIR": "job",
        "LOG_LEVEL": "INFO",
        "REMOTE_CONTROL_ENABLED": 0,
        "RETRY_TIMES": 1,
        "ROBOTSTXT_OBEY": 1,
        "TELNETCONSOLE_ENABLED": 0,
    }
    options = [word for name, value in settings.items() for word in ("-s", f"{name}={value}")]
    arguments = ["runspider", "own.py", "-a", f"origin={site.url}", "-O", "items.jsonl", *options]
    env = {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": ""}
    done = command("scrapy", *arguments, cwd=tmp_path, env=env)
    items = {item.pop("asked"): item for item in read_lines(tmp_path / "items.jsonl")}
    rendered = {"url": "/now", "text": "é id=7"}
    assert items == {
        "/plain": {"imported": False},
        "/now": rendered,
        "/moved [302]": {"url": "/now?a", "text": "moved"},
        "/jump ['script']": rendered,
        "/refresh ['meta refresh', 'script']": rendered,
        "/late": {"url": "/late", "text": "late"},
        "/flaky": {"url": "/flaky", "text": "second try"},
        "/post": {"url": "/post", "text": "POST a=1"},
        "/away [302]": {"url": other.url + "/", "text": "other"},
        "/json": {"url": "/json", "text": "[1]"},
        "/zip": {"url": "/zip", "text": "PK"},
        "/absent": {"error": "Ignoring non-200 response"},
        "/hidden": {"error": "Forbidden by robots.txt"},
        "/never": {"error": "nothing matched 'h1' within 3 s"},
    }, done.log
    assert [at.headers["X-Key"] for at in site.asked if at.path == "/away"] == ["secret"]
    assert {at.headers["X-Key"] for at in other.asked if at.path == "/"} == {None}
    assert "/private" not in site.paths
    assert "scheduler/unserializable" not in done.log
    assert "scheduler/enqueued/disk" in done.log


def test_a_definitions_visits_can_ask_for_rendering(serve):
    other = serve({"*": "<h1>other</h1>"})
    site = serve({"/": shows("'built'"), "/away": f"<script>location = '{other.url}'</script>"})

    class Heading:
        def extract(self, page):
            return [{"built": "<h1>built</h1>" in page.text}]

    visits = [Visit(site.url + path) for path in ("/", "/away")]
    start = Starts(lambda: iter(visits), frozenset([site.host]))
    definition = Definition(
        "test", {"start": Heading()}, start, rendering=lambda visit: Rendering()
    )
    driven = asyncio.run(crawl_in_process(definition, {}))
    assert (driven.items, driven.health.refused.total) == ([{"built": True}], 1)
    assert (driven.health.pages, driven.stats["response_received_count"]) == (1, 2)
    assert other.asked == []
