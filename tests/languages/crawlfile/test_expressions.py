"""`expr`: what it gives, what it refuses, and where it stops."""

import json
import subprocess
import sys
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapekit_suite import DefinitionError, Page, load
from scrapekit_suite.core.notes import Runaway, Unreadable
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.crawlfile import Engine
from scrapekit_suite.languages.crawlfile.expressions import evaluator
from scrapekit_suite.project import Project

ROW = {
    "text": "Red Saw",
    "n": 7,
    "zero": 0,
    "words": ["b", "A", "c", "b"],
    "holes": ["a", None],
    "offers": [{"price": 5, "shop": "x"}, {"price": 3, "shop": None}],
}
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def definition_of(expression, engine=()):
    fields = {name: {"json": name} for name in [*ROW, "gone"]}
    fields |= {"none": {"each": {"json": "none"}}, "result": {"expr": expression}}
    source = Source("a.json", json.dumps({"fields": fields}))
    return load(source, language="crawl", engine=engine)


def outcome(expression, engine=(), **row):
    """The value, and the notes of errors."""
    item, *notes = definition_of(expression, engine).read(
        Page(json.dumps(ROW | row), "http://a.test/x")
    )
    return item["result"], [note for note in notes if isinstance(note, Unreadable | Runaway)]


@pytest.mark.parametrize(
    "expression",
    [
        "n * 2 + 1 - n // 2 + n % 4 + 2 ** n / 4",
        "0 < n <= 7 and not zero",
        "text.lower().replace(' ', '-').removeprefix('red')",
        "text.split()[-1] + text[::-1] + text.zfill(9)",
        "text.split().pop()",
        "f'{text!r:>12} {n / 3:.2f} {n:03}'",
        "[word.upper() for word in words if word != 'b']",
        "[a + b for a in words for b in words if a < b]",
        "[[n for n in words], n]",
        "{offer['shop'] or '?': offer['price'] for offer in offers}",
        "[f'{i}{word}' for i, word in enumerate(reversed(words), 1)]",
        "[name for name, value in offers[0].items() if value == 5]",
        "dict(zip(words, words))",
        "min(offers, key=lambda offer: offer['price'])",
        "[sorted(words, key=str.lower, reverse=True), max(words, key=len)]",
        "sum(offer['price'] for offer in offers) + round(2.567, 1) + abs(-n)",
        "sum([words, holes], [])",
        "[any(w in text for w in ('Saw', 'x')), all([]), len(set(words) & {'b'})]",
        "[int('12'), float('1.5'), str(n), bool(zero), offers[0].get('no', 1)]",
        "gone is None and (gone or 4)",
        "(\n n +\n 1)",
    ],
)
def test_an_expression_means_what_it_does_in_python(expression):
    assert outcome(expression) == (eval(expression, {**ROW, "gone": None}), [])


ARITHMETIC = st.recursive(
    st.sampled_from(["n", "zero", "2", "1.5", "text", "words", "'b'", "True"]),
    lambda inner: st.one_of(
        st.builds(
            "({} {} {})".format, inner, st.sampled_from("+ - / // < == in and or".split()), inner
        ),
        st.builds("{}({})".format, st.sampled_from("len str sorted max not".split()), inner),
        st.builds("[{}, {}]".format, inner, inner),
        st.builds("({} if {} else {})".format, inner, inner, inner),
        st.builds("[x for x in {} if {}]".format, inner, inner),
    ).map("({})".format),
    max_leaves=6,
)


@seeded
@given(ARITHMETIC)
def test_any_expression_agrees_with_python_or_is_reported(expression):
    result, notes = outcome(expression)
    try:
        expected = eval(expression, dict(ROW))
    except (TypeError, ValueError, ZeroDivisionError):
        assert (result, len(notes)) == (None, 1)
    else:
        assert (result, notes) == (expected, [])


TOKENS = (
    "text n . ( ) [ ] { } , : for in if lambda * % = ' f' é \n lower __class__ len 1 key".split(" ")
)


@seeded
@given(st.lists(st.sampled_from([*TOKENS, " "]), min_size=1, max_size=8).map("".join) | st.text())
def test_any_text_is_a_load_error_or_gives_json(expression):
    try:
        result, _ = outcome(expression)
    except DefinitionError as error:
        assert all(problem.hint for problem in error.problems)
    else:
        assert json.loads(json.dumps(result, allow_nan=False)) == result


@seeded
@given(st.text(min_size=1) | st.sampled_from(["{0.__class__}", "%s%s", "n + 1", "${env.HOME}"]))
def test_scraped_text_is_only_a_value(text):
    result = outcome("[f'{text}', str(text), '-'.join([text])]", text=text)
    assert result == ([text] * 3, [])


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("(1, {2})", [1, [2]]),
        ("list(set(words))", ["A", "b", "c"]),
        ("'/'.join({word for word in words} - {'c'})", "A/b"),
        ("offers[0].keys()", ["price", "shop"]),
        ("{1: 2}", {"1": 2}),
        ("number('ab 1.299,50 €')", 1299.5),
        ("date('3 April 2026')", "2026-04-03"),
        ("datetime('3 April 2026, 9 pm')", "2026-04-03T21:00:00"),
        ("page.url", "http://a.test/x"),
        ("text.split('\n')", ["Red Saw"]),
        ("n +\n1\n", 8),
    ],
)
def test_results_are_json_values(expression, value):
    assert outcome(expression) == (value, [])


@pytest.mark.parametrize(
    "expression",
    [
        "gone",
        "''",
        "gone * 2",
        "gone < 1",
        "gone.lower()",
        "gone[0]",
        "'a' in gone",
        "{'a': 1}[gone]",
        "float(gone)",
        "str(gone)",
        "f'{text} {gone}'",
        "number(gone) + 1",
        "' '.join([text, gone])",
        "(zero or gone) + 1",
        "[x for x in gone]",
        "[x.lower() for x in (text, gone)]",
        "offers[1]['shop'].upper()",
        "none[0]",
        "max(none)",
    ],
)
def test_what_comes_from_a_missing_field_is_missing(expression):
    assert outcome(expression) == (None, [])


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("n / zero", "division by zero"),
        ("(gone or 1) + text", "unsupported operand"),
        ("[gone, int(text)]", "invalid literal"),
        ("{'a': 1}[text]", "no key 'Red Saw'"),
        ("words[9]", "out of range"),
        ("', '.join(holes)", "NoneType"),
        ("n.lower()", "int has no method 'lower'"),
        ("text % n", "f-string"),
        ("number('1.299')", "'1.299'"),
        ("float('nan')", "finite"),
        ("(-1) ** 0.5", "complex"),
    ],
)
def test_any_other_error_is_reported(expression, cause):
    result, [note] = outcome(expression)
    assert (result, type(note), note.reason) == (None, Unreadable, "result")
    assert cause in note.text


@pytest.mark.parametrize(
    ("expression", "marked", "hint"),
    [
        ("txet.lower()", "txet", "'text'"),
        ("'é' + txet", "txet", "'text'"),
        ("later + 1", "later", "above"),
        ("value", "value", "selector"),
        ("text.lowr()", "lowr", "'lower'"),
        ("text.lower", "text", "()"),
        ("text.price", "price", "['price']"),
        ("lenn(text)", "lenn", "'len'"),
        ("text == true", "true", "'True'"),
        ("text = 1", "=", "=="),
        ("text && 1", "& 1", "and"),
        ("${text} + 1", "$", "without"),
        ("text + * 2", "*", "Python"),
        ("__import__('os')", "__import__", "SCRAPEKIT_FUNCTIONS"),
        ("open('x')", "open", "SCRAPEKIT_FUNCTIONS"),
        ("text.__class__", "__class__", ""),
        ("text.__len__()", "__len__", ""),
        ("(x for x in text).gi_frame", "gi_frame", ""),
        ("text.format(1)", "format", "f-string"),
        ("max(text, key=text.format)", "format", "f-string"),
        ("max(text, key=eval)", "eval", ""),
        ("'%s' % text", "'%s'", "f-string"),
        ("text.append(1)", "append", "+"),
        ("[len][0](text)", "[len]", "by its name"),
        ("(lambda: 1)", "lambda", "key="),
        ("(x := 1)", "x :=", ""),
        ("[1 for text[0] in text]", "text[0]", ""),
        ("1 << 9", "1 <<", ""),
    ],
)
def test_a_mistake_is_a_load_error_at_its_place(problems, expression, marked, hint):
    [problem] = problems(f'fields:\n  text: p\n  x: {{expr: "{expression}"}}\n  later: b')
    position = problem.position
    assert position.line == 3
    assert position.line_text[position.column - 1 :].startswith(marked)
    assert hint in problem.hint


@pytest.mark.parametrize(
    "expression",
    [
        "f'{n:{text}}'",
        "f'{n:999999999}'",
        "f'{text.__class__}'",
        "-" * 200 + "1",
        "1+" * 4000 + "1",
        "(" * 999 + "1" + ")" * 999,
        "n" + " " * 10_000 + "+1",
        "import os",
        "n; n",
        "b'x'",
    ],
    ids=lambda expression: expression[:20],
)
def test_what_is_refused_at_load(expression):
    with pytest.raises(DefinitionError):
        definition_of(expression)


@pytest.mark.parametrize(
    "expression",
    [
        "9 ** 9 ** 9",
        "10 ** 900 * 10 ** 900",
        "round(n, -10 ** 9)",
        "text * 10 ** 10",
        "10 ** 10 * words",
        "[[text * 1000] * 1000] * 1000",
        "text.ljust(10 ** 10)",
        "(text * 10 ** 4).replace('', text * 10 ** 4)",
        "(text * 10 ** 4).join(text * 10 ** 4)",
        "list(text * 10 ** 6)",
        "[big for big in [text * 10 ** 5] for x in big]",
        "sorted(text * 1000, key=lambda x: x * 10 ** 6)",
    ],
)
def test_the_limit_of_size(expression):
    result, [note] = outcome(expression)
    assert (result, type(note)) == (None, Runaway)
    assert "more than" in note.reason


def test_the_limit_of_time_is_spent_once_on_a_page(read, monkeypatch):
    readings = iter(range(1000))
    monkeypatch.setattr(evaluator.time, "thread_time", lambda: next(readings))
    endless = "[1 for a in value for b in value for c in value if not c]"
    found = read(
        f"each: li\nfields: {{x: {{css: b, expr: '{endless}'}}}}", "<li><b>abcdefgh</b>" * 9
    )
    assert Runaway("the expression of x (site.yaml:2) took more than 2 s") in found
    assert next(readings) < 9


def test_long_real_values_are_within_the_limits():
    text = "word " * 30_000
    result = outcome("[len(text + '!'), len([w for w in text.split() if w in text])]", text=text)
    assert result == ([150_001, 30_000], [])


def test_an_expression_that_runs_away_fails_the_run(serve, crawl):
    rules = "each: li\nfields: {x: {css: b, expr: value * 10 ** 10}}"
    done = crawl(serve({"/": "<li><b>a"}).url, rules, SCRAPEKIT_MAX_ERRORS="100%")
    assert done.status == 1
    assert "FAILED expression: the expression of x (" in done.log


def test_value_is_what_was_read(extract):
    rules = """
        locale: de
        args: {rate: 2}
        each: li
        fields:
          price: {css: i, type: number, expr: value * int(rate)}
          bad: {css: b, type: number, expr: value or 1, default: 5}
          count: {each: u, expr: len(value)}
          total: {each: u, type: integer, default: 0, expr: sum(value)}
          new: {css: em, type: exists, expr: not value}
          both: {fields: {a: b, b: {expr: "[a, price]"}}, expr: "value['b']"}
          number: {expr: "number('1.299')"}
          english: {expr: "number('1.299')", locale: en}
          link: {expr: "'/p/' + both[0]", type: url}
    """
    first, second = extract(rules, "<li><i>1,5</i><b>x</b><u>1</u><u></u><li><b>0</b>")
    constant = {"new": True, "number": 1299, "english": 1.299}
    assert first == constant | {
        "price": 3,
        "bad": None,
        "count": 2,
        "total": 1,
        "both": ["x", 3],
        "link": "http://shop.test/p/x",
    }
    assert second == constant | {
        "price": None,
        "bad": 1,
        "count": None,
        "total": 0,
        "both": ["0", None],
        "link": "http://shop.test/p/0",
    }


def test_a_computed_field_is_no_find_and_asks_for_no_html(write):
    definition = load(write("a.yaml", "fields: {a: {json: a}, b: {expr: '1'}}"))
    assert definition.extract('{"x": 1}') == []
    assert definition.accept.startswith("application/json")
    assert len(definition.selectors) == 1


def test_own_functions_keep_a_definition_in_this_process():
    engine = Engine(functions={"twice": lambda x: [Decimal(x * 2), date(2026, 1, x)]})
    assert outcome("twice(n)", engine) == ([14, "2026-01-07"], [])
    assert outcome("twice(gone)", engine) == (None, [])
    assert definition_of("max(words, key=twice)", engine).rebuild is None
    assert definition_of("n", engine).rebuild()


def test_the_setting_adds_functions(write):
    file = write("a.yaml", "fields: {a: {css: p, expr: cap(value)}}")
    definition = Project({"SCRAPEKIT_FUNCTIONS": '{"cap": "string.capwords"}'}).load(file, {})
    assert definition.extract("<p>a b") == [{"a": "A B"}]
    with pytest.raises(DefinitionError, match="cannot be called"):
        Project({"SCRAPEKIT_FUNCTIONS": {"cap": "string.digits"}}).load(file, {})


def test_a_file_without_expressions_imports_no_evaluator(write):
    code = (
        "import sys, scrapekit_suite as s; s.load(sys.argv[1]).extract('<p>'); print(*sys.modules)"
    )
    modules = subprocess.check_output(
        [sys.executable, "-c", code, write("a.yaml", "fields: {a: p}")]
    )
    assert not [name for name in (b"simpleeval", b"expressions", b"trafilatura") if name in modules]
