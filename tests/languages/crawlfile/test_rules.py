import pytest

from scrapekit_suite import ExtractionError, Page, Visit, load
from scrapekit_suite.core.model import Skipped
from tests.languages.crawlfile.walking import walk
from tests.support import links


def test_an_item_holds_exactly_the_declared_fields_in_order(extract):
    (item,) = extract("fields: {z: h1, a: h2, m: {each: li}}", "<h1>x</h1>")
    assert list(item.items()) == [("z", "x"), ("a", None), ("m", [])]


def test_a_list_keeps_its_positions(extract):
    rules = "fields: {sizes: {each: li, css: b}, grid: {each: li, css: i::attr(n)}}"
    page = "<li><b>S</b><li><i n=0></i><li><b>L</b>"
    assert extract(rules, page) == [{"sizes": ["S", None, "L"], "grid": [None, "0", None]}]


def test_a_row_where_nothing_was_found_is_skipped(extract):
    rules = """
        each: li
        fields:
          name: b
          tags: {each: i}
          sale: {css: u, type: exists}
          shop: {value: ours}
    """
    page = "<li><b>a</b><li>none<li><i> </i><li><u></u>"
    assert [(item["name"], item["sale"]) for item in extract(rules, page)] == [
        ("a", False),
        (None, True),
    ]


def test_an_item_of_values_alone_is_kept(extract):
    rules = "fields: {url: {value: '${page.url}'}, n: {value: 0}, 'no': {value: false}}"
    assert extract(rules, "") == [{"url": "http://shop.test/a/page", "n": 0, "no": False}]
    assert extract("fields: {sold: {value: false}}", "") == [{"sold": False}]


def test_placeholders(extract):
    rules = """
        args: {shop: one, version: 1.10}
        each: li
        fields:
          name: b
          note: i
          label: {value: "${shop}/${version}:  ${name} $${kept}"}
          missing: {value: "${note}!"}
          day: {value: 2026-04-03}
    """
    (item,) = extract(rules, "<li><b>${shop}</b>", shop="two")
    assert item == {
        "name": "${shop}",
        "note": None,
        "label": "two/1.10:  ${shop} ${kept}",
        "missing": None,
        "day": "2026-04-03",
    }


def test_arguments_cannot_add_parts_to_a_start_url(write):
    rules = """
        args: {base: "http://a.test/x", path: a/b c, query: "a/b&c={1,2}", last: 2}
        start: ["${base}/${path}?q=${query}", "http://{en,de}.a.test/{2..${last}}"]
    """
    definition = load(write("site.yaml", rules))
    assert [visit.url for visit in definition.starts()] == [
        "http://a.test/x/a/b%20c?q=a%2Fb%26c%3D%7B1%2C2%7D",
        "http://en.a.test/2",
        "http://de.a.test/2",
    ]
    assert definition.start.hosts == {"a.test", "en.a.test", "de.a.test"}


def test_urls_are_resolved_against_the_base(extract):
    rules = """
        each: li
        fields: {url: {type: url}, written: "a::attr(href)"}
    """
    page = "<base href=../docs/><li><a href=' x#y '></a><li><p><img src=//cdn.test/i.png>"
    assert extract(rules, page) == [
        {"url": "http://shop.test/docs/x#y", "written": "x#y"},
        {"url": "http://cdn.test/i.png", "written": None},
    ]


def test_a_page_gets_the_first_rule_that_matches(extract):
    rules = """
        pages:
          - {match: /post/pinned, fields: {pinned: h1}}
          - {match: /post/, fields: {title: h1}}
    """
    assert extract(rules, "<h1>a</h1>", "http://a.test/post/pinned") == [{"pinned": "a"}]
    assert extract(rules, "<h1>a</h1>", "http://a.test/post/1") == [{"title": "a"}]
    assert extract(rules, "<h1>a</h1>", "http://a.test/") == []
    with pytest.raises(ExtractionError, match="needs the page's URL"):
        extract(rules, "<h1>a</h1>", None)


@pytest.fixture
def followed(write):
    def run(rules, text, url="http://a.test/dir/", **details):
        found = load(write("site.yaml", rules)).read(Page(text, url, **details))
        return [each.url if isinstance(each, Visit) else each for each in found[:-1]]

    return run


def test_each_link_is_resolved_alone(followed):
    page = links("x#1", "x#2", "mailto:a@b.test", "file:///a", "http://[", " ../y ", "javascript:1")
    assert followed("follow: a", page + "<a>no link</a>") == [
        Skipped("malformed link"),
        "http://a.test/dir/x",
        "http://a.test/y",
    ]


def test_deny_beats_allow(followed):
    rules = "follow: {css: a, allow: [/p/, /q/], deny: old}"
    page = links("/p/1", "/p/old", "/q/1", "/r/1")
    assert followed(rules, page) == ["http://a.test/p/1", "http://a.test/q/1"]


def test_the_top_level_follow_adds_to_every_rule(followed):
    rules = "follow: nav\npages: [{match: /dir/, follow: 'p::attr(data-to)'}]"
    page = f"<nav>{links('/1', '/2')}</nav><p data-to=/3>"
    assert followed(rules, page) == ["http://a.test/1", "http://a.test/3"]
    assert followed(rules, page, "http://a.test/") == ["http://a.test/1"]


def test_a_query_goes_back_in_the_pages_charset(followed):
    found = followed("follow: a", links("é?q=é"), encoding="cp1252")
    assert found == ["http://a.test/dir/%C3%A9?q=%E9"]


def test_links_in_xhtml_feeds_and_json(followed):
    def on(kind, rules, page):
        return followed(rules, page, headers={b"content-type": kind.encode()})

    xhtml = '<?xml version="1.0"?><script src="a.js"/>' + links("/x")
    assert on("application/xhtml+xml", "follow: a", xhtml) == ["http://a.test/x"]
    assert on("text/xml", "follow: link", "<rss><link> /x </link></rss>") == ["http://a.test/x"]
    assert on("text/plain", "follow: urls", '{"urls": ["/x", null, 1]}') == ["http://a.test/x"]


def test_a_run_that_read_no_page_names_the_cause_and_no_selector(serve, crawl):
    done = crawl(serve({"/": (401, {}, b"")}).url)
    assert done.status == 1
    assert "HTTP 401" in done.log
    assert "never matched" not in done.log


@pytest.mark.parametrize(("start", "names"), [("/", ["1", "2"]), ("/books/1", ["1"])])
def test_a_match_fences_the_crawl_in_only_if_the_start_fits_it(write, start, names):
    pages = {
        "/": "<a href=/books/1></a><a href=/more></a>",
        "/more": "<a href=/books/2></a>",
        "/books/1": "<h1>1</h1><a href=/more></a>",
        "/books/2": "<h1>2</h1>",
    }
    rules = f"start: http://a.test{start}\nmatch: /books/\nfollow: a\nfields: {{name: h1}}"
    done = walk(load(write("site.yaml", rules)), lambda visit: pages[visit.url[13:]])
    assert [item["name"] for item in done.items] == names


@pytest.mark.parametrize("start", ["/docs", "/{about,docs/}"], ids=["redirect", "second start"])
def test_any_start_that_ends_on_a_matching_page_fences_the_crawl_in(serve, crawl, start):
    site = serve(
        {
            "/docs": (301, {"Location": "/docs/"}, b""),
            "/docs/": "<h1>docs</h1><a href=/docs/1></a>",
            "/docs/1": "<h1>1</h1><a href=/blog></a>",
            "/about": "<a href=/docs/old></a>",
            "/blog": "<a href=/docs/old></a>",
            "/docs/old": "<h1>old</h1>",
        }
    )
    done = crawl(site.url + start, "match: /docs/\nfollow: a\nfields: {name: h1}")
    assert (done.status, done.values()) == (0, ["1", "docs"])
