"""Each step of a selector, and each key of a field."""

import json

import pytest

from scrapekit_suite import ExtractionError
from scrapekit_suite.core.notes import Dropped, Failed, Fallback, Skipped, Unreadable


@pytest.fixture
def value(read):
    def run(field, text, *arguments, **headers):
        rules = json.dumps({"fields": {"it": field, "page": {"type": "exists"}}})
        return read(rules, text, *arguments, **headers)[0]["it"]

    return run


DATA = '{"a": {"b": " x  y ", "n": 0, "no": false, "none": null, "e": "", "l": []}, "r": [1, null]}'


@pytest.mark.parametrize(
    ("field", "wanted"),
    [
        ("a.b", " x  y "),
        ("a.n", 0),
        ("a.no", False),
        ("a.l", []),
        ("r", [1, None]),
        ("r[0]", 1),
        ({"json": "a.none", "default": "d"}, "d"),
        ({"json": "a.e", "default": {"k": [1]}}, {"k": [1]}),
        ({"json": "a.n", "default": 5}, 0),
        ({"json": "a.n", "type": "text"}, "0"),
        ({"json": "a.no", "type": "exists"}, True),
        ({"json": "a.none", "type": "exists"}, False),
        ({"json": "a.b", "re": "x(.*)y"}, "  "),
        ({"json": "length(a.none)"}, None),
        ({"each": "r"}, [1, None]),
        ({"each": "r", "default": 0}, [1, 0]),
        ({"each": "a.l"}, []),
        ({"json": "a", "fields": {"n": "n"}}, {"n": 0}),
        ({"json": "a.none", "fields": {"n": "n"}}, None),
        ({"re": '"n": (.)'}, "0"),
    ],
    ids=str,
)
def test_json_values_keep_their_type_and_whitespace(value, field, wanted):
    got = value(field, DATA)
    assert (got, type(got)) == (wanted, type(wanted))


def test_what_makes_a_page_json(value, read):
    assert value("a", '\n {"a": 12345678901234567890123}', "text/plain") == 12345678901234567890123
    assert value("b", "[not JSON] <b>x</b>") == "x"
    assert value("a", '{"a": NaN}', "application/vnd.api+json") is None
    for broken in '{"a": 1', "[" * 100_000:
        with pytest.raises(ExtractionError, match="broken JSON"):
            read("fields: {a: a}", broken, "application/json")


def test_a_json_object_or_a_table_row_is_a_record_as_it_stands(read):
    assert read("each: '@'", '[{"a": 1, "b": [2]}, 3]') == [
        {"a": 1, "b": [2]},
        Skipped("no field found anything (rule on line 1)"),
    ]
    table = "<table><tr><th>A<th>B<th>A<tr><td>1<td> <td>3<tr><td>4</table>"
    assert read("each: {table: table}", table) == [
        {"A": "1", "B": None, "column 3": "3"},
        {"A": "4", "B": None, "column 3": None},
    ]


def test_markup_in_json_and_json_in_markup(value):
    assert value({"json": "html", "css": "td b"}, '{"html": "<tr><td><b>x</b></tr>"}') == "x"
    assert value({"json": "html", "xpath": "//b"}, '{"html": "<b>x</b>"}') == "x"
    script = '<script>if (a) { b = b || {} } b = {"k": "x  y}"}; c = {"k": 2}</script>'
    assert value({"css": "script", "json": "k"}, script) == "x  y}"
    assert value({"css": "p::attr(data-k)", "json": "[1]"}, "<p data-k='[1, 2]'>") == 2


FEED = """<?xml version="1.0" encoding="ISO-8859-1"?>
<rss xmlns="urn:a" xmlns:m="urn:m"><channel><item><title>AT&T&nbsp;é</title><link>p?a=1&b=2</link>
<pubDate m:zone="x"><![CDATA[a & <b>]]></pubDate><m:image url="i"/></item></channel></rss>"""


def test_xml_loses_its_namespaces_and_nothing_else(read):
    rules = """
        each: item
        fields:
          title: title
          link: {css: link, type: url}
          date: pubDate
          zone: ./pubDate/@zone
          image: image::attr(url)
    """
    assert read(rules, FEED, "application/rss+xml") == [
        {
            "title": "AT&T é",
            "link": "http://a.test/x/p?a=1&b=2",
            "date": "a & <b>",
            "zone": "x",
            "image": "i",
        }
    ]


def test_xml_that_is_cut_fails_but_gives_what_it_has(read):
    found = read("each: a\nfields: {a: .}", "<r><a>1</a><a>2</a><", "text/xml")
    assert found == [{"a": "1"}, {"a": "2"}, Failed("broken XML, read only in part")]


def test_xml_does_not_read_local_files(read, write):
    secret = write("local.txt", "local")
    page = f'<!DOCTYPE r [<!ENTITY e SYSTEM "file://{secret}"><!ENTITY i "in">]><r>&i;&e;</r>'
    assert read("fields: {a: r}", page, "text/xml")[0] == {"a": "in"}


def test_jsonld(read):
    blocks = [
        '{"@type": "Product", "name": ',
        '<!-- {"@graph": [{"@type": ["Thing", "Product"], "name": "a"}]} -->',
        '//<![CDATA[\n[{"@type": "https://schema.org/Product", "name": "b\nc"}];\n//]]>',
        '{"@type": "Offer", "item": {"@type": "Product", "name": "nested"}}',
    ]
    page = "".join(f'<script type="application/ld+json">{block}</script>' for block in blocks)
    assert read("each: {jsonld: Product}\nfields: {name: name}", page) == [
        {"name": "a"},
        {"name": "b\nc"},
        Skipped("a broken JSON-LD block"),
    ]


def test_tables(read):
    page = """<div id=a><table>
        <thead><tr><th rowspan=2>Zone<th colspan=2>Price<tr><th>Low<th>High</thead>
        <tr><th rowspan=0>In<td colspan=2>1<tr><td>2<td><table><tr><td><b>3</b></table>
        <tbody><tr><td>Out<td>4</tbody><tfoot><tr><td>Sum</tfoot></table></div><table><tr><td>x"""
    rules = """
        each: {table: "#a"}
        fields:
          zone: {column: Zone}
          low: {column: Low, type: integer}
          high: {column: High}
          bold: {column: High, css: b}
          first: td
    """
    assert [list(item.values()) for item in read(rules, page)] == [
        ["In", 1, "1", None, "1"],
        ["In", 2, "3", "3", "2"],
        ["Out", 4, None, None, "Out"],
    ]


def test_a_header_and_a_regex(value):
    assert value({"header": "x-total", "type": "integer"}, "", **{"X-Total": "12"}) == 12
    assert value({"header": "X-Page", "json": "a"}, "", **{"X-Page": '{"a": 1}'}) == 1
    assert value({"try": ["b", "i"]}, "<b> </b><b>later</b><i>x</i>") == "x"
    assert value({"css": "a", "type": "url"}, "<a href='javascript:void(0)'>") is None
    assert value({"header": "X-None"}, "<p>") is None
    assert value({"each": {"css": "p", "re": r"\d"}}, "<p>1 2<p>3") == ["1", "2", "3"]
    assert value({"re": r"<!-- (\w+)"}, "<!-- source -->") == "source"
    assert value({"css": "p", "re": "a.*", "type": "raw"}, "<p>xa  b") == "a  b"
    assert value("//comment()", "<p><!-- c -->") == "c"


def test_try_takes_the_first_that_finds_a_value_and_counts_later_ones(read):
    rules = "each: li\nfields: {a: {try: [b, i, {css: u, re: '.(.)'}]}}"
    assert read(rules, "<li><b>1</b><i>2</i><li><b> </b><i>3</i><li><u>45</u>") == [
        {"a": "1"},
        {"a": "3"},
        {"a": "5"},
        Fallback("a: i"),
        Fallback("a: u re .(.)"),
    ]


def test_a_jmespath_function_that_fails_costs_only_its_value(read):
    rules = """{each: "@", fields: {id: id, name: "join(' ', [a, b])"}}"""
    rows = [{"id": 1, "a": "x"}, {"id": 2, "a": "x", "b": 3}, {"id": 3, "a": "x", "b": "y"}]
    *items, note = read(rules, json.dumps(rows))
    assert ([item["name"] for item in items], note.reason) == ([None, None, "x y"], "name")


def test_by(value):
    page = "<dl><dt>a<dd>1<dt> <dd>2<dt>a<dd>3<dt>b<dd></dl>"
    field = {"each": "dt", "by": ".", "xpath": "following-sibling::dd[1]"}
    assert value(field, page) == {"a": "1", "b": None}
    assert value(field, "<p>") == {}


def test_required_drops_the_item_or_only_its_nested_record(read):
    rules = """
        each: li
        fields:
          tags: {each: u, required: true}
          parts:
            each: p
            fields:
              size: {css: b, required: true}
              label: {value: "${size}/${tags}"}
    """
    assert read(rules, "<li><u>t</u><p><b>S</b><p>none<li><p><b>M</b>") == [
        {"tags": ["t"], "parts": [{"size": "S", "label": 'S/["t"]'}]},
        Dropped("the required field tags is missing"),
        Skipped("a record of parts lacks the required field size"),
    ]


def test_an_unreadable_value_is_null_and_reported_and_takes_no_default(read):
    rules = "each: li\nfields: {price: {css: b, type: number, default: 0}, name: i}"
    assert read(rules, "<li><b>1.299</b><li><i>a</i>") == [
        {"price": None, "name": None},
        {"price": 0, "name": "a"},
        Unreadable("price", "1.299"),
    ]


def test_a_default_is_no_find_and_is_not_shared(read):
    rules = "each: li\nfields: {a: b, tags: {css: i, default: []}}"
    first, second, empty = read(rules, "<li><b>1</b><li><b>2</b><li>")
    assert first["tags"] is not second["tags"]
    assert isinstance(empty, Skipped)


def test_long_lists(extract):
    page = "<title>t</title><table>" + "<tr><td>1" * 6000
    rules = "each: tr + tr\nfields: {a: td, title: {css: 'title::text', from: page}}"
    assert extract(rules, page) == [{"a": "1", "title": "t"}] * 5999


def test_other_languages_are_steps(write, read):
    script = "@main\nCreateVar NSMutableArray all\n:a\nPushBetween [ exclude ]\nIfFailure z\n"
    write("parts/a.sk", script + "PopIntoVar all\nGoto a\n:z")
    program = "def process(spider, body, url):\n    spider.save({'n': len(body)})\n"
    write("parts/a.py", program + "    spider.add_url('a.test/more')")
    rules = """
        each: {scrapekit: parts/a.sk, json: all}
        fields:
          price: {type: number}
          bold: {css: b}
          size: {cspider: parts/a.py, json: n}
    """
    first, second, visit = read(rules, "[1,5][<b>2</b>]")
    assert (first["price"], second["bold"], second["size"]) == (1.5, "2", 15)
    assert visit.url == "http://a.test/more"
