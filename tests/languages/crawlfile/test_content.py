"""Markdown, articles and microdata."""

import json

import pytest

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.languages.crawlfile import article

SENTENCES = "The tide comes in twice a day, and goes out as often. " * 6
ARTICLE = f"""<html><body><nav><a href=/>Home</a> <a href=/a>About</a></nav>
<article><h1>Tides</h1><p>{SENTENCES}
See <a href="moon">the moon</a> and <code>tide()</code> too.</p>
<pre><code>if high:
    wait()</code></pre><p>{SENTENCES}</p></article>
<footer>All rights reserved</footer></body></html>"""


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<div><h2>A</h2><ul><li><b>b</b></ul></div>", "## A\n\n- **b**"),
        ("<base href=/b/><div><a href=c>x</a></div>", "[x](http://shop.test/b/c)"),
        ("<div><a href=#top>x</a></div>", "[x](http://shop.test/a/page#top)"),
        ("<div><a href='mailto:a@b.test'>x</a></div>", "[x](mailto:a@b.test)"),
        ("<div><a href=' JavaScript:go()'>x</a><script>go()</script></div>", "x"),
        (
            "<div><img alt=i src='data:,' data-src=/i.png><img></div>",
            "![i](http://shop.test/i.png)",
        ),
        ("<div>&lt;b&gt; *x*</div>", r"\<b> \*x\*"),
        ("<a class=own href=/x>x</a>", "[x](http://shop.test/x)"),
        ("<div> </div>", None),
    ],
)
def test_markdown(extract, html, markdown):
    rules = "fields: {text: {css: 'div, .own', type: markdown}, any: {css: '*', type: exists}}"
    assert extract(rules, html)[0]["text"] == markdown


def test_markdown_leaves_the_page_as_it_is(extract):
    rules = "fields: {all: {type: markdown}, link: a::attr(href)}"
    items = extract(rules, "<title>T</title><a href=x>x</a>")
    assert items == [{"all": "[x](http://shop.test/a/x)", "link": "x"}]
    assert extract(rules, "<a href=x>x</a>", url=None)[0]["all"] == "[x](x)"


@pytest.mark.parametrize(
    "page",
    [
        json.dumps({"description": "<p>A <a href='/x'>b</a></p>"}),
        "<?xml version='1.0'?><rss>"
        "<description><![CDATA[<p>A <a href='/x'>b</a></p>]]></description></rss>",
    ],
)
def test_markdown_of_html_in_data(extract, page):
    rules = "fields: {text: {try: [description], type: markdown}}"
    assert extract(rules, page) == [{"text": "A [b](http://shop.test/x)"}]


def test_an_article_is_markup_for_the_other_steps(extract):
    rules = """
        fields:
          text: {from: article}
          markdown: {from: article, type: markdown}
          title: {from: article, css: h1}
          links: {from: article, each: a, type: url}
          word: {from: article, re: 'Home|tide'}
    """
    [item] = extract(rules, ARTICLE)
    assert item["text"].startswith("Tides The tide")
    assert "rights" not in item["text"]
    assert "[the moon](http://shop.test/a/moon) and `tide()` too." in item["markdown"]
    assert "```\nif high:\n    wait()\n```" in item["markdown"]
    assert (item["title"], item["word"]) == ("Tides", "tide")
    assert item["links"] == ["http://shop.test/a/moon"]


def test_a_page_with_no_article(extract):
    assert extract("fields: {text: {from: article}}", "<html><body></body></html>") == []


def test_an_article_needs_its_extra(problems, monkeypatch):
    monkeypatch.setattr(article, "find_spec", lambda _: None)
    [problem] = problems("fields: {text: {from: article}}")
    assert "`article` extra" in problem.hint


def test_microdata(extract):
    page = """
        <body itemscope itemtype="http://schema.org/WebPage">
        <div itemprop=mainEntity itemscope itemtype="http://schema.org/Product" itemref=far>
          <h1 itemprop="name title"> Big <br>Saw<script>x</script></h1>
          <img itemprop=image src=a.png><a itemprop=image href=/b.png>b</a>
          <span itemprop=price content="1.299">1,30 €</span><b itemprop=weight>2.500 g</b>
          <time itemprop=since datetime=2026-04-03>Friday</time>
          <p itemprop=similar itemscope itemtype="http://schema.org/Product">
            <i itemprop=name>Axe</i>
        </div><p id=far itemprop=color>red</p>
    """
    rules = """
        locale: de
        each: {microdata: Product}
        fields:
          names: {json: "[name, title, similar.name, color, since]"}
          images: {each: image}
          price: {json: price, type: number}
          weight: {json: weight, type: number}
    """
    assert extract(rules, page) == [
        {
            "names": ["Big Saw", "Big Saw", "Axe", "red", "2026-04-03"],
            "images": ["http://shop.test/a/a.png", "http://shop.test/b.png"],
            "price": 1.299,
            "weight": 2500,
        }
    ]


def test_microdata_that_refers_to_itself(extract):
    rules = "fields: {name: {microdata: A, json: b.name}}"
    start = "<p itemscope itemtype=A itemref=n0>"
    loop = "<div id=n0 itemprop=b itemscope itemref=n0><i itemprop=name>x</i></div>"
    assert extract(rules, start + loop) == [{"name": "x"}]
    chain = "".join(f"<div id=n{n} itemprop=b itemscope itemref=n{n + 1}></div>" for n in range(99))
    with pytest.raises(ExtractionError, match="50 levels"):
        extract(rules, start + chain)
