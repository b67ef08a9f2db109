"""Drafts from one page, judged by what they give on pages that they have not seen."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapekit_suite import ExtractionError, Page, Source, Visit, draft, load
from scrapekit_suite.drafting.sites import draft_site
from scrapekit_suite.drafting.writing import inline
from scrapekit_suite.languages.common.tree import plain
from scrapekit_suite.languages.common.yaml_file import read_yaml
from tests.drafting import shops

URL = "http://shop.test/"


def items(text, page):
    return load(Source("a.yaml", text)).extract(page, URL)


def links(text, page, url=URL, **headers):
    headers = {name.encode(): value.encode() for name, value in headers.items()}
    found = load(Source("a.yaml", text)).read(Page(page, url, headers, visit=Visit(url)))
    return [visit.url for visit in found if isinstance(visit, Visit)]


@pytest.mark.parametrize("style", shops.STYLES)
def test_a_shop(style):
    text = draft(shops.list_page(style, 1), URL)
    found = [item for number in (1, 2, 3) for item in items(text, shops.list_page(style, number))]
    assert [item.get("title") or item["name"] for item in found] == [
        good["title"] for good in shops.GOODS
    ]
    assert [(item["price"], item["old_price"], item["url"], item["image"]) for item in found] == [
        (good["price"], good["was"], f"{URL}goods/{good['id']}", f"{URL}pictures/{good['id']}.jpg")
        for good in shops.GOODS
    ]
    onward = [links(text, shops.list_page(style, number)) for number in (1, 2, 3)]
    assert onward == [[f"{URL}?page=2"], [f"{URL}?page=3"], []]
    assert "key: url" in text
    assert ":nth-" not in text
    assert "#" not in text


@pytest.mark.parametrize("style", shops.STYLES)
def test_examples_give_just_their_fields(style):
    examples = {"what": "kettle NO. 0", "cost": 7.5, "shelf": "All goods"}
    text = draft(shops.list_page(style, 1), URL, examples)
    assert items(text, shops.list_page(style, 2)) == [
        {"what": good["title"], "cost": good["price"], "shelf": "All goods"}
        for good in shops.on_page(2)
    ]


@pytest.mark.parametrize("examples", [None, {"title": "Kettle no. 0", "code": "K-700"}])
def test_a_single_page_is_read_by_its_labels(examples):
    style = "utility classes"
    text = draft(shops.detail_page(style, shops.GOODS[0]), URL, examples)
    (item,) = items(text, shops.detail_page(style, shops.GOODS[1]))
    assert (item["title"], item["code"]) == ("Toaster no. 1", "K-701")
    assert "price" not in item


@pytest.mark.parametrize(
    "template",
    [
        "<p>{extra}<b>ISBN:</b> {0}<br><b>Pages:</b> 12</p>",
        "<table>{extra}<tr><td>Pages<td>12<tr><td>ISBN<td>{0}</table>",
        "<ul><li>{extra}<li>Pages: 12<li>ISBN: {0}</ul>",
        "<div>{extra}<div><span>ISBN:&nbsp;</span></div><div><span>{0}</span></div></div>",
        '<meta itemprop="isbn" content="{0}">{extra}',
    ],
)
def test_a_value_after_its_label(template):
    text = draft(template.format("978-1", extra=""), URL, {"isbn": "978-1"}, many=False)
    extra = "<tr><td>New<td>yes" if "table" in template else "<b>New:</b> yes<br>"
    assert items(text, template.format("978-2", extra=extra)) == [{"isbn": "978-2"}]


def test_an_article_without_its_comments_and_their_form():
    def page(title, words):
        return (
            f"<title>{title}</title><h1>Blog</h1><article><h1>{title}</h1><time>2 May 2026</time>"
            f'<div class="story"><p>{words * 40}</p></div></article>'
            '<ol class="comments"><li>Ann <b>says:</b> <i>Fine</i></ol>'
            "<form><p><label>Name</label><input></p><p><label>Email</label><input></p></form>"
        )

    text = draft(page("On pots", "Pots hold. "), URL)
    assert items(text, page("On pans", "Fry!")) == [
        {"title": "On pans", "date": "2026-05-02", "text": "Fry!" * 40}
    ]


POSTING = (
    '<script type="application/ld+json">{{"@type":"BlogPosting","headline":"{0}"{2}}}</script>'
)


@pytest.mark.parametrize(
    ("markup", "times"),
    [
        ("<article><h1>{0}</h1><div class=entry-content><h2>Hi</h2><p>{1}</div></article>", 1),
        ("<main><h1>{0}</h1><div class='entry-content wide'><p>{1}</div></main>", 1),
        (
            "<article><h1>{0}</h1><div class=entry-content><p>{1}</div></article>"
            "<article><h2>Other</h2><div class=entry-content>A teaser</div></article>",
            1,
        ),
        (
            "<article><header><h1>{0}</h1><p>By Ann, who writes here, <time>2 May 2026</time>"
            "</header><div class=story><p>{1}</div></article>",
            1,
        ),
        ("<article><h1>{0}</h1><p>{1}<p>The end.</article>", 30),
        (POSTING.replace("{2}", "") + "<h1>{0}</h1><div class=story><p>{1}</div>", 30),
        (POSTING.replace("{2}", ',"articleBody":"{1}"') + "<h1>{0}</h1><div><p>{1}</div>", 30),
    ],
    ids=["short", "no article", "teaser", "dated", "beside the heading", "JSON-LD", "in JSON-LD"],
)
def test_an_article_has_its_text_once(markup, times):
    def page(title, words):
        comment = "<ol class=comments><li><p>A reader's words</ol>"
        return f"<html><body>{markup.format(title, words * times)}{comment}</body></html>"

    text = draft(page("On pots", "Pots hold soup. "), URL)
    (item,) = items(text, page("On pans", "Pans fry eggs. "))
    (body,) = (value for value in item.values() if "Pans fry eggs." in str(value))
    assert (body.count("Pans fry eggs."), "reader" in body) == (times, False)


@pytest.mark.parametrize(
    ("example", "last"), [("Updated in May 1", "Updated in May 3"), ("10", 30), ("Go", "Zig")]
)
def test_an_example_that_is_part_of_a_text(example, last):
    row = '<li><a href="/{0}">Tool {0}</a><p>{1}, {0}0 stars Updated in May {0}</p>'
    page = "".join(row.format(*pair) for pair in enumerate(("Go", "C", "Zig"), 1))
    assert items(draft(page, URL, {"part": example}), page)[-1] == {"part": last}


def test_json_ld():
    def page(name, price):
        product = {"@type": "Product", "name": name, "offers": [{"price": price}]}
        site = {"@type": "WebSite", "name": "Shop", "url": "/", "about": "Pots"}
        return f'<script type="application/ld+json">{json.dumps([site, product])}</script>'

    text = draft(page("Pot", "5.50"), URL)
    assert items(text, page("Pan", "7")) == [{"name": "Pan", "offers_price": 7}]


def test_a_table_is_read_by_its_headings():
    rows = "".join(f"<tr><td>Town {n}<td>{n}000<td>200{n}-01-02" for n in range(1, 5))
    text = draft(f"<table><tr><th>Town<th>Head count<th>Founded{rows}</table>", URL)
    moved = "<table><tr><th>Founded<th>Town<th>Head count<tr><td>1999-03-04<td>Ulm<td>7</table>"
    assert items(text, moved) == [{"town": "Ulm", "head_count": 7, "founded": "1999-03-04"}]


def test_a_heading_is_named_without_its_sort_arrow():
    def table(headings):
        rows = "".join(f"<tr><td>Pot {n}<td>{n}" for n in range(1, 5))
        return f"<table><tr><th>{'<th>'.join(headings)}{rows}</table>"

    text = draft(table(["Name&nbsp;▼", "Size"]), URL)
    assert "name: {column: Name}" in text
    assert items(text, table(["Name", "↑ Size"]))[0] == {"name": "Pot 1", "size": 1}


def test_examples_choose_the_columns_of_a_csv_file():
    page = "id\tTitle\tLeft\n1\tPot\t4\n2\tPan\t0\n"
    assert items(draft(page, URL, {"name": "Pan"}), page) == [{"name": "Pot"}, {"name": "Pan"}]


def test_the_types_and_the_key_hold_for_all_of_a_csv_file():
    page = "id,size\n" + "".join(f"{n},{n}\n" for n in range(300)) + "7,large\n"
    text = draft(page, URL)
    assert "key" not in text
    assert items(text, page)[-1] == {"id": "7", "size": "large"}


def test_prices_in_several_currencies_keep_them():
    page = "name,price\nPot,$5.50\nPan,6.50 EUR\n"
    assert [item["price"] for item in items(draft(page, URL), page)] == ["$5.50", "6.50 EUR"]


def test_tags_become_a_list_and_a_relative_time_a_date():
    def row(number):
        tags = "".join(f'<a class="tag" href="/t">t{tag}</a>' for tag in range(number % 3))
        time = f'<time datetime="2026-01-0{number}T10:00:00Z">{number} days ago</time>'
        return f'<li><h2><a href="/{number}">Post {number}</a></h2><p>{tags}</p>{time}</li>'

    page = f"<ul>{''.join(map(row, range(1, 7)))}</ul>"
    second = items(draft(page, URL), page)[1]
    assert second["tag"] == ["t0", "t1"]
    assert second["date"].startswith("2026-01-02T10:00:00")


@pytest.mark.parametrize(
    ("outer", "record"),
    [
        ("<dl>{}</dl>", '<dt><a href="/{0}">Post {0}</a><dd>All about topic {0}'),
        (
            "<table>{}</table>",
            '<tr class="post"><td><a href="/{0}">Post {0}</a><td>by Ann {0}'
            '<tr class="more"><td><i class="about">All about topic {0}</i><tr><td>',
        ),
    ],
)
def test_a_record_that_is_spread_over_siblings(outer, record):
    first, second = (outer.format("".join(map(record.format, own))) for own in ("abcde", "vw"))
    wanted = [{f"Post {letter}", f"All about topic {letter}"} for letter in "vw"]
    for examples in (None, {"title": "Post a", "about": "All about topic a"}):
        found = items(draft(first, URL, examples, many=True), second)
        assert [own & set(item.values()) for own, item in zip(wanted, found, strict=True)] == wanted


@pytest.mark.parametrize(
    ("more", "url", "headers", "onward"),
    [
        ({"next": "/api?page=2"}, "api", {}, "api?page=2"),
        ({}, "api?page=1", {}, "api?page=2"),
        ({}, "api?offset=0", {}, "api?offset=6"),
        ({}, "api", {"Link": '</api?page=2>; rel="next"'}, "api?page=2"),
        ({}, "api", {"Link": "</9>; rel=last, </api?p=2>; type=a; REL=next"}, "api?p=2"),
        ({"continue": {"from": "K", "continue": "-"}}, "api", {}, "api?from=K&continue=-"),
        ({"meta": {"next_cursor": "abc"}}, "api", {}, "api?cursor=abc"),
    ],
)
def test_a_json_api(more, url, headers, onward):
    page = json.dumps({"count": 14, "facets": [{"id": 1}], "hits": shops.on_page(1), **more})
    sent = {name.encode(): value.encode() for name, value in headers.items()}
    text = draft_site([Page(page, URL + url, sent, visit=Visit(URL + url))], {}, None, None).text
    assert items(text, page) == shops.on_page(1)
    assert links(text, page, URL + url, **headers) == [URL + onward]
    assert items(draft(page, URL, {"code": "K-701"}), page)[0] == {"code": "K-700"}


@pytest.mark.parametrize("template", ["ROWS", '{"query": {"pages": ROWS}}'])
def test_rows_that_are_keyed_by_their_ids(template):
    def page(number):
        return template.replace("ROWS", json.dumps({g["id"]: g for g in shops.on_page(number)}))

    assert items(draft(page(1), URL), page(2)) == shops.on_page(2)


def test_rows_in_a_script():
    data = json.dumps({"props": {"goods": shops.GOODS}})
    page = f'<div id="app"></div><script id="state" type="application/json">{data}</script>'
    assert items(draft(page, URL), page) == shops.GOODS


@pytest.mark.parametrize(
    ("feed", "entry"),
    [
        ("<rss><channel><title>News</title>{}</channel></rss>", "<item>{}<link>{}</link></item>"),
        (
            '<feed xmlns="http://www.w3.org/2005/Atom">{}</feed>',
            '<entry>{}<link href="{}"/></entry>',
        ),
    ],
)
def test_a_feed(feed, entry):
    page = feed.format("".join(entry.format(f"<title>{n}a</title>", f"{URL}{n}") for n in "12"))
    response = Page(page, URL, {b"Content-Type": b"application/xml"})
    found = load(Source("a.yaml", draft(page.encode(), URL))).read(response)
    assert [item for item in found if isinstance(item, dict)] == [
        {"title": f"{n}a", "link": f"{URL}{n}"} for n in "12"
    ]


def numbered(current, link):
    rows = "".join(link.format(f"{current}{number}") for number in range(5))
    pager = " ".join(
        f"<b>{number}</b>" if number == current else f'<a href="/?p={number}">{number}</a>'
        for number in (1, 2, 3)
    )
    return f'<ul>{rows}</ul><p class="pages">{pager}</p>'


def test_a_pager_with_only_numbers():
    keyed = '<li><a href="/{0}">Post {0}</a> <i>by Ann {0}</i>'
    text = draft(numbered(1, keyed), URL)
    assert links(text, numbered(2, keyed)) == [f"{URL}?p=1", f"{URL}?p=3"]
    # With no key, the first page must not be read again.
    bare = "<li><u>Post {0}</u> <i>by Ann {0}</i>"
    text = draft(numbered(1, bare), URL)
    assert [links(text, numbered(n, bare)) for n in (2, 3)] == [[f"{URL}?p=3"], []]


@pytest.mark.parametrize(
    "other",
    [
        '<a href="/next-day-delivery">Next day delivery on all orders</a>',
        '<div class="carousel"><a class="next" href="/slide/2">Next</a></div>',
        '<a class="next" href="/?month=5" title="Next month">&raquo;</a>',
        '<a rel="next" href="http://other.example/?page=2">Next</a>',
    ],
)
def test_what_only_looks_like_a_next_link(other):
    rows = "".join(f'<li><a href="/{n}">Post {n}</a> <i>by Ann {n}</i>' for n in range(5))
    assert "next:" not in draft(f"<ul>{rows}</ul>{other}", URL)


def test_a_doubt_and_a_missing_example_get_comments():
    text = draft("<div><p>1</p><p>22</p></div>", None, {"size": "22", "gone": "xyz"}, many=False)
    assert "# check: it goes by position" in text
    assert "# gone: its example was not found" in text


@pytest.mark.parametrize(
    ("page", "examples"), [("", None), ("<p>Hi", None), ("[]", None), ("<h1>Hi", {"a": "b"})]
)
def test_nothing_to_find(page, examples):
    with pytest.raises(ExtractionError):
        draft(page, URL, examples)


def test_an_address_is_never_a_pattern_or_a_placeholder():
    text = draft("<h1>Hi</h1>", URL + "?q=${env.HOME}&n={1..9}")
    (start,) = load(Source("a.yaml", text)).starts()
    assert start.url == URL + "?q=$%7Benv.HOME%7D&n=%7B1..9%7D"


@given(st.text(st.characters(codec="utf-8"), min_size=1, max_size=12))
def test_any_text_is_written_as_itself(text):
    written = f"a: {inline(text)}\nb: {inline({'c': text})}"
    assert plain(read_yaml(Source("a.yaml", written))) == {"a": text, "b": {"c": text}}


PARTS = st.sampled_from(
    [
        *"<ul> <li> </li> <p> <b> </b> <br> <table> <tr> <td> <th> <dt> <dd> <h1> <o:p>".split(),
        *("<div class=a>", "</div>", "<a href=/?page=2>", "</a>", "<img src=x>", "<template>"),
        *("Next", "1", "2", "$5.00", "Size:", 'it\'s "so":', "Ann", "&nbsp;", "${a}"),
    ]
)


@settings(max_examples=60)
@given(st.lists(PARTS, max_size=12), st.sampled_from([None, {"a": "Ann"}]), st.booleans())
def test_any_markup_gives_a_file_that_runs_or_a_clear_error(parts, examples, many):
    page = "".join("".join(parts).replace("Ann", name) for name in ("Ann", "Bob", "Cy"))
    try:
        text = draft(page, URL, examples, many)
    except ExtractionError as error:
        assert "found" in error.message
    else:
        assert items(text, page)


def drafted_fields(page, examples=None):
    return plain(read_yaml(Source("a.yaml", draft(page, URL, examples, many=True))))["fields"]


def test_what_may_be_missing_on_some_night_is_optional():
    def row(number):
        rare = '<u class="award">Prize</u>' * (number < 2)
        usual = f'<i class="maker">Ann {number}</i>' * (number > 0)
        prices = f'<s>${number}9.00</s> <b class="price">${number}5.00</b>'
        return f'<li><h2><a href="/{number}">Pot {number}</a></h2>{rare}{usual}{prices}</li>'

    fields = drafted_fields(f"<ul>{''.join(map(row, range(8)))}</ul>")
    optional = [name for name, keys in fields.items() if "optional" in keys]
    assert optional == ["award", "old_price"]
    assert {"maker", "price"} < set(fields)


def test_rows_in_sections_and_in_stripes_are_one_list():
    def section(name):
        rows = "".join(
            f'<tr class="result {("odd", "even")[n % 2]}"><td><a href="/{name}{n}">{name} {n}</a>'
            f"<td>made in 199{n}"
            for n in range(5)
        )
        return f'<div class="part"><h3>{name}s</h3><table>{rows}</table></div>'

    page = "".join(map(section, ("Film", "Play", "Book", "Song")))
    assert len(items(draft(page, URL, many=True), page)) == 20


def test_text_for_screen_readers_and_a_dialog_are_no_fields():
    row = (
        '<li><label class="visuallyhidden">Pick pot {0}</label><h2><a href="/{0}">Pot {0}</a></h2>'
    )
    row += '<div role="dialog"><p>Quick view of pot {0}</p></div>'
    assert list(drafted_fields("".join(map(row.format, range(5))))) == ["title", "url"]


def test_an_example_with_its_punctuation_is_the_whole_title():
    titles = ("| <b>Pots</b>", "Good <b>pots</b> here", "Pans", "<b>Pots</b> and lids")
    page = "".join(
        f'<li><a href="/{n}">{title}</a><p>No. {n}</p>' for n, title in enumerate(titles)
    )
    found = items(draft(page, URL, {"title": "| Pots"}, many=True), page)
    assert [item["title"] for item in found][1:] == ["Good pots here", "Pans", "Pots and lids"]


def test_a_link_is_no_label():
    page = "<h1>Inn</h1><div>{}</div><div><p><b><a href='/k'>{}</a></b></p></div>"
    text = draft(
        page.format("<a href='/m'>See the menu</a>", "Diner"), URL, {"kind": "Diner"}, False
    )
    assert items(text, page.format("", "Cafe")) == [{"kind": "Cafe"}]


def test_rows_that_are_arrays_are_named_by_their_columns():
    rows = [[number, f"Item {number}"] for number in range(1, 6)]
    page = json.dumps({"facets": [{"name": "id"}], "rows": rows, "columns": ["id", "name"]})
    assert items(draft(page, URL), page) == [{"id": id_, "name": name} for id_, name in rows]


def test_what_a_template_holds_is_no_list():
    rows = "".join(f"<div><a href=/{n}>Tool {n}</a><p>Good for {n}</div>" for n in range(5))
    page = f"<h1>Pots</h1><template>{rows}</template><div class=story><p>{'Pots hold. ' * 40}</div>"
    assert [item["title"] for item in items(draft(page, URL), page)] == ["Pots"]


def test_blocks_of_menus_are_not_the_list_of_a_short_page():
    menu = "<div><nav><h3>Menu {0}</h3><ul><li><a href=/{0}>Go to {0}</a></ul></nav></div>"
    page = f"<h1>Pots</h1><p>Short.</p><div>{''.join(map(menu.format, range(3)))}</div>"
    assert [item["title"] for item in items(draft(page, URL), page)] == ["Pots"]


def test_a_list_in_a_shadow_root():
    rows = "".join(f"<div class=r><a href=/{n}>Tool {n}</a><p>For {n}</div>" for n in range(5))
    page = f"<main><div><template shadowrootmode=open>{rows}</template></div></main>"
    assert len(items(draft(page, URL, many=True), page)) == 5
