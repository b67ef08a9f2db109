"""The ways in which `next` finds a page, and the limits of a list."""

import json
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite import load
from scrapekit_suite.languages.crawlfile import list_end
from scrapekit_suite.languages.crawlfile.link_header import links_by_relation
from tests.languages.crawlfile.walking import sent, walk

ROWS = "each: li\nfields: {n: {xpath: ., type: integer}}\n"


@pytest.fixture
def run(write):
    def walk_site(rules, site, start="http://a.test/?page=1"):
        done = walk(load(write("site.yaml", f"start: {json.dumps(start)}\n{rules}")), site)
        done.numbers = [item["n"] for item in done.items]
        return done

    return walk_site


@given(
    st.dictionaries(
        st.sampled_from(["next", "prev", "last"]),
        st.tuples(st.text('/a?=,;"', max_size=8), st.text("a,;<>= rel", max_size=12)),
    )
)
def test_a_link_header_is_read_whatever_its_links_and_titles_hold(links):
    parts = (f'<{url}>; title="{title}"; rel="{name}"' for name, (url, title) in links.items())
    assert links_by_relation(", ".join(parts)) == {name: url for name, (url, _) in links.items()}


def test_an_object_of_parameters_undoes_the_one_before_it(run):
    objects = iter([{"a": 1, "q": "y"}, {"b": 2}, {}])
    done = run(
        "each: rows\nnext: {json: continue, param: '*'}",
        lambda visit: {"rows": [{"n": visit.url}], "continue": next(objects)},
        "http://a.test/?q=x",
    )
    expected = [{"q": "x"}, {"q": "y", "a": "1"}, {"q": "x", "b": "2"}]
    assert (list(map(sent, done.asked)), done.errors) == (expected, [])


def test_an_object_of_parameters_reaches_into_a_json_body(run):
    objects = iter([{"a": 1}, {"b": 2}, None])
    done = run(
        "each: rows\nnext: {json: more, param: 'variables.*'}",
        lambda visit: {"rows": [{"n": visit.body}], "more": next(objects)},
        {"url": "http://a.test/", "body": {"variables": {"q": 1}}},
    )
    assert json.loads(done.asked[-1].body) == {"variables": {"q": 1, "b": 2}}


def test_a_text_in_place_of_the_object_loses_the_list(run):
    done = run("each: rows\nnext: {json: more, param: '*'}", lambda _: {"rows": [], "more": "x"})
    assert done.errors == ["'next' needs an object to take the parameters from"]


@pytest.mark.parametrize("ending", [[], [{"n": 3}]])
def test_a_cursor_that_stays_is_sent_while_it_brings_new_rows(run, ending):
    pages = iter([[{"n": 1}], [{"n": 2}], [{"n": 3}], ending])
    done = run("each: rows\nnext: {json: id, param: id}", lambda _: {"rows": next(pages), "id": 7})
    assert (done.numbers, len(done.asked), done.errors) == ([1, 2, 3], 4, [])


@pytest.mark.parametrize(
    ("last", "pager", "headers"),
    [
        (".of", "<p class=of>Page 1 of 3</p>", {}),
        ("nav a", "<nav><a href=?page=1>1</a><a href=?page=3>3</a><a>Next 20</a></nav>", {}),
        ("a.last", "<a class=last href='?page=3&size=50'>Last</a>", {}),
        ("a.last::attr(href)", "<a class=last href='?page=3&size=50'>Last</a>", {}),
        ("{header: Link}", "", {"Link": '</?page=2>; rel="next", </?page=3>; rel="last"'}),
    ],
)
def test_the_last_page_is_remembered_from_the_first(run, last, pager, headers):
    def site(visit):
        page = sent(visit)["page"]
        return (f"<li>1</li>{pager}", headers) if page == "1" else f"<li>{page}</li>"

    assert run(f"{ROWS}next: {{param: page, last: {last}}}", site).numbers == [1, 2, 3]


@pytest.mark.parametrize("pager", ["<b>3</b>", "<b><a href=?from=40>Last</a></b>"])
def test_the_last_page_of_an_offset(run, pager):
    rules = f"{ROWS}next: {{param: from, step: 20, last: b}}"
    done = run(rules, lambda visit: f"<li>{sent(visit)['from']}</li>{pager}", "http://a.b/?from=0")
    assert done.numbers == [0, 20, 40]


@pytest.mark.parametrize(
    ("last", "errors"), [(3, []), (9, ["the list ends before its 'last' page"])]
)
def test_a_list_may_lose_only_its_very_last_page(run, last, errors):
    def site(visit):
        return f"<li>{min(int(sent(visit)['page']), 2)}</li><b>{last}</b>"

    done = run(f"{ROWS}next: {{param: page, last: b}}", site)
    assert (done.numbers, done.errors) == ([1, 2], errors)


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        ("<button class=next name=go value=on><i>Next</i></button>", {"go": "on"}),
        ("<p class=next><input type=image name=go></p>", {"go.x": "0", "go.y": "0"}),
        (
            """<a class=next href="javascript:__doPostBack(&#39;a$b&#39;,'Page$Next')">x</a>""",
            {"__EVENTTARGET": "a$b", "__EVENTARGUMENT": "Page$Next"},
        ),
        (
            "<a class=next href='javascript:WebForm_DoPostBackWithOptions("
            """new WebForm_PostBackOptions("b", "", true, "", "", false, true))'>x</a>""",
            {"__EVENTTARGET": "b", "__EVENTARGUMENT": ""},
        ),
    ],
)
def test_a_form_turns_the_page_until_its_rows_repeat(run, control, expected):
    """The site keeps the place itself, and offers its button even on the last page."""
    pages = count(1)
    form = (
        f"<form method=post><input name=state value=s><button name=back></button>{control}</form>"
    )
    done = run(f"{ROWS}next: .next", lambda _: f"<li>{min(next(pages), 3)}</li>{form}")
    assert (done.numbers, done.errors) == ([1, 2, 3], [])
    assert sent(done.asked[-1]) == {"page": "1", "state": "s", **expected}


def test_a_disabled_button_ends_the_list(run):
    page = "<li>1</li><form method=post><button class=next disabled>Next</button></form>"
    assert len(run(f"{ROWS}next: .next", lambda _: page).asked) == 1


def calendar(row):
    def site(visit):
        page = int(sent(visit)["page"])
        return f"{row.format(page)}<a href=?page={page + 1}>next</a>"

    return site


def test_a_calendar_with_nothing_in_it_is_endless(run):
    done = run(f"{ROWS}next: a", calendar(""))
    assert len(done.asked) == list_end.MAX_PAGES_WITH_NOTHING_NEW
    assert "seems endless, as 1,000 pages running had no new row" in done.errors[0]


def test_only_a_list_with_no_known_length_is_endless(run, monkeypatch):
    monkeypatch.setattr(list_end, "MAX_PAGES", 5)
    site = calendar("<li>{}</li>")
    done = run(f"{ROWS}next: a", site)
    assert done.numbers == [1, 2, 3, 4, 5]
    assert "goes on after 5 pages" in done.errors[0]
    done = run(f"{ROWS}next: {{css: a, max: 7}}", site)
    assert (len(done.numbers), done.errors) == (7, [])
    done = run(f"{ROWS}next: a", lambda visit: (site(visit), {"X-Total-Pages": "8"}))
    assert (len(done.numbers), len(done.errors)) == (9, 1)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("{css: a, last: b}", "'last' is for a counter"),
        ("{last: b}", "'next' needs a selector or 'param'"),
        ("{param: '*'}", "'*' needs an object to take the parameters from"),
    ],
)
def test_keys_that_do_not_go_together(problems, written, message):
    assert [problem.message for problem in problems(f"{ROWS}next: {written}")] == [message]
