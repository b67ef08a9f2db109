import json

import parsel
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite import Page
from scrapekit_suite.languages.crawlfile import markup
from scrapekit_suite.languages.crawlfile.text import squeeze
from tests.support import POSTGRES_MANUAL

DOCTYPES = ["", "<!DOCTYPE html>"]


@pytest.fixture
def value(extract):
    def run(field, page):
        (item,) = extract(f"fields: {{it: {json.dumps(field)}, other: html}}", f"{page}.")
        return item["it"]

    return run


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<div>H<sub>2</sub>O</div>", "H2O"),
        ("<div>a<br>b</div>", "a b"),
        ("<div>a<p>b</p>c<ul><li>d<li>e</ul></div>", "a b c d e"),
        ("<div><table><tr><td>a<td>b<tr><th>c</table></div>", "a b c"),
        ("<div>a<!-- b --><script>c</script><style>d</style><template>e</template>f</div>", "af"),
        ("<div>\n a&nbsp;\u202f\t b &amp; c </div>", "a b & c"),
        ("<div> &nbsp; </div>", None),
        ("<div>" + "<span><br>" * 500 + "deep</div>", "deep"),
    ],
    ids=lambda text: str(text)[:30],
)
def test_the_text_of_an_element(value, page, text):
    assert value("div", page) == text


@pytest.mark.parametrize("doctype", DOCTYPES)
@pytest.mark.parametrize(
    ("field", "wanted"),
    [
        ("p", "one two three"),
        ("p::text", "two"),
        ("p ::text", "one"),
        ("p::attr(title)", "a b"),
        ("P.x > B", "one"),
        ("p:contains('two') b", "one"),
        ("//p/text()", "two"),
        ("//p/@title", "a b"),
        ("(//b)[last()]", "three"),
        ("./body/p/b", "one"),
        ("//p[has-class('x')]/b", "one"),
        ("script", "var a"),
        ("b + b", "three"),
        ({"value": 1.10, "type": "text"}, "1.1"),
        ("template", "hidden"),
        ("table > tbody > tr > td", "cell"),
        ({"xpath": "count(//b)"}, 2),
        ({"xpath": "count(//b)", "type": "text"}, "2"),
        ({"xpath": "number(//b)"}, None),
        ({"xpath": "string(//i)", "type": "exists"}, False),
        ({"each": "p::text"}, ["two"]),
        ({"each": "b, td"}, ["one", "three", "cell"]),
        ({"each": "td, p::attr(title)"}, ["a b", "cell"]),
        ({"each": "i"}, []),
        ({"css": "p", "type": "raw"}, " one two\n three "),
        ({"css": "b", "type": "html"}, "<b>one</b>"),
        ({"css": "b", "type": "exists"}, True),
        ({"css": "i", "type": "exists"}, False),
    ],
    ids=str,
)
def test_selectors(value, doctype, field, wanted):
    page = """<p class="x" title=" a\n b"> <b>one</b> two\n <b>three</b> </p>
        <script>var a</script><template>hidden</template><table><tr><td>cell</table>"""
    assert value(field, doctype + page) == wanted


@pytest.mark.parametrize("doctype", DOCTYPES)
def test_css_sees_the_row_and_its_descendants_only(extract, doctype):
    rules = """
        each: a.card
        fields:
          own: a::attr(id)
          inner: a b
          outer: main b
          sibling: ./following-sibling::i
          parent: ../@id
          whole: .
          heading: {css: h1, from: page}
          all: {each: //b, from: page}
    """
    page = f"{doctype}<h1>H</h1><main id=m><a class=card id=7><b>B</b></a><i>I</i></main>"
    assert extract(rules, page) == [
        {
            "own": "7",
            "inner": "B",
            "outer": None,
            "sibling": "I",
            "parent": "m",
            "whole": "B",
            "heading": "H",
            "all": ["B"],
        }
    ]


@given(st.data())
def test_both_ways_to_run_css_agree_in_a_row(data):
    tree = Page(data.draw(st.sampled_from(DOCTYPES)) + f"<p></p>{data.draw(TREES)}").tree
    row, chain = data.draw(st.sampled_from(tree.select("body, body *"))), data.draw(CHAINS)
    assert markup.css(chain)(row) == markup.css(chain + ":contains('')")(row)


def test_a_sibling_of_the_row(extract):
    assert extract("each: dt\nfields: {a: dt + dd}", "<dt>a<dd>1<dt>b<dd>2") == [
        {"a": "1"},
        {"a": "2"},
    ]


@pytest.mark.parametrize(
    ("field", "wanted"),
    [
        *((field, "shown") for field in ["li", "ul li", "li::text", "ul ::text", "//li"]),
        *(
            (field, "shown")
            for field in ["li::attr(id)", "//li/@id", "(//li)[1]", "li:contains(o)"]
        ),
        *((field, "copy") for field in ["template li", "#row li", "//template//li"]),
        ({"css": "template", "fields": {"a": "li"}}, {"a": "copy"}),
        ({"xpath": "count(//li)"}, 1),
        ({"css": "ul", "type": "url"}, "http://shop.test/shown"),
        ("b", "shadow"),
    ],
    ids=str,
)
def test_a_templates_content_is_matched_only_if_asked_for(value, field, wanted):
    page = """<ul><template id=row><li id=copy>copy<a href=/copy></a></template>
        <li id=shown>shown<a href=/shown></a></ul>
        <template shadowrootmode=open><b>shadow</template>"""
    assert value(field, page) == wanted


@pytest.mark.parametrize(
    ("page", "wanted"),
    [
        ("<img src=/blank.gif data-src=/it>", "/it"),
        ("<img src='data:image/gif;base64,R0' srcset='/a 300w,/it 900w, /b 600w'>", "/it"),
        ("<img src=/it srcset='/large 2x' data-lazy=true>", "/it"),
        ("<img data-srcset='/w_1,h_1/a, /w_2,h_2/it 1.5x'>", "/w_2,h_2/it"),
        ("<picture><source srcset=/a.webp><img data-original=/it></picture>", "/it"),
        ("<svg><use href=#icon /></svg><img src=/i.png><a href=#></a><a href=/it></a>", "/it"),
    ],
)
def test_the_link_of_an_element(value, page, wanted):
    assert value({"css": "div", "type": "url"}, f"<div>{page}</div>") == f"http://shop.test{wanted}"


def test_only_a_source_set_has_sizes(value):
    page = "<img srcset='/it 2x'><a href='/bulb 60w'></a>"
    assert value({"xpath": "//@srcset", "type": "url"}, page) == "http://shop.test/it"
    assert value({"css": "a::attr(href)", "type": "url"}, page) == "http://shop.test/bulb%2060w"


@given(st.text("ab.#:[]()=!'\\\\ >+~,*|", max_size=14), st.sampled_from(["", "::text", ":empty"]))
def test_any_text_is_css_or_a_clear_error(text, ending):
    try:
        query = markup.css(text + ending)
    except ValueError as error:
        assert str(error).startswith("bad CSS selector")
    else:
        assert isinstance(query(Page("<a b=a>x</a>").tree.select_one("a")), list)


def test_sloppy_markup_loses_no_rows(extract):
    page = "<div class=r><b>x</b>" * 3000 + "</html><div class=r><b>late</b>"
    items = extract("each: .r > b\nfields: {name: .}", page)
    assert (len(items), items[-1]) == (3001, {"name": "late"})


def test_real_pages_read_as_in_parsel():
    selectors = [
        "title",
        "h1, h2, h3",
        "a::attr(href)",
        "div.sect1 > div.titlepage h2",
        "dl.toc > dt a::text",
        "table.table tbody tr > td:first-child",
        "pre:not(.screen)",
        "#docContent code.literal",
    ]
    compared = 0
    for path in sorted(POSTGRES_MANUAL.glob("*.html"))[::12]:
        text = path.read_text("utf-8")
        theirs, tree = parsel.Selector(text, type="html"), Page(text).tree
        for selector in selectors:
            ours = [squeeze(getattr(match, "text", match)) for match in markup.css(selector)(tree)]
            wanted = [
                squeeze(match.root if isinstance(match.root, str) else match.root.text_content())
                for match in theirs.css(selector)
            ]
            assert list(filter(None, ours)) == list(filter(None, wanted)), (path.name, selector)
            compared += len(wanted)
    assert compared > 2000


TAGS = st.sampled_from(["div", "span", "section"])
NAMES = st.sampled_from(["a", "b", "A"])
TREES = st.recursive(
    st.just("x"),
    lambda inner: st.builds(
        lambda tag, name, key, kids: f"<{tag} class='{name} c' id={key}>{''.join(kids)}</{tag}>",
        TAGS,
        NAMES,
        NAMES,
        st.lists(inner, max_size=3),
    ),
    max_leaves=12,
)
COMPOUNDS = st.builds(str.__add__, TAGS | st.just(""), st.sampled_from([".a", ".A", "#b", ".b.c"]))
CHAINS = st.builds(
    str.join, st.sampled_from([" ", ">", ", "]), st.lists(COMPOUNDS, min_size=1, max_size=3)
)


@given(TREES, CHAINS, st.sampled_from(["", "::attr(id)", "::text", " ::text", ":contains(x)"]))
def test_parsels_additions_mean_what_they_do_there(body, chain, ending):
    page = f"<!DOCTYPE html><html><body>{body}</body></html>"
    found = markup.css(chain + ending)(Page(page).tree)
    assert [getattr(match, "html", match) for match in found] == parsel.Selector(page).css(
        chain + ending
    ).getall()
