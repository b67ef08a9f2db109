"""The names of a table's columns. Each table is read as it stands."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite.core.html import parse_html
from scrapekit_suite.languages.crawlfile.tables import record_of, table_rows


def records(table):
    return [record_of(row) for row in table_rows([parse_html(f"<table>{table}</table>")])]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("<tr><th>A<th>B<th>A", ["A", "B", "column 3"]),
        ("<tr><th>A", ["A", "column 2", "column 3"]),
        ("<tr><th>column 2<th><th>C", ["column 2", "column 2_", "C"]),
        ("<tr><th><th><th>", ["column 1", "column 2", "column 3"]),
        ("<tr><td><td>&nbsp;<tr><td>A<td>B<td>C", ["A", "B", "C"]),
        ("<tr><td colspan=3>Title<tr><td><tr><th>A<th>B<th>C", ["A", "B", "C"]),
        ("<tr><td rowspan=2>A<td colspan=2>G<tr><td>B<td>C", ["A", "B", "C"]),
        ("<tr><th colspan=2>X<th>Y<tr><th>A<th>B<th>B", ["A", "X B", "Y B"]),
        (
            "<tr><th colspan=2>1<th>2<tr><th>X<th>Y<th>Y<tr><th>A<th>A<th>A",
            ["X A", "1 Y A", "2 Y A"],
        ),
        ("<thead><tr><th>A<th>B<th>C<tr><th colspan=3>Note<tbody>", ["A", "B", "C"]),
        ("<thead><tr><th>A<th>B<th>C<tr><td><select><option>x</select><tbody>", ["A", "B", "C"]),
        ("<thead><tr><th>A<th>B<th>C", ["A", "B", "C"]),
    ],
)
def test_every_cell_has_a_name(header, names):
    assert records(f"{header}<tr><td>a<td>b<td>c") == [dict(zip(names, "abc", strict=True))]


def test_totals_are_data_and_a_repeated_header_is_not():
    table = "<tr><th>A<th>B<tr><th>All<th>9<tr><td>x<td>4<tr><th>A<th>B<tr><td>y<td>5"
    assert [record["B"] for record in records(table)] == ["9", "4", "5"]


def test_labels_beside_their_values_are_no_header():
    assert records("<tr><th>Weight<td>5 kg<tr><th>Colour<td>red") == [
        {"column 1": "Weight", "column 2": "5 kg"},
        {"column 1": "Colour", "column 2": "red"},
    ]


def test_a_sort_key_is_no_part_of_a_cell(extract):
    key = "<span style='display:none'>{}</span>"
    table = f"<table><tr><th>A<tr><td>{key.format('007')}7<tr><td>{key.format(-1)}n/a"
    rules = "each: {table: table}\nfields: {a: {column: A}, n: {column: A, type: number}}"
    assert extract(rules, table) == [{"a": "7", "n": 7}, {"a": "n/a", "n": None}]


def test_column_takes_any_header_that_leads_to_it(extract):
    table = "<table><tr><th colspan=2>X<th>Y<tr><th>A<th>B<th>B<tr><td>1<td>2<td>3"
    rules = """
        each: {table: table}
        fields: {a: {column: X A}, b: {column: B}, c: {column: Y B}, d: {column: column 3}}
    """
    assert extract(rules, table) == [{"a": "1", "b": "2", "c": "3", "d": "3"}]


HEADERS = st.sampled_from(["<th>A", "<th>B", "<th>", "<th colspan=2>A", "<th rowspan=2>C", "<td>"])


@given(
    st.lists(st.lists(HEADERS, min_size=1, max_size=4), min_size=1, max_size=3), st.integers(1, 6)
)
def test_no_cell_is_dropped_under_any_header(rows, width):
    header = "".join("<tr>" + "".join(cells) for cells in rows)
    cells = [str(number) for number in range(width)]
    (record,) = records(f"<thead>{header}<tbody><tr><td>" + "<td>".join(cells))
    assert list(filter(None, record.values())) == cells


@pytest.mark.parametrize(
    ("field", "told"),
    [
        ("{column: Prize}", "'Prize' among the headers 'Title', 'Price': did you mean 'Price'?"),
        ("{try: [{column: X}, {column: Y}]}", "'X' or 'Y' among the headers 'Title', 'Price' ("),
        ("{try: [{column: X}, {column: Title}]}", None),
        ("{column: Prize, optional: true}", None),
        # The second row is short, but the table has that header.
        ("{column: price}", None),
    ],
)
def test_a_column_that_is_not_there_is_told_with_those_that_are(write, scrapekit, field, told):
    write("page.html", "<table><tr><th>Title<th>Price<tr><td>a<td>1<tr><td>b")
    write("t.yaml", f"each: {{table: table}}\nfields: {{title: {{column: Title}}, cost: {field}}}")
    log = scrapekit("extract", "t.yaml", "page.html").log
    assert f"skipped 1: cost: no column {told}" in log if told else "no column" not in log


@pytest.mark.parametrize(
    ("each", "told"),
    [("{table: table}", "among the headers 'Title'"), ("tr", "not from 'each: {table: ...}'")],
)
def test_a_run_that_finds_no_column_says_why(serve, crawl, each, told):
    site = serve({"*": "<table><tr><th>Title<tr><td>a"})
    done = crawl(site.url, f"each: {each}\nfields: {{title: {{column: Name}}}}")
    assert (done.status, told in done.log) == (1, True)
