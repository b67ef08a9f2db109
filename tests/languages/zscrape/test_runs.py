"""Downloads: the cases, crawls, and the one-call function."""

import asyncio
import json

import pytest

from scrapekit_suite import DefinitionError, ExtractionError
from scrapekit_suite.zscrape import scrape, scrape_async
from tests.support import HTML, ROOT, read_lines, redirect

CASES = read_lines(ROOT / "tests/cases/zscrape.jsonl")


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_case(serve, case):
    site = serve({})
    case = json.loads(json.dumps(case).replace("{{BASE}}", site.url))
    for path, page in case["site"].items():
        body = page["body"].encode(page["type"].partition("charset=")[2] or "utf-8")
        site.pages[path] = (page.get("status", 200), {"Content-Type": page["type"]}, body)
    if case["items"]:
        assert scrape(site.url + case["start"], case["definition"]) == case["items"]
    else:
        with pytest.raises(ExtractionError):
            scrape(site.url + case["start"], case["definition"])
    assert site.paths == [case["start"]]


def test_each_url_stands_alone(serve, write, scrapekit):
    site = serve(
        {
            "/a": redirect("/same", **{"Set-Cookie": "from=a"}),
            "/b": redirect("/same"),
            "/same": lambda request: f"<h1>{request.headers['Cookie']}</h1>",
            "/bytes": (200, {"Content-Type": "application/octet-stream"}, b"<BODY><h1>bytes\0"),
            "/loop": "<h1>loop</h1>",
            "/created": (201, HTML, b"<h1>no</h1>"),
            "/json": (200, {"Content-Type": "application/json"}, b"{}"),
            "/long": "<h1>no</h1>" * 100,
        }
    )
    write("a.js", "($) => { while ($('h1').text() === 'loop'); return $('h1').text() }")
    urls = [site.url + path for path in site.pages if path != "/same"]
    options = ["-a", "maxlength=500", "-a", "timeout=2000", "-s", "SCRAPEKIT_TABS=1"]
    done = scrapekit("run", "a.js", *urls, *options)
    assert (done.status, done.values("value")) == (1, ["None", "bytes", "from=a"])
    for reason in ("within 2 s", "HTTP 201", "not an HTML page", "larger than"):
        assert reason in done.log
    assert "Warning" not in done.log


def test_no_parser_gives_the_text_and_how_it_came(serve):
    answer = b"HTTP/1.1 200 OK\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\nX-A: 1\r\nX-A: 2\r\n\r\n"
    site = serve({"/": redirect("/b", 301), "/b": redirect("/c"), "/c": answer + b"<!-- hi -->"})
    (item,) = scrape(site.url, "// nothing", headers={"User-Agent": "Mine", "Cookie": "id=7"})
    request, response = item["info"]["request"], item["info"]["response"]
    assert (item["body"], item["info"]["href"]) == ("<!-- hi -->", site.url + "/c")
    assert (request["originalUrl"], request["url"]) == (site.url + "/", site.url + "/c")
    assert request["redirects"] == [
        {"statusCode": 301, "redirectUri": site.url + "/b"},
        {"statusCode": 302, "redirectUri": site.url + "/c"},
    ]
    sent = site.asked[-1].headers
    assert (sent["User-Agent"], sent["Cookie"]) == ("Mine", "id=7")
    assert request["headers"] == {name: sent[name] for name in request["headers"]} != {}
    assert response == {"status": 200, "headers": {"set-cookie": ["a=1", "b=2"], "x-a": "1, 2"}}


def test_no_parser_needs_no_browser(serve, write, scrapekit):
    write("a.js", "")
    done = scrapekit("run", "a.js", serve({"/": "a"}).url, "-s", "SCRAPEKIT_BROWSER=none")
    assert (done.status, done.values("body")) == (0, ["a"])


def test_calls_can_be_awaited_together(serve):
    other = serve({"*": "<h1>other</h1>"})
    site = serve({"/away": redirect(other.url), "*": lambda request: f"<h1>{request.path}</h1>"})
    parser = "($) => $('h1').text()"

    async def main():
        assert scrape(site.url + "/away", parser, hosts=[other.host]) == [{"value": "other"}]
        return await asyncio.gather(*(scrape_async(f"{site.url}/{n}", parser) for n in range(4)))

    assert asyncio.run(main()) == [[{"value": f"/{n}"}] for n in range(4)]
    with pytest.raises(ExtractionError, match="out of scope"):
        scrape(site.url + "/away", parser)
    with pytest.raises(DefinitionError):
        scrape(site.url + "/never", "function (")
    assert "/never" not in site.paths
