import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite import DefinitionError
from scrapekit_suite.languages.scrapekit.words import read_name, read_words
from scrapekit_suite.scrapekit import Engine


def words(line):
    return [word.text for word in read_words(line)]


def problems(script):
    with pytest.raises(DefinitionError) as caught:
        Engine().compile(script)
    return caught.value.problems


def place(problem):
    return problem.position.line, problem.position.column


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('href=" page#top a\\"b', ['href="', "page#top", 'a\\"b']),
        ('"a  b"\t""', ["a  b", ""]),
        ('"a"b', ["a", "b"]),
        ('"a""b"', ["a", "b"]),
        (r'"\"x\""', ['"x"']),
        (r'"\n" "\\" x', [r"\n", r"\\", "x"]),
        (r'"\\\"" x', [r'\\"', "x"]),
        (r'"C:\" x', ["C:\\", "x"]),
        (r'"a\"b\"c d', ['a"b\\', "c", "d"]),
        ('"> x', ['">', "x"]),
        ('x "', ["x", '"']),
        ('"a b\\', ['"a', "b\\"]),
    ],
)
def test_words(line, expected):
    assert words(line) == expected


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (":step two # note", "step two"),
        ("@c#", "c#"),
        ("@#x", "#x"),
        ("@ #x", ""),
        ("@", ""),
        ('@  "a # b" rest', "a # b"),
        (':"open quote', '"open'),
        (':say "hi"\t# note', 'say "hi"'),
    ],
)
def test_names(line, name):
    assert read_name(line, 1) == name


@pytest.mark.parametrize(
    ("line", "parameters"),
    [
        ("AssignConst #fff colour # white", ("#fff", "colour")),
        ("AssignConst # # #", ("#", "#")),
        ('PopIntoVar a "#b" #c', ("a", "#b")),
        ('PopIntoVar "a"#b', ("a",)),
        ("PopIntoVar a b#c", ("a", "b#c")),
        ('Pop # "', ()),
    ],
)
def test_a_comment_starts_only_after_the_required_parameters(line, parameters):
    (rule,) = Engine().compile(f"@main\n{line}").functions["main"].rules
    assert rule.parameters == parameters


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_byte_order_mark_line_endings_and_tabs(ending):
    lines = ["\ufeff@main", "", "\t# note", "\tAssignConst\tx\ty\t"]
    assert Engine().compile(ending.join(lines)).run("") == {"y": "x"}
    assert [place(each) for each in problems(ending.join([*lines, "\tFetch"]))] == [(5, 2)]


def test_other_separators_do_not_end_a_line():
    assert Engine().compile('@main\nAssignConst "a\u2028b\fc" x').run("") == {"x": "a\u2028b\fc"}


def test_every_error_is_reported_in_order_with_a_hint():
    found = problems("Pop\n@other\n  PushBetwen a b c\n  Goto\nzzz")
    assert [place(problem) for problem in found] == [(1, 1), (3, 3), (4, 3), (5, 1)]
    assert "@main" in found[0].hint
    assert found[1].hint == "did you mean 'PushBetween'?"
    assert found[2].message == "Goto needs 1 parameter, but has 0"
    assert found[2].hint == "write it as: Goto label"
    assert "AssignConst" in found[3].hint


@pytest.mark.parametrize(("script", "hint"), [("", "add a line"), ("\n@Main", "rename 'Main'")])
def test_missing_main(script, hint):
    (problem,) = problems(script)
    assert place(problem) == (1, 1)
    assert hint in problem.hint


def test_a_replaced_function_is_still_checked():
    assert [place(problem) for problem in problems("@main\nFetch\n@main")] == [(2, 1)]


@pytest.mark.parametrize(
    ("script", "where", "message", "hint"),
    [
        ("@main\n@main", (2, 1), "replaces the one on line 1", "rename"),
        ("@main\n:a\n Label a", (3, 2), "also on line 2", "rename"),
        ("@main\nGoto dnoe\n:done", (2, 6), "no label 'dnoe'", "'done'"),
        ("@main\nIfFailure :x\n@f\n:x", (2, 11), "no label ':x'", "add a line ':x'"),
        ("@main\nCall rwo\n@row", (2, 6), "no function 'rwo'", "'row'"),
        ("@main\nPushBetween a Include b", (2, 15), "means 'exclude'", "'include'"),
        ("@main\nPushBetween a include b includeToEOF", (2, 25), "means 'exclude'", "fifth"),
        ("@main\nPushBetween a include b include toEOF", (2, 33), "is ignored", "includeToEOF"),
        ("@main\nAssignConst two words x y", (2, 25), "ignores 'y'", "quotes"),
        (":stray\n@main", (1, 1), "is ignored", "move it"),
    ],
)
def test_warnings(script, where, message, hint):
    (warning,) = Engine().compile(script).warnings
    assert place(warning) == where
    assert message in warning.message
    assert hint in warning.hint


def test_a_sound_script_has_no_warnings():
    script = "@main\nGoto :a # on\n:a\nCall f\nPushBetween a include b exclude includeToEOF\n@f"
    assert Engine().compile(script).warnings == ()


@given(st.lists(st.text('ab "#\t')), st.sampled_from(["", " ", "\t "]))
def test_quoted_words_read_back(texts, gap):
    assert words(gap.join('"' + text.replace('"', '\\"') + '"' for text in texts)) == texts


@given(st.text("ab\\#\t \u00a0"))
def test_a_line_without_quotes_splits_at_whitespace(line):
    assert words(line) == line.split()


PIECES = ["@main\n", "\n", "\r", *' "\\#:@a', "Pop ", "Goto ", "Call ", "PushBetween ", "Label "]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_compiles_or_has_problems_that_point_into_it(text):
    try:
        found = Engine().compile(text).warnings
    except DefinitionError as error:
        found = error.problems
        assert found
    assert [place(problem) for problem in found] == sorted(place(problem) for problem in found)
    for problem in found:
        assert problem.hint
        assert 1 <= problem.position.column <= len(problem.position.line_text) + 1
