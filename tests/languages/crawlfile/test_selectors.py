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
        (".X", None),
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


@given(TREES, CHAINS, st.sampled_from(["", "::attr(id)"]), st.sampled_from(DOCTYPES))
def test_the_fast_matcher_agrees_with_parsel(body, chain, ending, doctype):
    page = f"{doctype}<html><body>{body}</body></html>"
    found = markup.css(chain + ending)(Page(page).tree)
    assert [getattr(match, "html", match) for match in found] == parsel.Selector(page).css(
        chain + ending
    ).getall()
