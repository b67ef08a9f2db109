import base64
import gzip

from tests.support import ROOT, read_lines

WRONGLY_DECLARED = "<h1>Привет</h1>".encode("cp1251")


def test_pages_in_many_charsets(serve, write, scrapekit):
    # "hard" marks pages that one library call cannot decode.
    cases = [
        case for case in read_lines(ROOT / "tests/cases/encoding.jsonl") if not case.get("hard")
    ]
    pages = {
        f"/{number}": (
            200,
            {"Content-Type": case["content_type"]} if case["content_type"] else {},
            base64.b64decode(case["body_base64"]),
        )
        for number, case in enumerate(cases)
    }
    write("whole.sk", "@main\nPopIntoVar text\n")
    urls = f"{serve(pages).url}/{{0..{len(cases) - 1}}}"
    # One at a time, so that the items come in the order of the cases.
    done = scrapekit("run", "whole.sk", urls, "-s", "CONCURRENT_REQUESTS=1")
    for case, item in zip(cases, done.items, strict=True):
        wanted = case["text_contains"]
        for text in [wanted] if isinstance(wanted, str) else wanted:
            assert text in item["text"], case["name"]


def test_a_named_charset_beats_the_declared_one(serve, crawl):
    headers = {"Content-Type": "text/html; charset=utf-8", "Content-Encoding": "gzip"}
    site = serve({"/": (200, headers, gzip.compress(WRONGLY_DECLARED))})
    assert crawl(site.url, "encoding: Windows-1251\nfields: {name: h1}").values() == ["Привет"]
    rules = "encoding: koi8-r\nfields: {name: h1}"
    assert crawl(site.url, rules, SCRAPEKIT_ENCODING="cp1251").values() == ["Привет"]


def test_a_saved_page_gets_the_definitions_charset_too(write, scrapekit):
    write("site.yaml", "encoding: cp1251\nfields: {name: h1}")
    write("page.html", b'<meta charset="utf-8">' + WRONGLY_DECLARED)
    assert scrapekit("extract", "site.yaml", "page.html").values() == ["Привет"]
