import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from threading import Event

import pytest

from scrapekit_suite import DefinitionError, datadef
from scrapekit_suite.datadef import Engine, HtmlTree, Severity, Status, filter_warnings

ALL = {"path": "all"}
NUMBERS = {"data": {"key-path": [{**ALL, "type": "int"}], "values": []}}


def test_link_hooks(field, queue):
    def hook(funcid, arguments, default):
        return {"echo": [funcid, arguments, default], "hand over": {"fid": 2}}[arguments[0]]

    engine = {"link_functions": {"100": hook}, "warning_queue": queue}
    calls = [
        {"funcid": 100, "data": [word, 1], "default": "d"} for word in ("echo", "hand over", "?")
    ]
    got = [field(call, engine=engine) for call in calls]
    assert got == [[100, ["echo", 1], "d"], "hand over1", "d"]
    assert [said.partition(": ")[2] for said, *_ in queue] == [
        "link function 100 failed with KeyError"
    ]


@pytest.mark.parametrize(("funcid", "warned"), [(199, 1), (200, 0)])
def test_only_hooks_below_200_must_give_something(field, queue, funcid, warned):
    engine = {"link_functions": {funcid: lambda *_: ""}, "warning_queue": queue}
    assert field({"funcid": funcid, "data": []}, engine=engine) is None
    assert len(queue) == warned


def test_url_hooks(compiled):
    hooks = {
        100: lambda funcid, arguments: f"{funcid}{arguments}",
        101: lambda funcid, arguments, variables: variables["v"],
    }
    definition = compiled([ALL], url=[[100, 1], 101], engine={"url_functions": hooks})
    assert definition.request({"v": "!"}).url == "100[1]!"
    with pytest.raises(DefinitionError, match="URL function 101 gave nothing"):
        definition.request({"v": None})
    with pytest.raises(DefinitionError, match="URL function 101 failed: KeyError"):
        definition.request()


@pytest.mark.parametrize(
    "arguments",
    [
        {"link_functions": {12: print}},
        {"link_functions": {"x": print}},
        {"link_functions": {100: print, "100": print}},
        {"link_functions": {100: "print"}},
        {"link_functions": [print]},
        {"url_functions": {100: lambda only: 1}},
        {"value_filters": {"f": "a"}},
        {"timezone": "Mars/Olympus"},
        {"today": "2024-01-01"},
    ],
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises((TypeError, ValueError)):
        Engine(**arguments)


def test_the_callers_zone_wins(read):
    top = {"timezone": "Asia/Tokyo", "engine": {"timezone": "europe/dublin"}}
    moment = read("2024-10-27 01:30:00", {"type": "datetimestring"}, **top)
    assert moment == datetime(2024, 10, 27, 1, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("category", "data", "top"),
    [
        (datadef.ConversionWarning, {"keypath": 1}, {}),
        (datadef.DataWarning, {"sort": [{"path": "gone", "childkeys": 0}]}, {}),
        (datadef.ParseWarning, {"init-path": [{"key": "gone"}]}, {}),
        (datadef.CalcWarning, {"values": [[{"value": "x", "type": "time"}]]}, {}),
        (datadef.LinkWarning, {}, {"values": {"a": {"varid": 0, "type": "int"}}}),
    ],
)
def test_warning_categories(category, data, top):
    definition = {"data": {"key-path": [{"key": 0}], "values": [], **data}, **top}
    with pytest.warns(datadef.DataTreeWarning) as heard:
        Engine(caller=7).compile(definition).extract(["x"])
    assert [(w.category, w.filename, w.message.caller) for w in heard] == [
        (category, "<data_def>", 7)
    ]


def test_warnings_are_filtered_by_severity_and_caller():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        filter_warnings("error", severity=Severity.SERIOUS | Severity.BAD_DEFINITION)
        filter_warnings("error", datadef.CalcWarning, "a value", severity=4, caller=1)
        assert Engine(caller=11).compile(NUMBERS).extract(["x"]).rows == [[0]]
        with pytest.raises(datadef.CalcWarning):
            Engine(caller=1).compile(NUMBERS).extract(["x"])


def test_warnings_on_a_queue(queue):
    result = Engine(caller=3, warning_queue=queue).compile(NUMBERS).extract(["x", "y", None])
    said = "<data_def>:6:5: a value is not of the type 'int', and became 0"
    assert (queue, list(result.notes.values())) == ([(said, 3, Severity.BAD_DATA)], [2])


def test_progress(compiled, queue):
    definition = compiled([ALL])
    definition.extract([5, 6], progress=queue)
    assert definition.extract([], progress=queue).status is Status.NO_ROWS
    assert queue == [(0, 2), (1, 2), (2, 2), (0, 0), (0, 0)]


def test_an_abort_keeps_the_rows_so_far(compiled):
    class StopAtTwo(Event):
        def put(self, step):
            if step[0] == 2:
                self.set()

    stop = StopAtTwo()
    result = compiled([ALL]).extract([5, 6, 7], progress=stop, abort=stop)
    assert (result.status, result.rows) == (Status.ABORTED, [[5], [6]])


def test_one_tree_serves_many_definitions_and_paths(compiled):
    tree = HtmlTree("<div><p>a</p><b>c</b></div>")
    start = {"init-path": [{"tag": "div"}]}
    first, second = (compiled([{"tag": tag}], data=start) for tag in "pb")
    assert (first.extract(tree).rows, second.extract(tree).rows) == ([["a"]], [["c"]])
    assert first.find_value([ALL], tree) == ["a", "c"]
    assert first.find_value([{**ALL, "select": "tag"}], tree.root) == "div"
    assert first.find_value([ALL], "<p></p>") is None


def test_a_trace_shows_every_match(compiled):
    lines = []
    compiled([{"tag": "p"}], engine={"trace": lines.append}).extract("<p>a</p><b></b><p id=x></p>")
    assert lines == ["<data_def>:4:4: <p> text='a'", "<data_def>:4:4: <p id='x'>"]


def test_literals_are_not_shared_between_results(compiled):
    paths = [{"value": []}], [{"key": "gone", "default": []}], [{"default": []}]
    definition = compiled([ALL], *paths)
    for value in definition.extract([0]).rows[0][1:]:
        value.append(1)
    assert definition.extract([0]).rows == [[0, [], [], []]]


def test_links_of_the_init_path_are_out_of_reach(compiled):
    start = {"init-path": [{"key": "a", "node": 1, "select": "key", "link": 1}]}
    definition = compiled([ALL], [{"path": 1}], [{"key": {"link": 1}}], data=start)
    result = definition.extract({"a": {"a": 5}})
    assert (result.rows, len(definition.warnings)) == ([[5, None, None]], 2)
    assert [note.message for note in result.notes] == ["link 1 has no usable value"]


JOIN = (
    [{"key": "shows"}, ALL, {"key": "id", "link": 1}],
    [
        {"path": "root"},
        {"key": "names"},
        {**ALL, "childkeys": {"id": {"link": 1}, "name": None}, "last": ""},
        {"key": "name"},
    ],
)


def joined(count, prefix=""):
    names = [{"id": n // 2, "name": f"{prefix}{n}"} for n in range(count * 2)]
    page = {"shows": [{"id": n} for n in range(count)], "names": names}
    return page, [[n, f"{prefix}{2 * n + 1}"] for n in range(count)]


def test_a_look_up_for_each_row_takes_linear_work(compiled):
    def calls(count):
        (page, rows), events = joined(count), []
        sys.setprofile(lambda *_: events.append(1))
        try:
            assert definition.extract(page).rows == rows
        finally:
            sys.setprofile(None)
        return len(events)

    definition = compiled(*JOIN)
    assert calls(5) < calls(500) < 11 * calls(50)


def test_threads_share_a_definition(compiled):
    definition = compiled(*JOIN, [{"value": "2000", "type": "date"}])

    def is_right(day):
        (page, rows), today = joined(200, day), date(2000, 1, day)
        return definition.extract(page, today=today).rows == [[*row, today] for row in rows]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert all(pool.map(is_right, range(1, 25)))
    finally:
        sys.setswitchinterval(interval)
