import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite import DefinitionError
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.common.json_file import JsonFile
from scrapekit_suite.languages.common.json_tree import json_tree
from scrapekit_suite.languages.common.nesting import nesting_of
from scrapekit_suite.languages.common.tree import plain

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=12,
)


def walk(value, path=()):
    yield path, value
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from walk(member, (*path, key))


def decoded_at(source, position):
    rest = "\n".join(source.lines[position.line - 1 :])[position.column - 1 :]
    return json.JSONDecoder().raw_decode(rest)[0]


@given(VALUES, st.sampled_from([None, 2, "\t"]), st.booleans())
def test_every_value_and_key_is_found(document, indent, ascii_only):
    source = Source.of(json.dumps(document, indent=indent, ensure_ascii=ascii_only))
    file = JsonFile(source)
    assert plain(file.root) == file.data == document
    for path, value in walk(document):
        assert decoded_at(source, file.position(path)) == value
        if path and isinstance(path[-1], str):
            assert decoded_at(source, file.key_position(path)) == path[-1]
    assert file.repeated_keys() == []


@given(st.recursive(st.text('[]{}"\\é'), lambda inner: st.lists(inner), max_leaves=12))
def test_nesting_counts_no_bracket_inside_a_string(document):
    deepest = max(len(path) + isinstance(value, list) for path, value in walk(document))
    assert nesting_of(json.dumps(document, ensure_ascii=False)) == deepest


@given(st.text("{}[],:'\"\\/* a\n"))
def test_any_text_gives_a_place_in_it(text):
    assert 1 <= json_tree(Source.of(text)).position.line <= text.count("\n") + 1


def test_json5_and_repeated_keys():
    text = "// {a: 1\n{a: 'it\\'s [', /* b: */ $b: [+1, .5,],\n '\\x61': {c: 1,},}"
    file = JsonFile(Source.of(text, "f"), allow_json5=True)
    assert str(file.position(("$b", 1))) == "f:2:34"
    assert str(file.position(("a", "c"))) == "f:3:14"
    assert str(file.position(("a", "missing", 3))) == "f:3:10"
    assert [(key.text, str(key.position)) for key in file.repeated_keys()] == [("a", "f:3:2")]


@pytest.mark.parametrize("depth", [101, 10_000])
def test_deep_nesting_is_refused(depth):
    with pytest.raises(DefinitionError, match="nested too deeply"):
        JsonFile(Source.of("[" * depth + "]" * depth))


def test_a_correct_file_builds_no_tree():
    file = JsonFile(Source.of("[" * 100 + "]" * 100))
    assert file.repeated_keys() == []
    assert "root" not in vars(file)


def test_a_no_break_space_is_a_space_outside_strings():
    file = JsonFile(Source.of('{\n\xa0\xa0"a":\xa0"1\xa0kg"\xa0}'))
    assert file.data == {"a": "1\xa0kg"}
    assert str(file.position(("a",))) == "<text>:2:8"


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ('{"a": 1,\n}', "1:8", "a comma before a closing bracket"),
        ("[1, 2, ]", "1:6", "a comma before a closing bracket"),
        ('{"a": 1\n\n "b": 2}', "1:8", "a comma is missing"),
        ('{\n// note\n"a": 1}', "2:1", "a comment"),
        ("{'a': 1}", "1:2", "the wrong kind of quote"),
        ('{"a": “b”}', "1:7", "the wrong kind of quote"),
        ('{"a": "\\d"}', "1:8", "an unknown escape"),
        ('{"a": "b\n}', "1:9", "the line ends too early"),
        ('{"a": [1', "1:9", "the file ends too early"),
        ('{"a": yes}', "1:7", "unexpected character"),
    ],
)
def test_a_syntax_error_reads_the_same_on_every_python(text, place, message):
    with pytest.raises(DefinitionError) as caught:
        JsonFile(Source.of(text, "f"))
    assert str(caught.value).splitlines()[0] == f"f:{place}: error: not valid JSON: {message}"
