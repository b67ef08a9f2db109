"""RSS and Atom, as pages and as sitemaps."""

import pytest

from scrapekit_suite.core.sitemaps import sitemap_entries

RSS = """<rss xmlns:atom="http://www.w3.org/2005/Atom" xmlns:media="urn:media"><channel>
<link>/</link><atom:link rel="next" href="/page2"/><image>logo</image>
<item xml:base="/news/">
  <media:title>Credit</media:title><media:group><media:title>Clip</media:title></media:group>
  <link xmlns="http://www.w3.org/2005/Atom" rel="related" href="/other"/><media:image url="i"/>
  <title>Story</title><link>story</link>
  <description>&lt;p>Hi&lt;img src="a.jpg">&lt;summary>More&lt;/summary></description>
</item>
<item><media:title>Credit</media:title><guid>http://a.test/second</guid></item>
</channel></rss>"""


@pytest.mark.parametrize(
    ("field", "wanted"),
    [
        *((field, "Story") for field in ["title", "./title", "title::text", "./title/text()"]),
        *((field, "Credit") for field in ["media|title", r"media\:title"]),
        ("group title", "Clip"),
        ("image::attr(url)", "i"),
        ("link[rel=related]::attr(href)", "/other"),
        ("{css: link, type: url}", "http://a.test/news/story"),
        ("{css: 'image::attr(url)', type: url}", "http://a.test/news/i"),
        ("{xpath: ./link/text(), type: url}", "http://a.test/news/story"),
        ("{css: description img, type: url}", "http://a.test/news/a.jpg"),
        ("{css: description, fields: {p: p}}", {"p": "Hi"}),
        ("summary", None),
    ],
)
def test_a_field_of_an_item(read, field, wanted):
    rules = f"each: item\nfields:\n  row: {{type: exists}}\n  it: {field}"
    assert read(rules, RSS, "application/rss+xml")[0]["it"] == wanted


@pytest.mark.parametrize("kind", ["text/html", "text/plain", "application/json", ""])
@pytest.mark.parametrize("opening", ["", '\n<?xml version="1.0"?><!-- c -->'])
def test_a_feed_is_told_by_its_content(read, kind, opening):
    found = read("each: item\nfields: {title: title, id: guid}", opening + RSS, kind)
    assert [item["title"] for item in found] == ["Story", None]


def test_html_is_told_by_its_content(read):
    page = '<?xml version="1.0"?><!DOCTYPE html><html><p>a<br>b<p>c'
    assert read("fields: {p: p}", page, "text/xml") == [{"p": "a b"}]


ATOM = """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/a/"><entry xml:base="b/">
<link rel="edit" href="/edit"/><link href="../c"/></entry></feed>"""


def test_bases_nest(read):
    assert read("each: entry\nfields: {url: {type: url}}", ATOM) == [{"url": "http://a.test/a/c"}]


@pytest.mark.parametrize(
    ("feed", "paths"),
    [
        (RSS, ["/news/story", "/second"]),
        (ATOM, ["/a/c"]),
        ('<r:RDF xmlns:r="urn:r" xmlns="urn:1"><item><link>/1</link></item></r:RDF>', ["/1"]),
        ("<rss><image><url>/logo</url></image><item><guid>7</guid></item></rss>", []),
    ],
    ids=["rss", "atom", "rdf", "no links"],
)
def test_a_feed_is_a_sitemap(feed, paths):
    visits = sitemap_entries(feed.encode(), "http://a.test/feed")
    assert [visit.url for visit in visits] == [f"http://a.test{path}" for path in paths]
