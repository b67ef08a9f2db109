"""A crawl's secrets reach no log, no Referer and no queue on disk."""

import base64
import pickle

import pytest
from scrapy import Request
from scrapy.utils.request import request_from_dict

from scrapekit_suite.convert import request_for, visit_of
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.middlewares.secrets import SecretRequest
from tests.support import HTML, closed_port, links

ENV = {"KEY": "T0PSECRET", "COOKIE": "lang=en; sid=C00KIEJAR", "PASSWORD": "hunter2"}
NAME = "fields: {name: h1}"
OWN_SCHEDULER = {"SCHEDULER": "scrapy.core.scheduler.Scheduler"}


@pytest.mark.parametrize("scheduler", [{}, OWN_SCHEDULER])
def test_a_request_that_waits_for_a_retry_is_stored_without_them(serve, crawl, tmp_path, scheduler):
    site = serve({"/robots.txt": "", "*": (503, HTML, b"")})
    start = f"http://me:${{env.PASSWORD}}@{site.host}/?key=${{env.KEY}}"
    rules = f"headers: {{Cookie: '${{env.COOKIE}}'}}\n{NAME}"
    options = {"JOBDIR": "job", "RETRY_TIMES": 50, "env": ENV, **scheduler}
    crawl(start, rules, CLOSESPIDER_TIMEOUT=1, DOWNLOAD_DELAY=0.2, **options)
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("job/**/*") if path.is_file())
    login = base64.b64encode(b"me:hunter2")
    assert b"/?key=" in stored
    assert [
        word for word in (b"T0PSECRET", b"C00KIEJAR", b"hunter2", login) if word in stored
    ] == []
    site.pages["*"] = "<h1>a</h1>"
    assert crawl(start, rules, **options).values() == ["a"]
    last = site.asked[-1]
    assert (last.path, last.headers["Authorization"]) == (
        "/?key=T0PSECRET",
        f"Basic {login.decode()}",
    )
    assert "sid=C00KIEJAR" in last.headers["Cookie"]


def test_a_stored_request_gets_the_new_secret_and_keeps_its_scraped_text(monkeypatch):
    monkeypatch.setenv("KEY", "first")
    request = request_for(Visit("http://a.test/?k=first", values={"title": "first"}))
    stored = pickle.dumps(request.replace(cls=SecretRequest, secret_names=["KEY"]).to_dict())
    monkeypatch.setenv("KEY", "second")
    restored = request_from_dict(pickle.loads(stored)).copy()
    assert restored.url == visit_of(restored).url == "http://a.test/?k=second"
    assert visit_of(restored).values == {"title": "first"}


def test_a_request_that_version_1_queued_is_sent(serve, crawl, write):
    site = serve({"/robots.txt": "", "*": lambda request: f"<h1>{request.path}</h1>"})
    packed = Request(f"{site.url}/old").to_dict() | {"url": f"{site.url}/old?k=\0KEY:000000000\0"}
    write("own.py", f"""
        from scrapy import Request
        class Queued:
            async def process_start(self, start):
                yield Request("data:,", meta={{"scrapekit_packed": {packed!r}}})
    """)  # fmt: skip
    own = {"SPIDER_MIDDLEWARES": {"own.Queued": 1}, **OWN_SCHEDULER}
    assert crawl(site.url + "/?k=${env.KEY}", NAME, env=ENV, **own).values() == ["/old?k=T0PSECRET"]


@pytest.mark.parametrize("secret", ["${env.KEY}", "${token}"])
def test_no_referer_holds_one_whatever_the_site_asks_for(serve, crawl, secret):
    other = serve({"*": "<h1>b</h1>"})
    page = f"<h1>a</h1>{links('/same', other.url + '/other')}".encode()
    site = serve(
        {
            "/same": links("/last"),
            "/last": "",
            "*": (200, {**HTML, "Referrer-Policy": "unsafe-url"}, page),
        }
    )
    rules = f"args: {{token: none}}\nhosts: ['{other.host}']\nfollow: a\n{NAME}"
    given = ["-a", "token=T0PSECRET"] if secret == "${token}" else []
    crawl(f"{site.url}/?k={secret}", rules, *given, env=ENV)
    sent = {request.path: request.headers["Referer"] for request in site.asked + other.asked}
    assert (sent["/same"], sent["/other"]) == (f"{site.url}/", f"{site.url}/")
    assert sent["/last"] == f"{site.url}/same"


def test_the_log_file_has_none_of_the_definitions_or_the_settings(serve, crawl, write, tmp_path):
    write("own.py", """
        import logging, os
        class Pipeline:
            def process_item(self, item):
                logging.warning("%d", os.environ["KEY"])
                logging.error("oh", exc_info=ValueError(os.environ["KEY"]))
                return item
    """)  # fmt: skip
    done = crawl(
        serve({"*": "<h1>T0PSECRET</h1>"}).url + "/?k=${env.KEY}",
        NAME,
        env=ENV,
        ITEM_PIPELINES={"own.Pipeline": 1},
        LOG_FILE="log",
        LOG_LEVEL="DEBUG",
        HTTPCACHE_DIR=f"redis://:hunter2@127.0.0.1:{closed_port()}",
    )
    log = (tmp_path / "log").read_text()
    assert (done.status, done.values()) == (0, ["T0PSECRET"])
    assert all(text in log for text in ("redis://:***@", "/?k=***", "ValueError: ***"))
    assert [word for word in ("T0PSECRET", "hunter2") if word in log + done.log] == []


def test_a_secret_argument_is_in_neither_the_report_nor_the_job(serve, crawl, tmp_path):
    site = serve({"*": (400, {}, b""), "/robots.txt": ""})
    url, rules = site.url + "/?api_key=${key}", "args: {key: none}\nfields: {name: h1}"
    settings = {"JOBDIR": "job", "SCRAPEKIT_REPORT": "report.json", "SCRAPEKIT_RETRY_FAILED": 1}
    failed = crawl(url, rules, "-a", "key=Sup3rS3cretArg9", **settings)
    assert (failed.status, "api_key=***" in failed.log, "S3cret" in failed.log) == (1, True, False)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in files if b"S3cret" in path.read_bytes()] == []
    site.pages["/?api_key=Sup3rS3cretArg9"] = "<h1>a</h1>"
    assert crawl(url, rules, "-a", "key=Sup3rS3cretArg9", **settings).values() == ["a"]
