import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite.languages.skrapr import escaping
from scrapekit_suite.languages.skrapr.errors import BadValueError
from scrapekit_suite.languages.skrapr.keys import literally, parse_keys
from scrapekit_suite.languages.skrapr.templates import SkraprTemplate
from scrapekit_suite.languages.skrapr.tokens import Tokens, read_elements

ELEMENT = '{"a": {"B": [1e-7, true]}, "x": "{{y}}", "y": "no", "none": null, "xlink:href": "l"}'
TOKENS = Tokens(
    read_elements(ELEMENT), 2, is_data=True, outer=Tokens({"y": "out", "z": "far", "none": "n"})
)


def fill(text, escape, value):
    return escape(SkraprTemplate(text).fill(Tokens({"x": value})))


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("{{x}}|{{{ Y }}}|{{missing}}|{{none}}|{{xlink:href}}", "{{y}}|no|||l"),
        ("{{$index}}{{$ONEBASEDINDEX}}{{../$index}}", "230"),
        ("{{a}} {{a.b.0}} {{this.a.b.1}}", '{"B":[1e-7,true]} 1e-7 true'),
        ("{{z}} {{../y}}", "far out"),
        ("{k:{{y}}} {{{y}} {{a:1}} {{}} {{}y{}}", "{k:no} {no {{a:1}} {{}} {{}y{}}"),
        ("{{#if none}}a{{else}}b{{#unless q}}c{{/unless}}{{/IF}}", "bc"),
    ],
)
def test_tokens(text, result):
    assert escaping.unchanged(SkraprTemplate(text).fill(TOKENS)) == result


@pytest.mark.parametrize(
    "text",
    [
        "{{#if x}}",
        "{{/if}}",
        "{{else}}",
        "{{#if}}{{/if}}",
        "{{#if x}}{{/unless}}",
        "{{#if x}}{{else}}{{else}}{{/if}}",
        "{{#with x}}{{/with}}",
        "{{> part}}",
        "{{lookup a 'b'}}",
        "{{kebaberize a b}}",
    ],
)
def test_a_bad_template(text):
    with pytest.raises(BadValueError):
        SkraprTemplate(text)


@pytest.mark.parametrize(
    ("text", "value", "result"),
    [
        ("{{x}}", "012", '"012"'),
        ("{{x}}", "1\n", r'"1\u000a"'),
        ("5-{{x}}", "-1.5", "5-(-1.5)"),
        ("{{x}}.toFixed()", "1", "(1).toFixed()"),
        ("'it\\'s' + {{x}}", "a", "'it\\'s' + \"a\""),
        ("/* ' */ {{x}} // '\n+ {{x}}", "a", '/* \' */ "a" // \'\n+ "a"'),
        ("s.split(/['/]/)[{{x}}]", "a", 's.split(/[\'/]/)["a"]'),
        ("a / 2 + '/{{x}}'", "a", "a / 2 + '/a'"),
        ("/^{{x}}$/", "a.", r"/^a\u002e$/"),
        ("`{{x}}${ f({k: {{x}} }) }{{x}}`", "a", '`a${ f({k: "a" }) }a`'),
        ("{{#if x}}'{{/if}}{{x}}'", "😀", r"'\ud83d\ude00'"),
    ],
)
def test_javascript(text, value, result):
    assert fill(text, escaping.javascript, value) == result


@given(st.text())
def test_a_javascript_string_holds_exactly_the_value(value):
    assert json.loads(fill('"{{x}}"', escaping.javascript, value)) == value


@given(st.text("'\"`/\\*${}()a \n", max_size=12), st.text())
def test_a_value_adds_no_punctuation_wherever_it_stands(before, value):
    written = escaping.javascript(
        SkraprTemplate("{{x}}").fill(Tokens({"x": value}))._replace(texts=(before, ""))
    )
    assert re.fullmatch(r'"?(\w|\\u)*"?|\(?-?[0-9.]+\)?|\(\?:\)', written[len(before) :], re.ASCII)


@pytest.mark.parametrize(
    ("text", "value", "result"),
    [
        (" {{x}}", "ul > li", " ul > li"),
        ("li:nth-child({{x}})", "12", "li:nth-child(12)"),
        ("#{{x}}", "1a.b", r"#\31 a\2e b"),
        ("#v{{x}}", "1.5", r"#v1\2e 5"),
        ("[k={{x}}]", "7", r"[k=\37 ]"),
        ("[k='{{x}}']", "'], *", r"[k='\27 \5d \2c \20 \2a ']"),
        ("p { opacity: {{x}} }", "0.5", "p { opacity: 0.5 }"),
    ],
)
def test_css(text, value, result):
    assert fill(text, escaping.selector, value) == result


def test_a_file_name():
    assert fill("shots/{{x}}.png", escaping.file_name, "../a\\b") == "shots/.._a_b.png"


def spelled(text):
    return ["+".join((*s.modifiers, s.key)) for s in parse_keys(text) for _ in range(s.times)]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("a É}", ["a", " ", "É", "}"]),
        ("^+{left 2}x", ["Control+Shift+ArrowLeft"] * 2 + ["x"]),
        ("{{}{}}{+}+{!}", ["{", "}", "+", "Shift+!"]),
        ("a!#", ["a", "!", "#"]),
        ("{BS}{pgdn}{F12}{Tab 0}", ["Backspace", "PageDown", "F12"]),
    ],
)
def test_keys(text, keys):
    assert spelled(text) == keys


@pytest.mark.parametrize("text", ["{", "a{Enter", "{}", "{F13}", "{Left x}", "{Left 99999}"])
def test_bad_keys(text):
    with pytest.raises(BadValueError):
        parse_keys(text)


@given(st.text("+^!#{} aé\n3"))
def test_a_value_is_typed_literally(value):
    assert spelled(literally(value)) == list(value)


@given(st.text("{}#/ifelsx.$ '", max_size=30))
def test_any_text_parses_or_is_refused(text):
    for parse in (parse_keys, SkraprTemplate):
        try:
            parse(text)
        except BadValueError as error:
            assert error.hint
