from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapekit_suite.core.html import parse_html
from scrapekit_suite.drafting.selectors import row_selectors, selectors_for
from scrapekit_suite.drafting.spots import select
from tests.support import POSTGRES_MANUAL


def marked(html):
    """The page, and its elements that have the attribute `x`."""
    page = parse_html(f"<!DOCTYPE html>{html}")
    return page, page.select("[x]")


@pytest.mark.parametrize(
    ("html", "best"),
    [
        ('<p class="css-1x9k2 mt-4 price" x>', ".price"),
        ('<p class="price" itemprop="price" x>', "[itemprop=price]"),
        ('<p id="total" class="a1b2c3" x>', "#total"),
        ('<p>a<p id="post-1234" class="lead" x>', ".lead"),
        ("<h1 x>a</h1><p>", "h1"),
        ('<del class="price"></del><b class="price" x></b>', "b.price"),
        ('<p class="was"><b></b></p><p class="now"><b x></b>', ".now b"),
        ('<p>a<p class="sc-AxjAm" x>', ".sc-AxjAm"),
        ("<table><tr><td>a<td x>b", "td:nth-of-type(2)"),
        ('<p>a<p class="md:w-1/2" x>', r".md\:w-1\/2"),
        ('<meta property="og:url"><meta property="og:title" x>', '[property="og:title"]'),
    ],
)
def test_the_best_selector(html, best):
    page, (element,) = marked(html)
    assert next(selectors_for(element, page)) == best


def test_a_selector_in_a_row_needs_nothing_outside_it_and_avoids_ids():
    _, (element,) = marked('<a></a><ul class="list"><li><a></a><li><a id="second" x></a></ul>')
    found = list(selectors_for(element, element.parent))
    assert found[0] == "a"
    assert not any("list" in selector for selector in found)


@pytest.mark.parametrize(
    ("html", "best"),
    [
        ('<p class="card odd" x><p class="card even" x><p>', ".card"),
        ('<ul><li></ul><ul class="books"><li x><li x></ul>', ".books li"),
        ("<table><tr><th>a<tr x><td>b<tr x><td>c</table>", "table tr:has(td)"),
        ('<ul><li x><li class="ad"><li x></ul>', "ul li:not(.ad)"),
        ("<ul><li><li></ul><ul><li x><li x></ul>", "ul:nth-of-type(2) > li"),
    ],
)
def test_the_best_row_selector(html, best):
    page, rows = marked(html)
    found = list(row_selectors(rows))
    assert found[0] == best
    assert all(select(selector, page) == rows for selector in found)


@settings(max_examples=60)
@given(st.text(st.characters(codec="utf-8", min_codepoint=33), min_size=1, max_size=6))
def test_any_class_is_escaped(name):
    page, (element,) = marked(f'<p></p><p class="{escape(name)}" x>')
    found = list(selectors_for(element, page))
    assert found
    assert all(select(selector, page)[0] == element for selector in found)
    # cssselect misreads some escaped backslashes, and then a position stands in.
    if name.isascii() and "\\" not in name:
        assert found[0].startswith(".")


def test_every_element_has_a_selector():
    manual = parse_html((POSTGRES_MANUAL / "datatype-boolean.html").read_text())
    odd, _ = marked("<o:p><svg><clipPath/><clipPath/></svg></o:p><div><div><div></div></div></div>")
    for page in (manual, odd):
        for element in page.select("*")[:: 3 if page is manual else 1]:
            for within in (page, element.parent, element):
                assert select(next(selectors_for(element, within)), within)[0] == element
