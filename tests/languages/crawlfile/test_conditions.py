"""`where` and `hidden`, and what they mean for paging and health."""

import json

import pytest

from scrapekit_suite import Page, Visit, load
from scrapekit_suite.core.collector import Collector

URL = "http://a.test/?page=1"


@pytest.fixture
def run(write):
    """Crawl in this process. `site` gives the text at a URL, or None."""

    def crawl(rules, site):
        definition = load(write("site.yaml", rules))
        collector, items, visits = Collector(definition), [], [Visit(URL)]
        for visit in visits:
            text = site(visit.url) if callable(site) else site.get(visit.url)
            if text is None:
                found = definition.steps[visit.step].rescue(visit)
            else:
                found = definition.read(Page(text, visit.url, visit=visit))
            new_items, new_visits = collector.collect(found, visit.url)
            items += new_items
            visits += new_visits
        return items, collector.report()

    return crawl


def failed(report):
    return [fault["check"] for fault in report["faults"]]


@pytest.mark.parametrize("paging", ["{param: page}", "a.next"])
def test_filtered_pages_never_end_a_list(run, paging):
    def site(url):
        if "page=" not in url:
            return "<h1>Found</h1>"
        number = int(url.partition("=")[2])
        # Only their links tell the rows apart.
        row = f"<li><a href=/{number}></a><i>{'new' if number == 30 else 'old'}</i></li>"
        link = f"<a class=next href=?page={number + 1}>n</a>" if number < 30 else ""
        return row + link if number <= 30 else "<ul></ul>"

    rules = f"""
        each: li
        fields: {{state: {{css: i, hidden: true}}}}
        where: state == 'new'
        detail: {{link: a, fields: {{title: h1}}}}
        next: {paging}
    """
    items, report = run(rules, site)
    assert (items, report["filtered"]["count"], failed(report)) == ([{"title": "Found"}], 29, [])
    assert report["filled"] == {"title": 1}


def test_rows_that_are_ruled_out_raise_no_alarm(run):
    rules = """
        each: li
        fields: {kind: b, price: {css: i, type: number}, isbn: u}
        where: kind == 'book' and price < 10
        detail: {link: a, fields: {title: h1}}
    """
    items, report = run(
        rules, {URL: "<li><b>ad</b><i>Call us</i>" * 40 + "<li><b>book</b><i>5</i>"}
    )
    assert (len(items), report["unreadable"]["count"], failed(report)) == (1, 0, [])


@pytest.mark.parametrize(
    ("row", "check"), [("<b>a</b>", "no_match"), ("<b>a</b><i>Call us</i>", "max_errors")]
)
@pytest.mark.parametrize("where", ["price < 10", "price == 5", "cents < 1000"])
def test_a_field_that_breaks_the_condition_fails_the_run(run, row, check, where):
    rules = f"""
        each: li
        fields: {{name: b, price: {{css: i, type: number}}, cents: {{expr: price * 100}}}}
        where: {where}
        expect: {{min_items: 0}}
    """
    items, report = run(rules, {URL: f"<li>{row}" * 25})
    assert (items, failed(report)) == ([], [check])


def test_an_error_in_a_condition_is_reported(run):
    rules = "args: {most: 9}\neach: li\nfields: {n: {css: b, type: number}}\nwhere: n < most"
    items, report = run(rules, {URL: "<li><b>1"})
    assert (items, report["filtered"]["count"]) == ([], 0)
    assert "'int' and 'str'" in report["unreadable"]["reasons"][0]["samples"][0]
    assert "max_errors" in failed(report)


def test_a_filtered_record_is_not_dropped_for_what_it_lacks(run):
    rules = "each: li\nfields: {a: b, id: {css: i, required: true}}\nwhere: a == 'x'\nkey: id"
    items, report = run(rules, {URL: "<li><b>y</b><li><b>x</b><i>1</i><li>"})
    assert (len(items), report["dropped"]["count"], report["skipped"]["count"]) == (1, 0, 1)


def test_a_condition_on_a_detail(run):
    rules = """
        each: li
        fields: {id: {css: b, hidden: true}, name: i}
        detail:
          url: /${id}
          each: p
          fields: {stock: {xpath: ., type: integer}, label: {expr: "f'{id}: {stock}'"}}
          where: stock > 0
    """
    site = {URL: "".join(f"<li><b>{name}</b><i>{name}</i>" for name in "abc")}
    site |= {"http://a.test/a": "<p>0<p>2", "http://a.test/b": "<p>0"}
    items, report = run(rules, site)
    assert (items, report["filtered"]["count"]) == ([{"name": "a", "stock": 2, "label": "a: 2"}], 3)


def test_a_condition_on_rows_as_they_stand(extract):
    rows = [{"n": 1}, {"n": 5}, {"other": 9}]
    assert extract("each: {json: '@'}\nwhere: n > 2", json.dumps(rows)) == [{"n": 5}]


HIDING = """
    each: li
    key: name
    fields:
      name: b
      id: {css: i, hidden: true, required: true}
      part: {fields: {raw: {css: b, hidden: true}, big: {expr: raw.upper()}}}
    detail: {url: "/${id}", fields: {secret: {css: p, hidden: true}, title: h1}}
"""


def test_hidden_fields_are_in_no_item_column_or_report(run, write):
    [item], report = run(HIDING, {URL: "<li><b>a</b><i>1</i><li><b>b</b>"})
    assert item == {"name": "a", "part": {"big": "A"}, "title": None}
    assert (item.unfetched, report["dropped"]["count"]) == (("title",), 1)
    [shape] = load(write("a.yaml", HIDING)).shapes
    assert list(shape.columns) == list(report["filled"]) == list(item)


def test_a_column_has_the_type_of_the_result_only_if_that_is_declared(write):
    rules = "fields: {a: {css: p, type: number, expr: str(value)}, b: {expr: a, type: integer}}"
    assert load(write("a.yaml", rules)).shapes[0].columns == {"a": None, "b": int}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("key: a\nfields: {a: {css: p, hidden: true}, b: p}", "the key 'a' is hidden"),
        ("fields: {a: {css: p, hidden: true}, b: p}\nexpect: {filled: {a: 5%}}", "'filled'"),
        ("fields: {a: p}\nwhere: b\ndetail: {link: a, fields: {b: p}}", "unknown name 'b'"),
        ("follow: a\nwhere: 'True'", "no records"),
        ("where: a\npages: [{fields: {a: p}}]", "beside 'pages'"),
    ],
)
def test_load_errors(problems, rules, message):
    [problem] = problems(rules)
    assert message in problem.message


def test_a_job_keeps_hidden_fields_and_the_count(serve, crawl, tmp_path):
    site = serve({"/": "<li><b>a</b><li><b>b</b>", "/a": "<h1>A</h1>"})
    rules = """
        each: li
        fields: {id: {css: b, hidden: true}}
        where: id == 'a'
        detail: {url: "/${id}", fields: {name: {css: h1, expr: value + id}}}
    """
    first = crawl(site.url, rules, JOBDIR=tmp_path / "job")
    assert (first.status, first.items) == (0, [{"name": "Aa"}])
    again = crawl(site.url, rules, JOBDIR=tmp_path / "job")
    assert "filtered 1: 'where' on line" in again.log
