"""Each thing that DataTreeGrab gets wrong, with the right result."""

import json
from datetime import UTC, date, datetime, time
from threading import Event

import pytest

from scrapekit_suite.datadef import Engine, Flag, HtmlTree, PageError, Status

ALL = {"path": "all"}


def tops(page):
    return [(node.tag, node.text, node.tail) for node in HtmlTree(page).root.children]


def call(funcid, *data, **more):
    return {"funcid": funcid, "data": data, **more}


def test_json_text_a_byte_order_mark_and_an_empty_page(compiled):
    definition = compiled([ALL])
    assert definition.extract("\ufeff [1]").rows == [[1]]
    assert definition.extract("\ufeff<p>a</p>").rows == [["a"]]
    with pytest.raises(PageError) as caught:
        definition.extract(" \n")
    assert caught.value.status is Status.EMPTY_PAGE


def test_objects_keep_their_order(compiled):
    assert compiled([ALL]).extract('{"z": 1, "a": 2, "m": 3}').rows == [[1], [2], [3]]
    assert compiled([ALL], url=[["v"]]).request({"v": {"z": 1, "a": 2}}).url == "1,2"


def test_several_top_level_elements():
    assert tops("<p>a</p><p>b</p><!-- c -->") == [("p", "a", ""), ("p", "b", "")]
    assert tops('<meta><html lang="x"><p>a</p>') == [
        ("meta", "", ""),
        ("html", "", ""),
        ("p", "a", ""),
    ]


def test_odd_markup_loses_no_text():
    assert tops("<p><> &#X41;<![foo]> &#; &#x</p>end") == [("p", "<> A &#; &#x", "end")]


def test_unknown_entities_are_kept():
    assert tops("<p>AT&T x it&apos;s &apos &check;</p>") == [("p", "AT&T x it's &apos ✓", "")]


def test_void_names_are_found_afresh_for_each_page(compiled):
    assert tops("<img\nsrc=x>t<p>a < b</p>") == [("img", "", "t"), ("p", "a < b", "")]
    definition = compiled([{"tag": "li"}])
    assert [definition.extract(page).rows for page in ("<li>a", "<li>a</li>")] == [[[""]], [["a"]]]


def test_attribute_names_ignore_case(compiled):
    page = "<p id=a>1</p><p id=b>2</p>"
    assert compiled([{"tag": "p", "attrs": {"ID": "a"}}]).extract(page).rows == [["1"]]
    assert compiled([{"tag": "p", "notattrs": {"ID": "a"}}]).extract(page).rows == [["2"]]


def test_the_root_has_no_parent(compiled):
    assert compiled([{"key": "a"}], [{"path": "parent"}]).extract({"a": 1}).rows == [[1, None]]


def test_each_row_has_its_own_links(compiled):
    following = [{"path": "parent"}, {"index": {"link": 1, "calc": ["plus", 1]}}]
    definition = compiled([{"tag": "i", "select": "index", "link": 1}], following)
    assert definition.extract("<i>a</i><i>b</i><i>c</i>").rows == [[0, "b"], [1, "c"], [2, None]]


def test_one_named_group_is_a_list_of_it(compiled):
    definition = compiled([{"tag": "p"}], [{"name": {}, "tag": "b", "default": "none"}])
    assert definition.extract("<p>n<b>v</b></p>").rows == [["n", [{"n": ["v"]}]]]


def test_stripping_trims_first(read, field):
    assert read("  ab cd  ", {"lstrip": "AB"}) == "cd"
    assert read("  ab cd  ", {"rstrip": "CD"}) == "ab"
    assert [field(call(n, "  ab cd  ", part)) for n, part in ((0, "cd"), (1, "ab"))] == ["ab", "cd"]


def test_split_joins_with_the_matched_separator(read):
    assert read("a.b.c", {"split": ["\\.", 0, 1]}) == "a.b"
    assert read("a;b,c", {"split": ["[,;]", 1, 2]}) == "b;c"


@pytest.mark.parametrize("kind", ["string", "lower", "upper", "capitalize", "bool"])
def test_null_is_not_the_text_none(read, field, kind):
    assert read(None, {"type": kind}) is None
    assert field({"varid": 1, "regex": "(x)", "type": kind, "default": "d"}, "a") == "d"


def test_days_are_those_of_the_definitions_zone(read, compiled):
    zone = {"timezone": "Asia/Tokyo"}
    assert read(72000, {"type": "datestamp"}, **zone) == date(1970, 1, 2)
    definition = compiled([ALL], url=[11], url_date_type=1, **zone)
    assert definition.request(today=date(1970, 1, 2)).url == str(15 * 3600)


def test_the_twelve_hour_clock(read):
    texts = ["8:30 pm", "12 AM", "12:05pm", "8:30", "20:30"]
    got = [read(text, {"type": "time", "time-type": [12]}) for text in texts]
    assert got == [time(20, 30), time(0), time(12, 5), time(8, 30), time(20, 30)]
    assert read("1 NM", {"type": "time"}, time_type=[12, "vm", "nm"]) == time(13)


def test_filters_leave_no_null_nodes(compiled):
    step, filters = {**ALL, "member-off": "f"}, {"value_filters": {"f": [1, 3]}}
    assert compiled([step], **filters).extract([1, 2, 3]).rows == [[1], [3]]
    page = [{"k": "a", "v": [1, 2, 3]}, {"k": "b", "v": [2, 4]}]
    several = compiled([ALL, {"key": "k"}], [{"key": "v"}, step], **filters)
    assert several.extract(page).rows == [["a", [1, 3]]]
    named = compiled(
        [ALL, {"key": "k"}], [{"key": "v"}, {**step, "name": {"value": "n"}}], **filters
    )
    assert named.extract(page).rows == [["a", [{"n": [1, 3]}]]]


def test_without_values_the_items_are_the_rows(compiled, loaded):
    assert compiled([ALL]).extract([7]).items == [[7]]
    assert loaded({"data": {"key-path": [ALL], "values": []}}).extract("[7]") == [{"row": [7]}]


def test_a_literal_field(field):
    assert field({"value": 5}) == 5
    assert field({"value": "", "default": "d"}) is None


def test_an_invalid_argument_keeps_its_place(field):
    assert field(call(7, False, {"varid": 99}, "no")) == "no"


def test_path_parts_by_a_list(field):
    assert field(call(3, "a/b/c", [0, -1])) == "a/c"


def test_an_end_before_its_start_is_on_the_next_day(compiled):
    paths = [[{"value": text, "type": "time"}] for text in ("00:15", "23:30")]
    stop = call(4, None, {"varid": 1}, 0, {"varid": 2})
    result = compiled([ALL], *paths, values={"stop": stop}).extract([0], today=date(2024, 2, 29))
    assert result.items == [{"stop": datetime(2024, 3, 1, 0, 15, tzinfo=UTC)}]


def test_a_look_up_leaves_the_row_alone(compiled):
    values = {"found": call(10, {"varid": 1}, [1, 2], "b"), "keys": {"varid": 1}}
    result = compiled([ALL], [{"value": ["A", "B"]}], values=values).extract([0])
    assert result.items == [{"found": 2, "keys": ["A", "B"]}]


def test_removing_text(field):
    assert field(call(12, "The (HD) News (HD)", "(HD)")) == "The News"


def test_a_variable_may_be_a_number(compiled):
    assert compiled([ALL], url=["/", ["id"]]).request({"id": 0}).url == "/0"


def test_the_check_knows_the_whole_language(scrapekit, write):
    paths = [[{"path": 1, "type": kind}] for kind in ("lower", "upper", "capitalize")]
    paths.append([{"type": "str-list", "omit-empty-list-items": True}])
    definition = {
        "url": ["http://localhost/", 11],
        "url-date-type": 2,
        "url-weekdays": list("mtwtfss"),
        "url-relative-weekdays": {"today": 0},
        "data": {"key-path": [{"tag": "p", "node": 1}], "values2": paths},
        "values": {"a": call(1, "x"), "b": call(12, "x")},
    }
    write("good.json", json.dumps(definition))
    write("bad.json", json.dumps(definition).replace('"node": 1', '"node": 2'))
    good, bad = scrapekit("check", "good.json"), scrapekit("check", "bad.json")
    assert (good.status, good.log) == (0, "good.json: ok\n")
    assert (bad.status, bad.log.count("error: no earlier step stores node 1")) == (1, 3)


def test_backslashes_offsets_and_floats(compiled, read):
    definition = compiled([{"tag": "a", "attr": "t"}], raw={"unquote_html": ['t="(.*?)" x']})
    assert definition.extract(r'<a t="\d "\1"" x></a>').rows == [[r'\d "\1"']]
    step = {"type": "datetimestring", "datetimestring": "%Y-%m-%d %H %z"}
    assert read("2024-01-01 12 +0530", step) == datetime(2024, 1, 1, 6, 30, tzinfo=UTC)
    assert read(0.1 + 0.2, {"type": "string"}) == "0.30000000000000004"


def test_flags_abort_and_the_callers_date(compiled, queue):
    abort = Event()
    abort.set()
    result = compiled([ALL], "no list").extract([1], abort=abort)
    assert (result.status, result.flags) == (-1, Flag.BAD_VALUE_PATH)
    paths = [[{"value": "next", "type": "relative-weekday"}], [{"value": "2001", "type": "date"}]]
    definition = {"relative-weekdays": {"next": 1}, "data": {"key-path": [ALL], "values": paths}}
    engine = Engine(today=date(2000, 5, 6), warning_queue=queue)
    assert engine.compile(definition).extract([0]).rows == [[0, date(2000, 5, 7), date(2001, 5, 6)]]


def test_the_check_goes_through_a_whole_source_file(scrapekit, write):
    good, bad = (
        {"data": {"key-path": [{"tag": "p", "node": node}], "values2": [[{"path": 1}]]}}
        for node in (1, 2)
    )
    write("source.json", json.dumps({"bad": bad, "good": good}))
    done = scrapekit("check", "source.json")
    assert (done.status, done.log.count(": error: ")) == (1, 1)
    assert "source.json#good: ok" in done.out + done.log
