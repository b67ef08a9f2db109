import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapekit_suite import DefinitionError, load
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.zscrape.syntax import parser_in

BLANKS = st.lists(st.sampled_from([" ", "\n", "\t", "// a; b)\n", "/* ; ' */"]), max_size=3)
FUNCTIONS = [
    "function ($) { return '; //'; }",
    "async function named() { await 1; }",
    "(function () {})",
    "$ => $('a').text()",
    "async ($, window) => ({a: /;/})",
]


@settings(max_examples=25)
@given(BLANKS, st.booleans(), st.sampled_from(FUNCTIONS), st.sampled_from(["", ";"]), BLANKS)
def test_the_function_is_found_whatever_surrounds_it(before, exported, function, end, after):
    text = "".join([*before, "module.exports = " * exported, function, end, *after])
    assert f"return ({function}" in parser_in(Source.of(text))


@settings(max_examples=25)
@given(st.text("function(){}=>;/*'`$a \n", max_size=30))
def test_any_text_loads_or_is_refused_with_a_place(text):
    try:
        parser_in(Source.of(text))
    except DefinitionError as error:
        assert 1 <= error.line <= text.count("\n") + 1


@pytest.mark.parametrize(
    ("text", "line", "column", "said"),
    [
        ("// one\nfunction ($) {\n  return 1 +;\n}", 3, 13, "Unexpected token ';'"),
        ("\ufeff/* é */ $ => $ $\r\n", 1, 16, "SyntaxError"),
        ("function ($) {\n  return 1;\n", 2, 12, "end of input"),
        ("function a() {}\nfunction b() {}", 2, 1, "SyntaxError"),
        ("\n{a: 1}", 2, 1, "not a function"),
        ("(function () { throw 1 })()", 1, 1, "not a function"),
        ("[1].map(a => a)", 1, 1, "not a function"),
        ("zscrape.scraper.other", 1, 1, "not a function"),
    ],
)
def test_a_broken_file_is_a_load_error(write, text, line, column, said):
    with pytest.raises(DefinitionError, match=said) as caught:
        load(write("broken.js", text.encode()))
    position = caught.value.problems[0].position
    assert (position.file[-9:], position.line, position.column) == ("broken.js", line, column)


def test_every_bad_option_is_named(write):
    options = {"headers": '{"a": "b\\nc"}', "maxlength": "big", "timeout": 0, "timout": 1}
    with pytest.raises(DefinitionError, match="did you mean 'timeout'") as caught:
        load(write("a.js", "1 +"), options)
    assert len(caught.value.problems) == 5
