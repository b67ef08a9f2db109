"""CSS finds the elements that Chromium finds."""

import pytest
from playwright.sync_api import sync_playwright

from scrapekit_suite.browser.launch import launch_options
from scrapekit_suite.core.html import parse_html
from scrapekit_suite.languages.crawlfile import markup
from scrapekit_suite.languages.crawlfile.templates import select_shown

PAGE = """<nav lang=en-GB><a href=/ rel=NEXT>n</a><a name=x></a></nav>
<ul id=List><template><li class=item>t</li></template><li class="item ad">a<li class=Item> <li>
<b class=item></b><li class=item onclick=f()><!-- c --></ul><p class=item>a<p class=item>b</p>
<svg viewBox="0 0 1 1"><linearGradient id=g /><a href=#g></a></svg>
<form><input type=text required><input type=checkbox checked><fieldset disabled><input></fieldset>
<select><option disabled>a<option>b<option>c</select><select><option>d<option selected>e</select>
<select disabled><option>f</select><button></button>
</form><table><tr><th>h<td>1<td>2</table><div class="md:wide w-1/2" data-a='x] y'></div>"""
SELECTORS = r"""
li:not(.ad, .Item) | .item:nth-of-type(2) | .item:last-of-type | :is(nav a) | :where(p, li).item
svg[viewBox] | [viewBox^="0 0"] | linearGradient | [onClick] | input[type=TEXT] | a[rel=next]
li:empty | li:not(:empty) | :checked | :disabled | :required | a:any-link | :lang(en) | :root > *
:enabled | :optional
ul:has(> li b) | li:has(+ li:empty) | li:nth-child(2 of .item) | li:not(ul > :first-child)
.Item | #list | .item:empty:nth-of-type(n) | LI:Not(:Empty) | th ~ td | table > tr | td:only-child
.md\:wide.w-1\/2 | [data-a='x] y'] | [class~=ITEM i] | p /* c */ + p | li:not(:is(.ad, :has(b)))
""".strip()
FIND = """(selectors) => {
    const all = [...document.querySelectorAll("*")];
    return selectors.map((css) => [...document.querySelectorAll(css)].map((e) => all.indexOf(e)));
}"""


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        kind = playwright.chromium
        yield kind.launch(**launch_options(kind, None, True, {})).new_page()


@pytest.mark.parametrize("doctype", ["", "<!DOCTYPE html>"])
def test_css_finds_what_chromium_finds(tab, doctype):
    selectors = SELECTORS.replace("\n", " | ").split(" | ")
    tab.goto("about:blank")
    tab.set_content(doctype + PAGE)
    tree = parse_html(doctype + PAGE)
    elements = select_shown(tree, "*")
    ours = {css: list(map(elements.index, markup.css(css)(tree))) for css in selectors}
    assert ours == dict(zip(selectors, tab.evaluate(FIND, selectors), strict=True))
