"""The rows of a page's views, and the load errors of `render`. No browser is needed."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import scrapekit_suite
from scrapekit_suite import ExtractionError, Source, Visit
from scrapekit_suite.core.views import View, Views, pack_views, unpack_views

URL = "https://example.com/"
CLICKED = "each: li\nfields: {t: ., image: img::attr(src)}\nnext: {click: button}"


def read(texts, rules=CLICKED, is_json=False):
    """Return which views brought a new row, how many were kept, and the items."""
    definition = scrapekit_suite.load(Source.of(f"start: {URL}\n{rules}", "a.yaml"))
    keeper = definition.rendering(Visit(URL)).make_keeper()
    news = [keeper.add(View(URL, text, is_json)) for text in texts]
    return news, len(keeper.views), definition.extract(pack_views("<p>", Views(keeper.views)), URL)


def rows(names):
    return "".join(f"<li>{name}</li>" for name in names)


@pytest.mark.parametrize(
    ("views", "news", "kept", "given"),
    [
        (["ab", "abcd", "abcd"], [1, 1, 0], 1, "abcd"),
        (["aa", "aaba"], [1, 1], 1, "aaba"),
        (["ab", "cd", "ab"], [1, 1, 0], 2, "abcd"),
        (["ab", "cab"], [1, 1], 2, "abc"),
        (["xab", "xcd", ""], [1, 1, 0], 2, "xabcd"),
        (["", "ab"], [0, 1], 1, "ab"),
    ],
)
def test_each_row_is_given_once(views, news, kept, given):
    found = read(map(rows, views))
    assert (found[0], found[1], "".join(item["t"] for item in found[2])) == (news, kept, given)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=8))
def test_any_window_over_a_list_gives_the_list(moves):
    first = end = 0
    views = []
    for dropped, added in moves:
        first, end = min(first + dropped, end), end + added
        views.append(rows(range(first, end)))
    assert [item["t"] for item in read(views)[2]] == list(map(str, range(end)))


def test_a_value_that_loads_late_is_taken_and_makes_no_second_row():
    early, late = "<li>a<img src=1><li>b<img>", "<li>a<img src=1><li>b<img src=2>"
    assert read([early, late])[2] == [{"t": "a", "image": "1"}, {"t": "b", "image": "2"}]


def test_rows_that_differ_only_in_a_field_or_a_link_are_all_given():
    assert len(read(["<li>photo<img src=1>", "<li>photo<img src=2>"])[2]) == 2
    assert len(read(["<li><a href=1>5</a>", "<li><a href=2>5</a>"])[2]) == 2


def test_a_page_with_no_each_gives_an_item_for_each_record():
    views = ["<h1>a</h1>1", "<h1>b</h1>2", "<h1>b</h1>3"]
    assert read(views, "fields: {t: h1}\nnext: {click: a}")[2] == [{"t": "a"}, {"t": "b"}]


def test_a_page_of_filtered_rows_does_not_end_the_list():
    news, _, items = read(map(rows, ["ab", "cd", "ez"]), CLICKED + "\nwhere: t in 'az'")
    assert (news, [item["t"] for item in items]) == ([True] * 3, ["a", "z"])


def test_captured_rows_may_be_arrays():
    views = [json.dumps({"rows": part}) for part in ([[1, 2], [3, 4]], [[3, 4], [5, 6]])]
    rules = "render: {capture: api}\neach: rows\nfields: {n: '[1]'}"
    assert read(views, rules, is_json=True)[2] == [{"n": 2}, {"n": 4}, {"n": 6}]


def test_a_page_that_was_saved_by_hand_is_read_as_it_is(extract):
    assert extract(CLICKED, rows("a")) == [{"t": "a", "image": None}]


@given(st.text(), st.lists(st.builds(View, st.text(), st.text(), st.booleans()), max_size=3))
def test_views_survive_their_body(markup, views):
    spoiler = '<script type="application/x-scrapekit-views">'
    assert unpack_views(pack_views(spoiler + markup, Views(views))) == Views(views)


def test_damaged_views_are_an_error():
    with pytest.raises(ExtractionError, match="damaged"):
        unpack_views(pack_views("<p>", Views([View(URL, "<b>")]))[:-20])


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("render: {do: [{clik: a}]}", "unknown key 'clik'"),
        ("render: {do: [{click: a, wait: b}]}", "needs one of"),
        ("render: {do: [{fill: input}]}", "'fill' needs 'with'"),
        ("render: {do: [{click: a, with: b}]}", "'click' takes no 'with'"),
        ("render: {do: [{fill: input, with: '${q}'}]}", "unknown placeholder 'q'"),
        ("render: {do: [{click: //a}]}", "'click' takes plain CSS"),
        ("render: {capture: '('}", "bad regex"),
        ("render: {timeout: 0}", "cannot be 0"),
        ("next: {click: true}", "no placeholder or flag"),
        ("next: {click: a, scroll: true}", "both 'click' and 'scroll'"),
        ("next: {scroll: true, param: page}", "'param' does not go with 'scroll'"),
        ("render: false\nnext: {click: a}", "only in a page that is rendered"),
    ],
)
def test_a_wrong_step_is_a_load_error(problems, rule, message):
    (problem,) = [
        each for each in problems(f"{rule}\nfields: {{t: h1}}") if message in each.message
    ]
    assert (problem.position.line, bool(problem.hint)) == (1, True)
