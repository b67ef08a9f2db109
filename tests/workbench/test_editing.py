import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.common.tree import plain
from scrapekit_suite.languages.common.yaml_file import read_yaml
from scrapekit_suite.workbench.editing import set_key
from scrapekit_suite.workbench.errors import WorkbenchError
from scrapekit_suite.workbench.replacing import set_selector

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


NUMBER = {"css": ".new", "type": "number"}


@pytest.mark.parametrize(
    ("before", "value", "keeps_type", "after"),
    [
        ("{css: i, re: x, required: true}", ".new", True, "{css: .new, re: x, required: true}"),
        ("{xpath: //i, type: date}", NUMBER, True, "{css: .new, type: date}"),
        ("{css: i, type: date, format: unix}", NUMBER, False, "{css: .new, type: number}"),
        ("{css: i, type: number}", ".new", False, ".new"),
        ("{try: [i, b], from: page, default: 0}", ".new", True, "{css: .new, default: 0}"),
        ("{each: li, hidden: true}", ".new", True, "{each: .new, hidden: true}"),
        ("i", NUMBER, True, "{css: .new, type: number}"),
        (
            "\n    css: i  # why\n    expr: value * 2",
            ".new",
            True,
            "\n    css: .new  # why\n    expr: value * 2",
        ),
    ],
)
def test_a_new_selector_keeps_the_other_keys(before, value, keeps_type, after):
    source = Source("a.yaml", f"fields:\n  b: {before}\n")
    assert set_selector(source, FIELD, value, False, keeps_type) == f"fields:\n  b: {after}\n"


def test_a_link_takes_the_place_of_a_counter_and_keeps_its_limit():
    source = Source("a.yaml", "next: {param: page, max: 5}")
    assert set_selector(source, ("next",), "a.next", False) == "next: {css: a.next, max: 5}"
