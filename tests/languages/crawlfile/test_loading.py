import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite import DefinitionError, ExtractionError, load
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.common.problems import Problems
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.common.yaml_file import read_yaml
from scrapekit_suite.languages.crawlfile import compile_definition
from scrapekit_suite.languages.crawlfile.place import Build, Place
from scrapekit_suite.languages.crawlfile.placeholders import Template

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
        ("fields: {a: {css: b, many: true}}", (1, 22), "unknown key 'many'", "under 'each'"),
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
        ("each: {json: 'a[b'}", (1, 14), "bad JMESPath", "JMESPath"),
        ("each: {json: 'nope(a)'}", (1, 14), "unknown function 'nope'", "JMESPath"),
        ("each: {json: a}\nfields: {b: b-c}", (2, 13), "bad JMESPath", '"a-b"'),
        ("each: {css: a}\nfields: {b: 'b[0]'}", (2, 13), "bad CSS", "CSS"),
        ("each: {header: a, jsonld: b}", (1, 7), "both 'jsonld' and 'header'", "'try'"),
        ("fields: {a: {re: '('}}", (1, 18), "bad regex", "regex"),
        ("fields: {a: {column: A}}", (1, 22), "outside a table row", "table"),
        ("fields: {a: {by: b}}", (1, 18), "'by' without 'each'", "each"),
        ("fields: {a: {required: maybe}}", (1, 24), "true or false", "write one"),
        ("fields: {a: {type: date, format: '%d.%m.'}}", (1, 34), "lacks the year", "%Y"),
        ("fields: {a: {type: date, format: '%Q'}}", (1, 34), "bad format", "%Y"),
        ("fields: {a: {format: unix}}", (1, 22), "for dates", "type: date"),
        ("locale: xx-YY", (1, 9), "not a known locale", "de-CH"),
        ("headers: {A: '${env.NOT_SET_ANYWHERE}'}", (1, 14), "is not set", "export"),
        ("headers: {A B: c}", (1, 16), "not a header's name", "correct"),
        ("settings: {FEEDS: x}", (1, 12), "unknown key 'FEEDS'", "DOWNLOAD_DELAY"),
        ("settings: {DOWNLOAD_DELAY: 1s}", (1, 28), "must be a number", "1.5"),
        ("detail: {fields: {a: b}}", (1, 9), "either 'link' or 'url'", "link: a"),
        ("detail: {link: a, match: b}", (1, 19), "unknown key 'match'", ""),
        ("next: {max: 3}", (1, 7), "selector or 'param'", "add"),
        ("next: {css: a, param: p, step: 1}", (1, 7), "selector and 'step'", "while"),
        ("fields: {sku: b}\nkey: sk", (2, 6), "not a field", "'sku'"),
        ("fields: {sku: b}\nexpect: {filled: {sk: 9%}}", (2, 9), "not a field", "'sku'"),
        ("login: {url: 'http://a.test/'}", (1, 8), "needs 'url' and 'form'", "add"),
        ("start: {url: 'http://a.test/', form: {a: 1}, body: b}", (1, 8), "both 'form'", "keep"),
        ("start: {file: no.txt}", (1, 15), "no.txt: No such file", "relative"),
        ("each: {scrapekit: no.sk}", (1, 19), "no.sk: No such file", "relative"),
        ("extends: site.yaml", (1, 10), "in a circle", "remove"),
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
    """start pages match each fields follow css xpath value from type allow hosts args x json
    re try table column jsonld header by default required detail link url form body next param
    step key login check locale format expect filled extends headers file sitemap""".split()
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
        definition = compile_definition(
            Source.of(json.dumps(data)), {}, lambda *given: load(given[0])
        )
    except DefinitionError as error:
        assert all(problem.hint for problem in error.problems)
    else:
        with suppress(ExtractionError):
            assert isinstance(definition.extract("<a href=x>a</a>", "http://a.test/"), list)


@given(st.text(":-?[]{},#&*!|>'\"%@ \t\n\\a1\x85\u2028", max_size=24))
def test_any_text_parses_or_is_a_load_error_inside_the_file(text):
    source = Source.of(text)
    try:
        position = read_yaml(source).position
    except DefinitionError as error:
        position = error.problems[0].position
    assert 1 <= position.line <= len(source.lines)


@given(st.text(min_size=1))
def test_json_strings_survive(text):
    assert read_yaml(Source.of(json.dumps([text]))).items[0].value == text


@given(st.text("${}a ", max_size=10))
def test_escaped_text_is_no_placeholder(text):
    written = Scalar(text.replace("${", "$${"), None, Source.of("").position())
    place = Place(Build(Problems(), load), frozenset())
    assert Template.parse(written, place).fill({}) == text


def test_a_row_that_skips_tbody_is_a_warning(write):
    (warning,) = load(write("a.yaml", "each: 'table.a > tr'")).warnings
    assert "tbody" in warning.message


def test_extends_merges_mappings_and_replaces_the_rest(write):
    write("base/urls.txt", "http://a.test/1")
    base = """
        start: {file: urls.txt}
        hosts: [a.test, b.test]
        Fields:
          name: {css: h1, type: html}
          Kept: p
    """
    write("base/base.yaml", base)
    own = "extends: base/base.yaml\nhosts: c.test\nfields: {name: {css: h2}, kept: h1}"
    definition = load(write("a.yaml", own))
    assert [start.url for start in definition.starts()] == ["http://a.test/1"]
    assert definition.hosts == ("c.test",)
    assert definition.extract("<h1>1</h1><h2>2</h2><p>3") == [
        {"name": "<h2>2</h2>", "Kept": "3", "kept": "1"}
    ]


def test_problems_in_a_base_or_a_part_name_their_own_file(write, problems):
    write("base.yaml", "depth: 1\nfolow: a")
    write("a.sk", "@main\nPsh")
    found = problems("extends: base.yaml\neach: {scrapekit: a.sk}")
    assert [str(at.position).rpartition("/")[2] for at in found] == ["a.sk:2:1", "base.yaml:2:1"]


def test_a_secret_is_masked_in_a_load_error(problems, monkeypatch):
    monkeypatch.setenv("KEY", "s3cret")
    (problem,) = problems("start: http://a.test/{1..${env.KEY}}")
    assert problem.message.startswith("{1..***} is not a range")
