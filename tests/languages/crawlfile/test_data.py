"""Data in scripts, in odd responses, and in JSON-LD."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite import ExtractionError
from scrapekit_suite.core.notes import Skipped
from scrapekit_suite.languages.crawlfile.jsontext import parse_response
from scrapekit_suite.languages.crawlfile.literals import read_literal
from scrapekit_suite.languages.crawlfile.script_data import script_data

ROWS = '[{"n": "<b>A</b> &amp;"}, {"n": "B"}]'


@pytest.mark.parametrize("kind", ["application/json", "text/javascript", "text/html"])
@pytest.mark.parametrize(
    "text",
    [
        f"jQuery1_2({ROWS});",
        f"/**/ typeof cb === 'function' && cb({ROWS})\n",
        f"a.b && a.b[0]({ROWS})",
        f")]}}',\n{ROWS}",
        f"try{{cb({ROWS}, 200)}}catch(e){{}}",
        f"cb({json.dumps(ROWS)})",
        f"while(1);{ROWS}",
        f"for (;;);{ROWS}",
        f"\ufeff{ROWS}",
        f"var rows = {ROWS};",
        '{"n": "<b>A</b> &amp;"}\r\n\r\n{"n": "B"}\r\n',
        "cb([{n: '<b>A</b> &amp;'}, {n: 'B'},])",
    ],
)
def test_json_in_any_wrapper(read, text, kind):
    assert read("each: '@'", text, kind) == json.loads(ROWS)


def test_json_lines_are_a_list_however_few(read):
    rules = "fields: {n: {json: 'length(@)'}}"
    assert read(rules, '{"a": 1, "b": 2}', "application/jsonl") == [{"n": 1}]


def test_a_script_that_goes_on_is_searched_as_it_is_written(read):
    script = f"'use strict'; var rows = {ROWS}; show(rows);"
    assert read("each: '[*]'", script, "text/javascript") == json.loads(ROWS)
    assert read("each: rows", f"a(); b({{rows: {ROWS}}})", "text/javascript") == json.loads(ROWS)


@pytest.mark.parametrize("kind", ["application/json", "text/html"])
@pytest.mark.parametrize(
    "text", ['{"a": {"b": 1}, "c": ', '{"a": 1}\n{"a": ', 'cb({"a": 1 "b": 2})', '{"a": oops}']
)
def test_broken_json_is_named(read, text, kind):
    with pytest.raises(ExtractionError, match="broken JSON"):
        read("fields: {b: b}", text, kind)


def test_html_under_the_type_of_json_is_named(read):
    with pytest.raises(ExtractionError, match="HTML where JSON was expected"):
        read("fields: {a: a}", "<!DOCTYPE html><a>Log in</a>", "application/json")


@pytest.mark.parametrize(
    "script",
    [
        "x = {name: 'A', promo: undefined, at: new Date(1, 2), on: function () { f(/[}'\"]/) }}",
        "window.q = window.q || []; track({id: 1}); var p = {name: `A`,}",
        '(function () { if (a) { var p = {"name": "A"} } })()',
        '// var p = {"name": "old"}\nvar p = /* {"name": "older"} */ {"name": "A"}',
        'x = {name: \'slider\'}; y = {"name": "A"}',
        "s.replace(/'/g, ''); x = {short, ...more, [key]: 1, go() {}, 'name': '\\x41'}",
        'x = JSON.parse("{\\"name\\":\\"A\\"}")',
        "x = JSON.parse('{\\u0022name\\u0022:\\u0022A\\u0022}')",
        'x = JSON.parse(decodeURIComponent("%7B%22name%22%3A%22A%22%7D"))',
        'f.push([1, "4:I[1]\\n5:{\\"name\\":\\"A\\"}\\n"])',
        '<!--{"name": "A"}-->',
    ],
)
def test_data_in_a_script(read, script):
    found = read("fields: {name: {css: script, json: name}}", f"<script>{script}</script>")
    assert found == [{"name": "A"}]


@pytest.mark.parametrize(
    "script",
    [
        'x = {title: 1, maker: {"name": "B"}}',
        'x = {title, maker: {"name": "B"}}',
        'x = {...base, maker: make({"name": "B"})}',
        'x = [{"name": "B"}]',
        'x = {"title": "5" nail", "maker": {"name": "B"}}',
        'x = {"title": 1 "maker": {"name": "B"}}',
        'x = {"maker": {"name": "B"}, "title": ',
        'f.push([1, "le\\":1,\\"maker\\":{\\"name\\":\\"B\\"}}"])',
        'x = {"name": null}; y = {"name": "B"}',
        "x = {name: 'B' + more}",
    ],
)
def test_nothing_else_is_taken_for_the_value(read, script):
    rules = "fields: {title: h1, name: {css: script, json: name}}"
    assert read(rules, f"<h1>T</h1><script>{script}</script>")[0] == {"title": "T", "name": None}


def test_broken_json_in_a_script_is_named(read):
    found = read("fields: {a: {css: script, json: a}}", '<script>x = {"a": [1</script>')
    assert Skipped("broken JSON in the text of a match") in found


def test_a_path_leads_through_json_in_a_string(read):
    page = json.dumps({"d": json.dumps({"rows": [{"n": json.dumps({"m": 1})}]})})
    assert read("each: d.rows\nfields: {m: n.m}", page) == [{"m": 1}]


@pytest.mark.parametrize("opening", ["", "\n<!-- page 2 -->", "<input value='<tr>'>", "<tbody>"])
def test_rows_without_a_table(read, opening):
    rules = "each: tr\nfields: {cells: {each: td}}"
    assert read(rules, f"{opening}<tr><td>A<td>1<tr><td>B") == [
        {"cells": ["A", "1"]},
        {"cells": ["B"]},
    ]


JSON = st.recursive(
    st.integers() | st.floats(-1e30, 1e30) | st.text(max_size=5) | st.booleans() | st.none(),
    lambda inner: st.dictionaries(st.text(max_size=3), inner, max_size=3) | st.lists(inner),
    max_leaves=6,
)


@given(JSON, st.booleans())
def test_json_is_a_literal(value, is_ascii):
    text = json.dumps([value], ensure_ascii=is_ascii, indent=1)
    assert read_literal(text + ";", 0) == ([value], len(text))


@given(st.lists(st.sampled_from(["a = b;", "if (a) {", "}", "f(a[1] / 2);", "'{';"])), JSON)
def test_an_object_is_found_after_any_code(code, inner):
    script = f"{''.join(code)} x = {json.dumps({'k': inner})}; g()"
    assert script_data(script).best_first() == [{"k": inner}]


@given(st.text("a1{}[]():,.'\"`\\/*=!- \n", max_size=30))
def test_any_text_is_read_or_refused(text):
    assert all(isinstance(value, dict | list) for value in script_data(text).values)
    with suppress(ValueError):
        json.dumps(parse_response(text), allow_nan=False)


PRODUCT = {"@type": "Product", "name": "A", "offers": {"price": 5}}
OFFER = {"@id": "#o", "price": 5, "itemOffered": {"@id": "#p"}}
REFERRING = {**PRODUCT, "@id": "#p", "offers": {"@id": "#o"}}


@pytest.mark.parametrize(
    "blocks",
    [
        [{"@graph": [REFERRING, OFFER]}],
        [OFFER, REFERRING],
        [{"@type": "ItemPage", "mainEntity": [PRODUCT]}],
        [[{"@type": "ItemPage", "mainEntity": {"@id": "#p"}}, REFERRING, OFFER]],
        [{"type": "Product", "name": "A", "offers": {"price": 5}}],
        [f'{{"@type": "WebSite"}},\n{json.dumps(PRODUCT)};'],
        [f"/* <![CDATA[ */ {json.dumps(PRODUCT)} /* ]]> */"],
        ['{"@type": "Product", // by the shop\n "name": "A", "offers": {"price": 5,},}'],
    ],
)
def test_forms_of_jsonld(read, blocks):
    texts = (block if isinstance(block, str) else json.dumps(block) for block in blocks)
    page = "".join(f'<script type="application/ld+json">{text}</script>' for text in texts)
    rules = "each: {jsonld: Product}\nfields: {name: name, price: offers.price}"
    assert read(rules, page) == [{"name": "A", "price": 5}]


def test_a_web_of_references_stays_small(read):
    links = [{"@id": str(number)} for number in range(30)]
    graph = [{**link, "@type": "Other", "knows": links} for link in links]
    (item,) = read("each: {jsonld: Product}", json.dumps([{**PRODUCT, "knows": links}, *graph]))
    assert len(json.dumps(item)) < 1_000_000
