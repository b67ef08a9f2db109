import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite import DefinitionError, ExtractionError, load
from scrapekit_suite.core.source import Source
from scrapekit_suite.formats.crawlfile import compile_definition, syntax
from scrapekit_suite.formats.crawlfile.placeholders import Template

CLEAN = """\
start: http://a.test/
pages:
  - match: /
    each: li
    fields:
      name: b
      link: {css: a, type: url}
"""
PAGE = "<li><b>a</b><a href=x></a>"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n\n\t\n"),
        CLEAN.replace("  ", "\t"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace("- ", "-\t"),
        CLEAN.replace("start", "Start").replace("each", "EACH").replace("url", "URL"),
        "---\n# a comment\n" + CLEAN.rstrip(),
        json.dumps(
            {"each": "li", "fields": {"name": "b", "link": {"css": "a", "type": "url"}}},
            indent="\t",
        ),
        "each: li\nargs: {a: &b b}\nfields:\n  <<: {name: i}\n  name: *b\n  link: {type: url}",
    ],
)
def test_a_file_as_people_save_it(extract, text):
    assert extract(text.encode(), PAGE) == [{"name": "a", "link": "http://shop.test/a/x"}]


@pytest.mark.parametrize(
    ("rules", "place", "message", "hint"),
    [
        ("", (1, 1), "empty", "start:"),
        ("- a", (1, 1), "must be a mapping", "key: value"),
        ("feilds: {a: b}", (1, 1), "unknown key 'feilds'", "did you mean 'fields'?"),
        ("each: a\nEach: b", (2, 1), "repeated key", "line 1"),
        ("fields:\n  a: b\n  a: c", (3, 3), "repeated key 'a'", "line 2"),
        ("fields:\n  a: #id\n  b: c", (2, 3), "'a' is empty", "'#id'"),
        ("fields:\n  a: [b, c]", (2, 6), "not a list", "'each'"),
        ("fields:\n  a:b", (2, 3), "must be a mapping", "space after"),
        ("fields:\n  a: div..b", (2, 6), "bad CSS", "CSS"),
        ("fields:\n  a: p::txt", (2, 6), "::txt", "::attr"),
        ("fields:\n  a: div/a", (2, 6), "bad CSS", "XPath"),
        ("fields:\n  a: //p[", (2, 6), "bad XPath", "XPath 1.0"),
        ("fields:\n  a: //p[ends(.)]", (2, 6), "unknown function 'ends'", "XPath 1.0"),
        ("fields:\n  a: @id", (2, 6), "not valid YAML", "quote"),
        ("fields:\n  a: 'b\n", (2, 6), "not valid YAML", "close the quote"),
        ('match: "\\d"', (1, 10), "not valid YAML", "single quotes"),
        ("fields:\n  a: b\n\tc: d", (3, 1), "a tab", "spaces"),
        ("fields:\n\ta: div..b", (2, 5), "bad CSS", "CSS"),
        ("each: a\x00", (1, 8), "control character", "remove"),
        ("each: !a b", (1, 7), "starts with !", "quotes"),
        ("each: li\nfields: {a: //b}", (2, 13), "whole page", ".//"),
        ("fields: {a: {each: li, xpath: '(//b)[1]'}}", (1, 31), "whole page", "from: page"),
        ("fields: {a: {css: b, xpath: ./c}}", (1, 29), "both", "keep one"),
        ("fields: {a: {css: b, type: txt}}", (1, 28), "cannot be 'txt'", "'text'"),
        ("fields: {a: {value: '${b}'}, b: c}", (1, 21), "unknown placeholder 'b'", "above"),
        ("fields: {a: {value: '${page.ulr}'}}", (1, 21), "unknown placeholder", "'page.url'"),
        ("fields: {a: {value: '${page.url'}}", (1, 21), "not closed", "}"),
        ("match: '*.html'", (1, 8), "bad regex", "regex"),
        ("follow: {deny: x}", (1, 9), "needs a selector", "css: a"),
        ("each: a\npages: [{each: b}]", (1, 7), "beside 'pages'", "move"),
        ("start: shop.test", (1, 8), "http://", "https://example.com"),
        ("start: http://a.test/{1...5}", (1, 8), "not a range", "{1..50}"),
        ("start: http://a{1..200000}.test/", (1, 8), "100,000 hosts", "address"),
        ("hosts: [http://a.test/]", (1, 9), "not a host", "example.com"),
        ("depth: -1", (1, 8), "whole number", "0 or more"),
        ("encoding: klingon", (1, 11), "not a charset", "utf-8"),
        ("expect: {max_errors: 20}", (1, 22), "percentage", "10%"),
        ("args: {shop: null}", (1, 14), "must be given", "-a shop="),
        ("args: {url: a}", (1, 13), "reserved", "rename"),
    ],
)
def test_a_mistake_is_placed_and_explained(problems, rules, place, message, hint):
    (problem,) = problems(rules.encode())
    assert (problem.position.line, problem.position.column) == place
    assert message in problem.message
    assert hint in problem.hint


def test_problems_come_all_at_once_in_order(problems):
    found = problems("start: x\nfields:\n  a: 'p['\n  b:\nfolow: a\nmatch: (\n")
    assert [problem.position.line for problem in found] == [1, 3, 4, 5, 6]


def test_a_problem_points_at_its_column(problems):
    (problem,) = problems("fields:\n  a: div..b")
    assert problem.render().splitlines()[1:3] == ["      a: div..b", "         ^"]


def test_an_undeclared_argument_is_an_error(problems):
    (problem,) = problems("args: {status: open}", staus="closed")
    assert problem.hint == "did you mean 'status'?"


@pytest.mark.parametrize(
    "rules",
    [
        "each: " + "[" * 60 + "]" * 60,
        "each: " + "[" * 5000,
        "each: &a [*a]",
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
        "each: " + "a " * 6000,
    ],
    ids=["deep", "deeper", "cycle", "aliases", "long selector"],
)
def test_input_past_a_limit_is_refused(problems, rules):
    assert "more than" in problems(rules)[0].message


def test_a_rule_that_no_page_can_reach_is_a_warning(write):
    (warning,) = load(write("a.yaml", "pages:\n- each: a\n- match: x\n")).warnings
    assert warning.position.line == 3


KEYS = st.sampled_from(
    "start pages match each fields follow css xpath value from type allow hosts args x".split()
)
WORDS = st.sampled_from(["a", "//a", ".", "page", "url", "${x}", "(", "http://a.test/{1..2}", ""])
VALUES = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers(-1, 2),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_structure_runs_or_is_a_load_error(data):
    try:
        definition = compile_definition(Source.of(json.dumps(data)), {})
    except DefinitionError as error:
        assert all(problem.hint for problem in error.problems)
    else:
        with suppress(ExtractionError):
            assert isinstance(definition.extract("<a href=x>a</a>", "http://a.test/"), list)


@given(st.text(":-?[]{},#&*!|>'\"%@ \t\n\\a1\x85\u2028", max_size=24))
def test_any_text_parses_or_is_a_load_error_inside_the_file(text):
    source = Source.of(text)
    try:
        position = syntax.parse(source).position
    except DefinitionError as error:
        position = error.problems[0].position
    assert 1 <= position.line <= len(source.lines)


@given(st.text(min_size=1))
def test_json_strings_survive(text):
    assert syntax.parse(Source.of(json.dumps([text]))).items[0].value == text


@given(st.text("${}a ", max_size=10))
def test_escaped_text_is_no_placeholder(text):
    written = syntax.Scalar(text.replace("${", "$${"), None, Source.of("").position())
    assert Template.parse(written, ()).fill({}) == text
