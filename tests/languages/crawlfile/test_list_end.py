"""Where a list ends, and when one of its pages counts as lost."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from scrapekit_suite import Page, Visit, load
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.notes import Lost
from tests.languages.crawlfile.walking import sent, walk

LINKED = "each: li.row\nnext: a.next\nfields: {id: b}"
COUNTED = "each: li.row\nnext: {param: page}\nfields: {id: b}"
API = "each: items\nnext: {param: page}"
FRAME = "<nav>" + "".join(f"<a href=/menu/{n}>menu</a>" for n in range(6)) + "</nav>"


def rows(page, count=3, kind="row"):
    items = "".join(f"<li class={kind}><b>{page}-{n}</b></li>" for n in range(count))
    return f"{FRAME}<ul class=list>{items}</ul><a class=next href='?page={page + 1}'>next</a>"


def data(page, count=3, **more):
    return {"items": [{"id": f"{page}-{n}"} for n in range(count)], **more}


@pytest.fixture
def follow(write):
    """Read a list with no network. `pages` gives a text, JSON, or (status, headers, either)."""

    def run(rules, pages, query=""):
        definition = load(write("site.yaml", rules))
        visit, ids, asked = Visit(f"http://shop.test/?page=1{query}"), [], 0
        while visit:
            asked += 1
            assert asked < 100
            number = int(parse_qs(urlsplit(visit.url).query)["page"][0])
            page = pages(number)
            status, headers, body = page if isinstance(page, tuple) else (200, {}, page)
            step = definition.steps[visit.step]
            sent = {name.encode(): str(value).encode() for name, value in headers.items()}
            text = body if isinstance(body, str) else json.dumps(body)
            try:
                if status >= 400:
                    raise ExtractionError("an error status")
                url = headers.get("Location", visit.url)
                found = definition.read(Page(text, url, sent, visit=visit, status=status))
            except ExtractionError:
                assert step.stands_for_many(visit, status)
                return len(ids), "end" if step.expects(visit, status) else "lost"
            if any(isinstance(note, Lost) for note in found):
                return len(ids), "lost"
            ids += [item["id"] for item in found if isinstance(item, dict)]
            visit = next((each for each in found if isinstance(each, Visit)), None)
        return len(ids), "end"

    return run


def third_is(third, usual):
    return lambda number: usual(number) if number < 3 else third


@pytest.mark.parametrize("rules", [LINKED, COUNTED])
@pytest.mark.parametrize(
    ("third", "verdict"),
    [
        ((500, {}, ""), "lost"),
        ((403, {}, ""), "lost"),
        ((400, {}, ""), "lost"),
        ((202, {}, ""), "lost"),
        ("<h1>Checking your browser</h1>", "lost"),
        ("<title>Un instant</title><p>Bitte warten</p>", "lost"),
        (f"{FRAME}<h1>Something went wrong</h1>", "lost"),
        ({"error": "quota"}, "lost"),
        ((200, {"Location": "http://shop.test/login"}, f"{FRAME}<form></form>"), "lost"),
        (f"{FRAME}<p>Keine Treffer</p>", "end"),
        ("<ul class=list></ul>", "end"),
        ("<p>No results.</p>", "end"),
        ((200, {"Location": "http://shop.test/?page=1&from=end"}, rows(1)), "end"),
    ],
)
def test_what_comes_after_a_full_page(follow, rules, third, verdict):
    assert follow(rules, third_is(third, rows)) == (6, verdict)


def test_a_link_to_a_missing_page_is_a_loss_but_a_counter_ends_there(follow):
    pages = third_is((404, {}, ""), rows)
    assert (follow(LINKED, pages), follow(COUNTED, pages)) == ((6, "lost"), (6, "end"))


@pytest.mark.parametrize(
    ("third", "verdict"),
    [
        ({"items": []}, "end"),
        ({"items": None}, "end"),
        ("", "end"),
        ({"error": "quota"}, "lost"),
        ({"message": "slow down"}, "lost"),
        ({"items": [], "errors": ["quota"]}, "lost"),
        ({"results": [{"id": 1}]}, "lost"),
        ("<h1>Hello</h1>", "lost"),
        ((400, {}, {}), "lost"),
    ],
)
def test_what_comes_after_a_full_page_of_json(follow, third, verdict):
    assert follow(API, third_is(third, data)) == (6, verdict)


@pytest.mark.parametrize(
    "second",
    [
        data(2, count=2),
        data(2, has_more=False),
        data(2, meta={"totalPages": 2}),
        data(2, total=6),
        data(2, next=None),
        (200, {"X-WP-TotalPages": 2}, data(2)),
        (200, {"Link": '<http://shop.test/?page=1>; rel="prev"'}, data(2)),
    ],
)
@pytest.mark.parametrize("third", [(400, {}, {}), {"message": "no such page"}])
def test_an_error_is_the_end_after_a_page_that_looked_like_the_last(follow, second, third):
    assert follow(API, lambda number: [data(1), second, third][number - 1])[1] == "end"


def test_one_short_page_is_the_last_only_by_its_page_size(follow):
    def pages(number):
        return data(1) if number == 1 else (400, {}, {})

    assert follow(API, pages, "&per_page=10") == (3, "end")
    assert follow(API, pages, "&per_page=3") == (3, "lost")


def test_a_404_is_no_end_where_the_site_has_promised_more(follow):
    pages = third_is((404, {}, ""), lambda number: data(number, total_pages=9))
    assert follow(API, pages) == (6, "lost")


def test_pages_whose_rows_are_all_filtered_are_no_end(follow):
    def pages(number):
        state = "closed" if number in (2, 30) else "open"
        return [{"id": number, "state": state}] if number <= 30 else []

    assert follow("each: \"[?state=='closed']\"\nnext: {param: page}", pages) == (2, "end")

    def markup(number):
        return rows(number, count=3 * (number <= 4), kind="sold" if number in (2, 3) else "row")

    assert follow(COUNTED, markup) == (6, "end")


@pytest.mark.parametrize("paging", ["{param: page}", "a.next"])
@pytest.mark.parametrize("past_the_end", [lambda number: 3, lambda number: number % 2 + 2])
def test_nothing_but_known_keys_is_an_end(follow, paging, past_the_end):
    def pages(number):
        shown = number if number <= 3 else past_the_end(number)
        return (
            f"<li><b>{shown}</b><i>{number} views</i><a class=next href='?page={number + 1}'></a>"
        )

    rules = f"each: li\nkey: id\nfields: {{id: b, views: i}}\nnext: {paging}"
    count, verdict = follow(rules, pages)
    assert (3 <= count <= 6, verdict) == (True, "end")


def test_one_page_of_known_keys_is_no_end(follow):
    """New rows have pushed those of page 2 onto page 4."""

    def pages(number):
        return rows({4: 2}.get(number, number), count=3 * (number <= 6))

    assert follow(COUNTED + "\nkey: id", pages) == (18, "end")


def showing(*numbers, page=rows):
    """A site whose pages have the rows of these numbers, and then those of the last for ever."""
    return lambda number: page(numbers[min(number, len(numbers)) - 1])


@pytest.mark.parametrize(
    ("rules", "pages", "expected"),
    [
        (COUNTED, showing(1), (3, "end")),
        (COUNTED, showing(1, 2, 3), (9, "end")),
        (COUNTED, showing(1, 2, 1, 2, 1), (6, "end")),
        (COUNTED, lambda n: rows(min(n, 2)) if n < 4 else (500, {}, ""), (6, "end")),
        (COUNTED, lambda n: rows(min(n, 2)).replace("2-0", f"2-{n // 4}0"), (6, "end")),
        (COUNTED, showing(1, 2, 2, 4), (6, "lost")),
        (API, showing(1, 1, 3, page=data), (3, "lost")),
        (API, lambda _: data(1, has_more=True), (3, "lost")),
        (API, lambda _: data(1, total=90), (3, "lost")),
        (API, lambda _: data(1, total=3), (3, "end")),
        (COUNTED, lambda _: rows(1) + "<a href='?page=9'>9</a>", (3, "lost")),
        (COUNTED, lambda _: rows(1) + "<a href='?topic=7&page=9'>9</a>", (3, "end")),
        (COUNTED, lambda _: rows(1) + "<a href='//other.test/?page=9'>9</a>", (3, "end")),
        (COUNTED, lambda _: rows(1) + "<a rel=next href=/page/2/>2</a>", (3, "lost")),
    ],
)
def test_a_repeat_ends_a_counter_only_if_nothing_comes_after_it(follow, rules, pages, expected):
    assert follow(rules, pages) == expected


def test_a_counter_may_begin_at_0_where_the_site_begins_at_1(write):
    definition = load(write("site.yaml", f"start: http://shop.test/?page=0\n{API}"))

    def site(visit):
        number = max(int(sent(visit)["page"]), 1)
        return data(number, count=3 * (number <= 3))

    done = walk(definition, site)
    assert (len(done.items), done.errors) == (9, [])


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Ein Fehler ist aufgetreten", "lost"),
        ("Accès refusé", "lost"),
        ("メンテナンス中です", "lost"),
        ("Seite nicht gefunden", "lost"),
        ("Aucun résultat", "end"),
    ],
)
def test_a_notice_is_known_in_other_languages(follow, text, verdict):
    assert follow(LINKED, third_is(f"{FRAME}<h1>{text}</h1>", rows)) == (6, verdict)


@pytest.mark.parametrize("selector", ["a", "a.next"])
@pytest.mark.parametrize(
    ("last", "errors"),
    [
        ("<li><h2>An error occurred in my build</h2>", 0),
        ("<h2>Técnico en mantenimiento</h2>", 0),
        ("<h2>Sitio en mantenimiento</h2>", 1),
        ("<h2>An error occurred</h2>", 1),
    ],
)
def test_the_last_page_that_follow_turns_to_may_speak_of_errors(write, selector, last, errors):
    rules = f"start: http://a.test/\nfollow: {selector}\neach: li\nfields: {{name: h2}}"
    first = "<li><h2>a</h2><a class=next href=?page=2></a>"
    done = walk(load(write("site.yaml", rules)), lambda visit: last if sent(visit) else first)
    assert len(done.errors) == errors
