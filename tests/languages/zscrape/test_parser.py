"""Saved pages: what a parser sees, and what becomes of its result."""

import pytest

from scrapekit_suite import ExtractionError, load
from tests.support import command

URL = "http://shop.test/a/b?q=1"


@pytest.fixture
def parser(write):
    return lambda text, **options: load(write("parser.js", text), options)


def test_results_become_items(parser):
    echo = parser("async ($) => eval($('script').text())")
    results = {
        "({a: NaN, b: undefined, c: new Date(0)})": [{"a": None, "c": "1970-01-01T00:00:00.000Z"}],
        "[{_id: 1}, {_id: 1}, null, undefined, 0, [1]]": [{"_id": 1}] * 2
        + [{"value": 0}, {"value": [1]}],
        "$('script').map(() => 'x')": [{"value": "x"}],
        "({all: $('script').map(() => 'x')})": [{"all": ["x"]}],
        "new Promise((done) => setTimeout(done, 1, ''))": [{"value": ""}],
        "$.Deferred().resolve(false)": [{"value": False}],
        "undefined": [],
    }
    for code, items in results.items():
        assert echo.extract(f"<script>{code}</script>") == items
    faults = {
        "typo": "ReferenceError: typo is not defined",
        "Promise.reject(new RangeError('no'))": "RangeError: no",
        "a = {}; a.a = a": "circular",
    }
    for code, said in faults.items():
        with pytest.raises(ExtractionError, match=said):
            echo.extract(f"<script>{code}</script>")


def test_the_real_window_is_put_back_after_each_page(parser):
    spoil = parser("""function () {
        const real = (function () { return this })(), seen = {name: real.name, a: real.atob("YQ==")}
        real.name = "left"; real.atob = () => "left"
        return seen
    }""")
    assert spoil.extract("<p>") == spoil.extract("<p>") == [{"name": "", "a": "a"}]


def test_the_document_and_its_window(parser):
    page = """<base href=/x/><p>a<!-- gone -->b</p><template><i>c<!-- too -->d</i></template>
        <a href="y?z#h">link</a><form><input name=action></form><img src=i.png onerror="ran=1">"""
    facts = {
        "$('p')[0].childNodes.length + $('template')[0].content.firstChild.childNodes.length": 2,
        "$('a')[0] + ''": "http://shop.test/x/y?z#h",
        "$('a')[0].search + $('a')[0].host": "?zshop.test",
        "$('img')[0].src + ' ' + document.baseURI": "http://shop.test/x/i.png http://shop.test/x/",
        "[`${location}`, document.location.href, document.URL, zscrape.href]": [URL] * 4,
        "$('html')[0].parentNode === document && $('p')[0].ownerDocument === document": True,
        "document.contains($('p')[0]) && $.contains(document, $('p')[0])": True,
        "document.evaluate('count(//p)', document).numberValue": 1,
        "document.createTreeWalker(document).nextNode().nodeName": "HTML",
        "new XMLSerializer().serializeToString(document).length > 0": True,
        "$('p').size() + $('p').next().andSelf().length + $('<b>').add('a:contains(l)').length": 5,
        "$('p').parents().length + $('p').closest('html').length": 3,
        "window.$ === jQuery && self === window && this === window": True,
        "atob(window.btoa('a')) + parseInt('2') + new Proxy({a: 1}, {}).a + typeof ran": "a21undefined",  # noqa: E501
        "document.constructor === HTMLDocument && window.hasOwnProperty('zscrape')": True,
        "(function () { return this !== undefined })()": True,
    }
    text = f"function ($, window) {{ return [[{', '.join(facts)}]] }}"
    (item,) = parser(text).extract(page, URL)
    assert dict(zip(facts, item["value"], strict=True)) == facts
    strict = parser("'use strict';\nfunction () { return (function () { return !this })() }")
    assert strict.extract("") == [{"value": True}]


def test_one_page_leaves_nothing_for_the_next(parser):
    untidy = parser(
        """async function me($, window) {
          await new Promise((done) => setTimeout(done, 5));
          const left = [typeof a, window.b, $.c, $.fn.d, me.e, name, typeof JSON, typeof f];
          a = window.b = $.c = $.fn.d = me.e = name = JSON = Array.prototype.mine = 1;
          setInterval(() => (f = 1), 1);
          return [[...left, b + window.a]];
        }"""
    )
    clean = [{"value": ["undefined", None, None, None, None, "", "object", "undefined", 2]}]
    assert [untidy.extract("<p>") for _ in range(3)] == [clean] * 3
    assert parser("() => typeof [].mine").extract("<p>") == [{"value": "undefined"}]


def test_a_parser_that_never_ends_costs_only_its_page(parser):
    echo = parser("($) => eval($('p').text())", timeout=2000)
    for code in ("for (;;);", "new Promise(() => {})", "void (async () => { for (;;) await 0 })()"):
        with pytest.raises(ExtractionError, match="within 2 s"):
            echo.extract(f"<p>{code}")
        assert echo.extract("<p>1") == [{"value": 1}]


def test_open_graph_falls_back(parser):
    graph = parser("/* built in */ zscrape.scraper.openGraph;")
    assert graph.extract("<p>") == [{"title": None, "desc": None, "image": None}]
    page = """<title> T </title><meta property=og:title content=""><meta property=og:video content=no>
        <meta http-equiv=description content=" a <b>b</b> ">
        <link rel=video_src href="/v?a=1&b=x+y&a=2&c">"""  # noqa: E501
    wanted = {"title": "T", "desc": "a b", "image": None, "video": "/v?a=1&a=2&b=x%20y&c="}
    assert graph.extract(page) == [wanted]


def test_saved_pages_need_no_network_and_no_scrapy(serve, write, scrapekit, tmp_path):
    site = serve({})
    write("a.js", "($) => fetch(location).then(() => 'fetched', () => $('img')[0].src)")
    write("a.html", "<img src=a.png><iframe src=b></iframe><script src=c></script>")
    done = scrapekit("extract", "a.js", "a.html", "--url", site.url)
    assert (done.status, done.items, site.asked) == (0, [{"value": site.url + "/a.png"}], [])
    code = "import scrapekit_suite as s, sys; s.load('a.js').extract('<img>'); print(*sys.modules)"
    done = command("python", "-c", code, cwd=tmp_path)
    assert (done.status, done.log, "scrapy" in done.out.split()) == (0, "", False)
