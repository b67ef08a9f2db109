import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapekit_suite import DefinitionError, load
from scrapekit_suite.datadef import Engine, PageError
from tests.support import ROOT, read_lines

ALL = {"path": "all"}


def test_every_error_has_its_place(write):
    path = write(
        "bad.json",
        """
        {"data": {
          "key-path": [{"path": "parnet"}, {"tag": "p", "node": 1}],
          "values": [[{"path": 2}],
                     [{"index": {"link": 1}}]]}}
        """,
    )
    with pytest.raises(DefinitionError) as caught:
        load(path)
    assert [
        (p.position.line, p.position.column, p.message, p.hint) for p in caught.value.problems
    ] == [
        (2, 17, "'path' cannot be 'parnet'", "did you mean 'parent'?"),
        (3, 16, "no earlier step stores node 2", 'add "node": 2 to one, or use one of 1'),
        (4, 26, "no earlier step stores link 1", 'add "link": 1 to one'),
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"data": {"keypath": [{"tag": "p"}]}}', "did you mean 'key-path'"),
        ('{"dta": {}}', "did you mean 'data'"),
        ('{"data": {},}', "1:12: error: not valid JSON: a comma"),
        ("[]", "is a JSON object"),
        ('{"data": ' + "[" * 200 + "]" * 200 + "}", "too deeply: the limit is 100 levels"),
        ('{"data": ' + "[" * 10_000, "too deeply: the limit is 100 levels"),
        (json.dumps({"data": {"key-path": [ALL] * 2000}}), "more than 100 steps"),
    ],
    ids=range(7),
)
def test_what_cannot_run_is_refused(write, text, said):
    with pytest.raises(DefinitionError, match=said):
        load(write("bad.json", text), language="datadef")


@pytest.mark.parametrize(
    ("step", "top", "said"),
    [
        ({"atr": "x"}, {}, "did you mean 'attr'?"),
        ({"type": "integer"}, {}, "it cannot be 'integer'"),
        ({"select": "key"}, {}, "it cannot be 'key'"),
        ({"key": "a"}, {}, "'key' has no effect"),
        ({"path": "all"}, {}, "'tag' has no effect"),
        ({"value": 1, "attr": "a"}, {}, "'attr' has no effect"),
        ({"time-splitter": "h"}, {}, "'time-splitter' has no effect"),
        ({"multiplier": "2"}, {}, "make it a whole number"),
        ({"sub": ["(", ""]}, {}, "regular expression cannot be used"),
        ({"sub": ["a", "\\2"]}, {}, "replacement cannot be used"),
        ({"split": ["/"]}, {}, "this 'split' is ignored"),
        ({"split": ["/", 0, "1"]}, {}, "a position of this 'split' is ignored"),
        ({"select": None}, {}, "because it is null"),
        ({"tag": ["p", "a"]}, {}, "write 'tags'"),
        ({"tag": []}, {}, "matches nothing"),
        ({"tag": "div > p"}, {}, "no tag can be named"),
        ({"attrs": {"a": {"not": 1, "or": 2}}}, {}, "unknown keyword 'or'"),
        ({"ascii-replace": ["_", "-"]}, {}, "not used as written"),
        ({"type": "datetimestring", "datetimestring": "%Q"}, {}, "can read no date"),
        ({"type": "datetimestring"}, {"datetimestring": "%H:%H"}, "can read no date"),
        ({"type": "date", "date-sequence": ["d", 2]}, {}, "is no name"),
        ({"type": "relative-weekday"}, {"relative_weekdays": {"a": "1"}}, "a whole number"),
        ({}, {"raw": {"data-format": "jsn"}}, "did you mean 'json'?"),
        ({}, {"raw": {"text_replace": [["a", "b", "c", "d"]]}}, "only two entries count"),
        ({}, {"autoclose_tags": [["br"]]}, "is no name"),
        ({}, {"default_item_count": "5"}, "make it a whole number"),
        ({}, {"data": {"today": "p"}}, "make it a list"),
        ({}, {"url": 4}, "make it text or a list"),
        ({}, {"url": ["u", [11, 1]]}, "by default 'offset'"),
        ({"name": {}}, {}, "outside value paths"),
        ({"member-off": "chanel"}, {"value_filters": {"channel": [1]}}, "did you mean 'channel'?"),
        ({"member-off": "f"}, {"value_filters": {"f": []}}, "the filter 'f' is empty"),
        ({"type": "time", "time-type": [13]}, {}, "'time-type' is ignored"),
        ({"type": "date"}, {"month_names": ["jan"]}, "it needs 13"),
        ({}, {"timezone": "Europe/Amsterdm"}, "did you mean 'Europe/Amsterdam'?"),
        ({}, {"raw": {"text_replace": [["a"]]}}, "write [regex, replacement]"),
        ({}, {"values": {"a": {"varid": 1}}}, "no row has an entry 1"),
        ({}, {"values": {"a": {"funcid": 13, "data": []}}}, "no link function 13"),
        ({}, {"values": {"a": {"funcid": 101, "data": []}}}, "101 has no hook"),
        ({}, {"values": {"a": {"funcid": 2}}}, "has no 'data'"),
        ({}, {"url": "u", "url_data": {"page": 1}}, 'for the number write "1"'),
        ({}, {"url": "u", "url_header": {}, "accept_header": "a"}, "'accept-header' has no effect"),
    ],
)
def test_likely_mistakes_are_warnings(compiled, step, top, said):
    key_path = [{"tag": "p", "--remark--": "", **step}]
    (warning,) = compiled(key_path, data_format="html", **top).warnings
    assert said in warning.render()


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ({"iter": []}, "an empty 'iter' gives no rows"),
        ({"key-path": [ALL], "values": [], "sort": [{"path": [], "childkeys": []}]}, "sort rule"),
    ],
)
def test_an_empty_list_that_cannot_be_meant(loaded, data, said):
    (warning,) = loaded({"data": data}).warnings
    assert said in warning.message


def test_a_repeated_keyword(write):
    path = write("def.json", '\ufeff{"data": {"values": [],\r\n"key-path": [{}], "values": []}}')
    (warning,) = load(path).warnings
    assert (warning.position.line, warning.message) == (2, "'values' is given again")


def places_in(value):
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield value, key
            yield from places_in(member)


ODD = [
    None,
    True,
    0,
    -1,
    11,
    2.5,
    10**30,
    "",
    "(",
    [],
    [[]],
    [None, {}],
    {},
    {"link": 1},
    {"not": {}},
]


@given(
    st.sampled_from(read_lines(ROOT / "tests/cases/datadef.jsonl")),
    st.randoms(use_true_random=False),
)
@settings(max_examples=400)
@pytest.mark.filterwarnings("ignore::scrapekit_suite.datadef.DataTreeWarning")
def test_a_damaged_definition_is_refused_or_runs(case, random):
    definition = json.loads(json.dumps(case["definition"]))
    owner, key = random.choice(list(places_in(definition)))
    owner[key] = random.choice(ODD)
    try:
        compiled = Engine().compile(definition)
        if "page" in case:
            assert all(isinstance(row, list) for row in compiled.extract(case["page"]).rows)
        else:
            assert isinstance(compiled.request(case["variables"]).url, str)
    except DefinitionError as error:
        assert all(problem.hint for problem in error.problems)
    except PageError as error:
        assert error.message


def test_a_null_accept_header_is_the_usual_way_to_send_none(loaded):
    definition = {"url": "u", "accept-header": None, "data": {"key-path": [ALL], "values": []}}
    assert loaded(definition).warnings == ()
