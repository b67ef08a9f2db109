import json

from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite.core.json_source import JsonSource
from scrapekit_suite.core.source import Source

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
    places = JsonSource(source)
    for path, value in walk(document):
        assert decoded_at(source, places.position(path)) == value
        if path and isinstance(path[-1], str):
            assert decoded_at(source, places.key_position(path)) == path[-1]
    assert places.repeated_keys() == []


@given(st.text("{}[],:'\"\\/* a\n"))
def test_any_text_gives_a_place_in_it(text):
    assert 1 <= JsonSource(Source.of(text)).position(("a", 0)).line <= text.count("\n") + 1


def test_json5_and_repeated_keys():
    text = "// {a: 1\n{a: 'it\\'s [', /* b: */ $b: [+1, .5,],\n '\\x61': {c: 1,},}"
    places = JsonSource(Source.of(text, "f"))
    assert str(places.position(("$b", 1))) == "f:2:34"
    assert str(places.position(("a", "c"))) == "f:3:14"
    assert str(places.position(("a", "missing", 3))) == "f:3:10"
    assert [(key, str(at)) for key, at in places.repeated_keys()] == [("a", "f:3:2")]


def test_depth_is_no_obstacle():
    assert JsonSource(Source.of("[" * 10_000)).position((0,) * 9_999).column == 10_000
