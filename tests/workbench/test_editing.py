import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.common.tree import plain
from scrapekit_suite.languages.common.yaml_file import read_yaml
from scrapekit_suite.workbench.editing import set_key
from scrapekit_suite.workbench.errors import WorkbenchError

FIELD, EACH = ("fields", "b"), ("each",)


@pytest.mark.parametrize(
    ("before", "path", "after"),
    [
        ("start: x", FIELD, "start: x\nfields:\n  b: .new"),
        ("Fields:  # why\n", FIELD, "Fields:  # why\n  b: .new\n"),
        (
            "fields:\n    a:   # one\n        css: i\n\n# links\nnext: a\n",
            FIELD,
            "fields:\n    a:   # one\n        css: i\n    b: .new\n\n# links\nnext: a\n",
        ),
        ("fields:\n\ta: i\n", FIELD, "fields:\n\ta: i\n\tb: .new\n"),
        ("fields:\n  B: i\n", FIELD, "fields:\n  B: i\n  b: .new\n"),
        ("start:\n- x\n- y\n", EACH, "start:\n- x\n- y\neach: .new\n"),
        ("a: 1\n# values\nfields: {}\n", EACH, "a: 1\neach: .new\n# values\nfields: {}\n"),
        ("each: '#a # b'   # rows\nb: 1", EACH, "each: .new   # rows\nb: 1"),
        ("each:\n  table: t\nb: 1", EACH, "each: .new\nb: 1"),
        ("each:  # rows\n  table: t\nb: 1", EACH, "each: .new  # rows\nb: 1"),
        ("fields: {}", FIELD, "fields: {b: .new}"),
        ("fields: {a: '}', c: it's}  # x", FIELD, "fields: {a: '}', c: it's, b: .new}  # x"),
        ("fields: {b: {css: i}, c: u}", FIELD, "fields: {b: .new, c: u}"),
        ("fields: {\n  a: i  # x\n}", FIELD, "fields: {\n  a: i,  # x\n  b: .new\n}"),
        (
            "pages:\n  - match: a\n  - match: b\n",
            ("pages", 0, *FIELD),
            "pages:\n  - match: a\n    fields:\n      b: .new\n  - match: b\n",
        ),
        (
            "pages:\n- fields: {a: i}\n",
            ("pages", 0, *EACH),
            "pages:\n- fields: {a: i}\n  each: .new\n",
        ),
        ("pages:\n  match: a\n", ("pages", 0, *EACH), "pages:\n  match: a\n  each: .new\n"),
    ],
)
def test_only_the_key_changes(before, path, after):
    assert set_key(Source("a.yaml", before), path, ".new") == after


def test_json_stays_json():
    edited = set_key(Source("a.json", '{\n\t"start": "x"\n}\n'), FIELD, {"css": "a"})
    assert edited == '{\n\t"start": "x",\n\t"fields": {"b": {"css": "a"}}\n}\n'


def test_what_other_rules_share_is_left_to_the_user():
    shared = Source("a.yaml", "pages:\n- fields: &same\n    a: i\n- fields: *same\n")
    with pytest.raises(WorkbenchError, match=r"write it yourself: b: \.new"):
        set_key(shared, ("pages", 1, *FIELD), ".new")


WORDS = st.text("aT1.e #:,[]{}'\"\\&*!|>%@-?~=é\t\u2028", min_size=1, max_size=8)


@settings(max_examples=80)
@given(st.sampled_from(["fields:\n  z: i\n", "fields: {z: i}"]), WORDS, WORDS, st.booleans())
def test_any_name_and_selector_are_read_back(text, name, selector, is_mapping):
    value = {"css": selector} if is_mapping else selector
    edited = set_key(Source("a.yaml", text), ("fields", name), value)
    read = plain(read_yaml(Source("a.yaml", edited)))
    assert read == {"fields": {"z": "i", name: value}}
