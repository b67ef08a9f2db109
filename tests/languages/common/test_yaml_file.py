import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite import DefinitionError, load
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.common.tree import plain
from scrapekit_suite.languages.common.yaml_file import read_yaml

CLEAN = """\
start: http://a.test/
pages:
  - match: /
    each: 'ul li'
    fields:
      name: b i  # the title
      link: {css: a, type: url}

      tags:
        each: "p"
        try: [u, s]
    next: 'a.next'
depth: 2
"""


def crawl_file(text):
    return load(Source.of(text, "a.yaml"))


def only_problem(text):
    with pytest.raises(DefinitionError) as caught:
        crawl_file(text)
    (problem,) = caught.value.problems
    return problem


@pytest.mark.parametrize(
    ("right", "wrong", "line", "cause"),
    [
        ("start: ", "start:", 1, "no key"),
        ("start: ", "start ", 1, "no key"),
        ("pages:", "pages", 2, "no key"),
        ("match: ", "match ", 3, "no key"),
        ("fields:", "fields", 5, "no key"),
        ("name: b i  # the title", "name:b", 6, "no key"),
        ("name: b i", "name b i", 6, "no key"),
        ("tags:", "tags", 9, "no key"),
        ("depth: 2", "depth 2", 13, "no key"),
        ("'ul li'", "'ul li", 4, "quote is not closed"),
        ('"p"', '"p', 10, "quote is not closed"),
        ("'a.next'", "'a.next", 12, "quote is not closed"),
        ("url}", "url", 7, "bracket is not closed"),
        ("css: a,", "css: div #a,", 7, "bracket is not closed"),
        ("s]", "s", 11, "bracket is not closed"),
        ("css: a, type", "css: 'a'\n        type", 7, "comma is missing"),
        ("    each: 'ul", "     each: 'ul", 4, "indented"),
        ("      name", "        name", 6, "indented"),
        ("      link", "     link", 7, "indented"),
        ("    next", "   next", 12, "indented"),
    ],
)
def test_a_syntax_error_is_on_the_line_of_the_mistake(right, wrong, line, cause):
    problem = only_problem(CLEAN.replace(right, wrong))
    assert problem.position.line == line
    assert cause in problem.message


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u3000"])
def test_odd_spaces_lay_a_file_out_as_plain_ones_do(space):
    page = "<ul><li><b><i>a</i></b><a href=x></a><p><u>t</u>"
    expected = [{"name": "a", "link": "http://a.test/x", "tags": ["t"]}]
    assert crawl_file(CLEAN.replace(" ", space)).extract(page, "http://a.test/") == expected


def test_a_no_break_space_inside_a_value_stays():
    text = "a: Prix\xa0:\xa0(.)\nb: {c: '1\xa0kg'}"
    assert plain(read_yaml(Source.of(text))) == {"a": "Prix\xa0:\xa0(.)", "b": {"c": "1\xa0kg"}}
    definition = crawl_file("fields:\n  a: p[title='1\xa0kg']")
    assert definition.extract("<p title='1\xa0kg'>x") == [{"a": "x"}]


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("fields:\n  price: div #price", "div #price"),
        ("fields:\n  url: div #main a", "div #main a"),
        ("each: main #list li", "main #list li"),
        ("follow:\n  - nav #more", "nav #more"),
        ("fields:\n  a:\n    re: Order #(.+)", "Order #(.+)"),
        ("fields:\n  a:\n    value: Item #1", "Item #1"),
        ("render:\n  wait: div #app", "div #app"),
    ],
)
def test_a_comment_that_may_be_part_of_the_value_is_refused(text, whole):
    assert f"'{whole}'" in only_problem(text).hint


def test_a_clear_comment_is_a_comment():
    text = """
    start: http://a.test/ #shop
    depth: 2 #enough
    fields:
      a: 'div #a' #quoted
      b: p # spaced
      c:
        css: p
        type: number #euros
    """
    page = "<div>x<b id=a>1</b></div><p>2"
    assert crawl_file(text).extract(page) == [{"a": "1", "b": "2", "c": 2}]


def test_curly_quotes_around_a_selector_are_named():
    assert "curly quotes" in only_problem("each: “li”").message


@given(st.integers(0, len(CLEAN) - 1), st.sampled_from(["", *"'\"[{]}:#\t\xa0 \n"]))
def test_one_slip_parses_or_is_a_load_error(offset, typed):
    source = Source.of(CLEAN[:offset] + typed + CLEAN[offset + 1 :])
    try:
        position = read_yaml(source).position
    except DefinitionError as error:
        position = error.problems[0].position
    assert 1 <= position.line <= len(source.lines)
