"""What a crawl file asks for, and what it makes of a response of another kind."""

import pytest

from scrapekit_suite import ExtractionError, Page, Visit, load


@pytest.mark.parametrize(
    ("rules", "first"),
    [
        ("each: {json: rows}\nnext: next", "application/json"),
        ("each: '@'\nfields: {a: {json: html, css: b}}", "application/json"),
        ("fields: {a: 'tags[*].name', b: title, c: {value: 1}}", "application/json"),
        ("each: results\nnext: meta.next", "application/json;q=0.9"),
        ("each: data.items\ndetail: {url: /x, fields: {a: body}}", "application/json;q=0.9"),
        ("each: li\nfields: {a: {json: a}}", None),
        ("each: div.card", None),
        ("fields: {a: {css: script, json: a}}", None),
        ("fields: {a: {try: [{json: a}, .a]}}", None),
        ("each: {json: rows}\ndetail: {link: url, fields: {a: h1.name}}", None),
        ("follow: 'a[href]'\npages: [{each: {json: rows}}]", None),
    ],
)
def test_json_is_asked_for_if_no_rule_reads_html(write, rules, first):
    accept = load(write("site.yaml", rules)).accept
    assert (accept and accept.split(",")[0]) == first


def test_the_accept_header_is_sent_unless_the_user_has_one(serve, crawl):
    def api(request):
        body = f'[{{"name": "{request.headers["Accept"]}"}}]'
        return 200, {"Content-Type": "application/json"}, body.encode()

    url = serve({"/": api}).url
    assert crawl(url, "each: '@'").values() == ["application/json, */*;q=0.8"]
    assert crawl(url, "each: '@'", DEFAULT_REQUEST_HEADERS={"Accept": "a/b"}).values() == ["a/b"]


def test_html_where_json_was_expected_is_named(extract, write):
    page = '<h1>Are you human?</h1><script>track({"name": "check"})</script>'
    with pytest.raises(ExtractionError, match="HTML where JSON was expected"):
        extract("fields: {name: {json: name}}", page)
    skipped, _ = load(write("site.yaml", "each: results")).read(Page(page))
    assert "in HTML, where JSON or XML was expected" in skipped.reason
    assert extract("fields: {name: {json: name}}", '<pre>{"name": "A"}</pre>') == [{"name": "A"}]


def items_of(definition, pages):
    """Crawl pages that are held in memory."""
    items, pending = [], [Visit(f"http://a.test{next(iter(pages))}")]
    for visit in pending:
        text = pages.get(visit.url.removeprefix("http://a.test"), pages.get("*"))
        for found in definition.read(Page(text.format(url=visit.url), visit.url, visit=visit)):
            if isinstance(found, Visit):
                pending.append(found)
            elif isinstance(found, dict):
                items.append(found)
    return items


@pytest.mark.parametrize(
    ("detail", "comments"),
    [
        ({"/1": "none"}, [None]),
        ({"/1": "<a href=/2></a>", "/2": "none"}, [None]),
        ({"/1": "<a href=/2></a>", "/2": "<p>hi"}, ["hi"]),
        ({"/1": "<p>hi</p><a href=/2></a>", "/2": "none"}, ["hi"]),
    ],
)
def test_a_parent_is_kept_if_no_page_of_its_detail_has_rows(write, detail, comments):
    rules = "each: li\nfields: {post: a}\ndetail: {link: a, each: p, fields: {text: .}, next: a}"
    items = items_of(load(write("site.yaml", rules)), {"/": "<li><a href=/1>one</a>", **detail})
    assert items == [{"post": "one", "text": comment} for comment in comments]


def test_a_counter_passes_empty_rows_but_not_for_ever(write):
    definition = load(write("site.yaml", "each: li\nfields: {n: b}\nnext: {param: p}"))
    pages = {"/?p=1": "<li><b>1</b>", "/?p=4": "<li><b>4</b>", "*": "<li>Nothing at {url}"}
    assert items_of(definition, pages) == [{"n": "1"}, {"n": "4"}]
