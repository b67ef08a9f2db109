"""CSV, TSV and XLSX, as responses and as start files, and the choice among a sitemap's pages."""

import csv
import io
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from scrapekit_suite import ExtractionError, load
from scrapekit_suite.core import sheets, workbooks
from scrapekit_suite.core.delimited import read_delimited
from scrapekit_suite.testing.saved import Recording
from tests.languages.crawlfile.walking import walk
from tests.support import redirect

TABLE = "each: {table: table}\n"
COLUMNS = TABLE + "fields: {SKU: {column: SKU}, Name: {column: Name}, Count: {column: Count}}"
ITEMS = [{"SKU": "A,1", "Name": "<b>Säge", "Count": "5"}, {"SKU": "B", "Name": None, "Count": "7"}]
ROWS = '"A,1",<b>Säge,5\nB,,7\n'
CLEAN = f"SKU,Name,Count\n{ROWS}"
SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": "SKU;Name;Count\nA,1;<b>Säge;5\nB;;7",
    "tabs": "SKU\tName\tCount\nA,1\t<b>Säge\t5\nB\t\t7",
    "declared": "sep=|\nSKU|Name|Count\nA,1|<b>Säge|5\nB||7",
    "titles": f"Stock list,,\nExported:,2024-01-02,\n\n{CLEAN}",
    "blank rows": f"\n,,\nSKU,Name,Count\n\n{ROWS},,\n\n",
    "margins": ',SKU,Name,Count,,\n,"A,1",<b>Säge,5,,\n,B,,7,,',
    "typed": 'SKU, Name, Count\n"A,1" , <b>Säge, 5 \nB, , 7',
    "header again": 'SKU,Name,Count\n"A,1",<b>Säge,5\nSKU,Name,Count\nB,,7',
}


def workbook(**tabs):
    book = Workbook()
    book.remove(book.active)
    for name, rows in tabs.items():
        tab = book.create_sheet(name)
        for row in rows:
            tab.append(row)
        if name == "codes":
            tab["A2"].number_format = "00000"
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


@pytest.mark.parametrize("rules", [TABLE, COLUMNS], ids=["as it stands", "by column"])
@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it(extract, name, rules):
    assert extract(rules, SAVED[name].encode()) == ITEMS


def test_a_column_is_found_in_any_case(extract):
    assert extract(COLUMNS, f"sku,NAME,count\n{ROWS}") == ITEMS


cells = st.text('ab ,;\t|"\n', max_size=6).map(lambda text: f"x{text}x")


@given(st.lists(st.lists(cells, min_size=3, max_size=3), max_size=4), st.sampled_from(",;\t|"))
def test_what_csv_writes_is_read_back(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["a", "b", "c"], *rows])
    sheet = read_delimited(text.getvalue(), ["a"])
    assert (sheet.header, [row.cells for row in sheet.rows]) == (["a", "b", "c"], rows)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"SKU,Count\nA,1\nB,2,3", "a row is wider than the header, on line 3"),
        (b'SKU,Count\n"A,1\nB,2', "a row cannot be read .* on line 2: close each quote"),
        (workbook(a=[["SKU"]])[:-30], "a workbook that is cut or broken"),
    ],
    ids=["wide", "open quote", "cut"],
)
def test_a_file_that_cannot_be_read_fails_its_page(extract, body, message):
    with pytest.raises(ExtractionError, match=message):
        extract(COLUMNS, body)


def test_limits_of_size(extract, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_CELLS", 5)
    with pytest.raises(ExtractionError, match="more than 5 cells"):
        extract(TABLE, CLEAN)
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(ExtractionError, match="unpacked"):
        extract(TABLE, workbook(a=[["SKU"]]))


def test_a_rule_with_no_table_reads_the_text(read):
    rules = "each: {re: '(?m)^(B),'}\nfields: {sku: {re: .+}}"
    assert read(rules, CLEAN, "text/csv") == [{"sku": "B"}]


def test_json_that_holds_rows_is_not_csv(read):
    text = r"""show({"rows": "\u003ctr>\u003ctd>a"})"""
    assert read("each: {json: rows, css: tr}\nfields: {a: td}", text, "text/plain") == [{"a": "a"}]


def test_a_spreadsheets_error_is_no_number(extract):
    rules = TABLE + "fields: {a: {column: a}, b: {column: b, type: number}}"
    assert extract(rules, "a,b\nx,#DIV/0!") == [{"a": "x", "b": None}]


def test_a_workbook_keeps_its_values_in_any_locale(extract):
    rows = [
        ["Code", "Price", "Day", "Time", "Sold"],
        [123, 1.234, date(2024, 2, 1), datetime(2024, 2, 1, 9, 30), True],
    ]
    body = workbook(notes=[["Note"], ["x"]], codes=rows)
    assert extract("each: {table: '#codes'}", body) == [
        {
            "Code": "00123",
            "Price": "1.234",
            "Day": "2024-02-01",
            "Time": "2024-02-01T09:30:00",
            "Sold": "true",
        }
    ]
    rules = "locale: de\neach: {table: '#codes'}\nfields: {price: {column: Price, type: number}}"
    assert extract(rules, body) == [{"price": 1.234}]
    assert extract("each: table\nfields: {sheet: caption}", body) == [
        {"sheet": "notes"},
        {"sheet": "codes"},
    ]


def test_a_workbook_is_crawled_and_saved_as_a_test(serve, crawl, scrapekit):
    body = workbook(stock=[["Stock"], [], *csv.reader(CLEAN.splitlines())])
    site = serve({"/": (200, {"Content-Type": "application/octet-stream"}, body)})
    assert crawl(site.url, COLUMNS).items == ITEMS
    assert scrapekit("record", "site.yaml", site.url).status == 0
    assert scrapekit("test", "site.yaml").status == 0


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", "Shelves\n\nSKU;Shelf no\nA 1;3\nA 1;4\n;\n".encode("utf-8-sig")),
        (
            "in.xlsx",
            workbook(a=[["x"], [1]], b=[["SKU", "Shelf no"], ["A 1", 3], ["A 1", 4], ["", " "]]),
        ),
    ],
    ids=["csv", "xlsx"],
)
def test_each_row_of_a_start_file_is_carried(write, name, content):
    write(name, content)
    rules = """
        start: {file: %s, url: "http://a.test/p/${sku}"}
        key: [sku, Shelf no]
        fields: {title: h1, label: {value: "${sku}!"}}
    """
    definition = load(write("site.yaml", rules % name))
    assert walk(definition, lambda visit: f"<h1>{visit.url}</h1>").items == [
        {"sku": "A 1", "Shelf no": shelf, "title": "http://a.test/p/A%201", "label": "A 1!"}
        for shelf in "34"
    ]
    assert list(definition.shapes[0].columns) == ["sku", "Shelf no", "title", "label"]
    assert not definition.warnings


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("skus\nA", "unknown placeholder 'sku'"),
        ("sku,b\nA,1\n,2\nB,3", "1 of the rows lack a value that the request needs"),
        ("sku\n", "this file has no rows"),
        ("sku,b\nA,1\nB,2,3", "a row is wider than the header"),
    ],
)
def test_a_start_file_that_does_not_fit(write, problems, content, message):
    write("in.csv", content)
    (problem,) = problems('start: {file: in.csv, url: "http://a.test/${sku}"}')
    assert problem.message == message


def test_no_row_of_a_start_file_is_lost_in_a_job(serve, write, crawl):
    site = serve({"/a": "<h1>A</h1>", "/b": redirect("/a")})
    write("in.csv", "sku\na\nb\ngone\n")
    start = {"file": "in.csv", "url": site.url + "/${sku}"}
    done = crawl(start, "fields: {name: h1}", JOBDIR="job", SCRAPEKIT_MAX_ERRORS="100%")
    assert {item["sku"]: item["name"] for item in done.items} == {"a": "A", "b": "A", "gone": None}


def test_allow_and_deny_choose_pages_below_an_index(serve, crawl):
    site = serve({"*": lambda request: f"<h1>{request.path}</h1>"})
    site.pages["/index.xml"] = "<sitemapindex><sitemap><loc>/1.txt</loc></sitemap></sitemapindex>"
    site.pages["/1.txt"] = "\n".join(site.url + path for path in ("/p/a", "/p/old", "/b", "/c"))
    index = f"{site.url}/index.xml"
    start = [{"sitemap": index, "allow": "/p/", "deny": "old"}, {"sitemap": index, "allow": "/b$"}]
    assert crawl(start, "fields: {name: h1}").values() == ["/b", "/p/a"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("A,1.5\nB,2\nTotal,3.5", "A B"),
        ('A,"1.000,50 €"\nB,"2,25 €"\nSumme:,"1.002,75 €"\nNote,', "A B Note"),
        ("A,2\nB,1\nSubtotal,3\nC,4\nSubtotal,4\nGrand total,7", "A B C"),
        ("A,2\nB,3\nTotal,5\nNote\nNote\nNote\nNote", "A B Note Note Note Note"),
        ("Shell,1\nBP,2\nTotal,3", "Shell BP Total"),
        ("Shell,0\nBP,1\nTotal,1", "Shell BP Total"),
        ("A,10\nB,20\nTotal,30\nC,5\nD,6\nE,7", "A B Total C D E"),
        ("A,0.33\nB,0.33\nC,0.33\nTOTAL,1.00", "A B C"),
        ("Shell,1\nBP,2\nTotal,4", "Shell BP Total"),
        ("Shell,1\nTotal,1", "Shell Total"),
        ("A,1\nB,2\nC,3", "A B C"),
    ],
)
def test_a_row_of_totals_is_left_out_if_it_adds_up(text, kept):
    sheet = read_delimited(f"name,amount\n{text}", ())
    assert [row.cells[0] for row in sheet.rows] == kept.split()


def test_the_report_counts_a_row_of_totals(serve, crawl):
    sheet = 200, {"Content-Type": "text/csv"}, b"name,amount\nShell,1.5\nBP,2\nTotal,3.5\n"
    done = crawl(serve({"/": sheet}).url, "each: {table: table}")
    assert (done.status, done.values("name")) == (0, ["BP", "Shell"])
    assert "skipped 1: a row of totals" in done.log


def test_a_saved_workbook_has_no_secret(serve, write, scrapekit, tmp_path):
    secret = "k-51f0c2d9&e"
    body = workbook(a=[["SKU", "Link"], ["A", f"Made for {secret}"]])
    site = serve(
        {"*": (200, {"Content-Type": "application/octet-stream"}, body), "/robots.txt": ""}
    )
    write("site.yaml", f"start: {site.url}/a.xlsx\nheaders: {{X-Key: '${{env.KEY}}'}}\n{TABLE}")
    assert scrapekit("record", "site.yaml", env={"KEY": secret}).status == 0
    (path,) = tmp_path.rglob("*.test.json")
    (sheet,) = workbooks.read_workbook(Recording.read(path).body)
    assert sheet.rows[0].cells == ["A", "Made for hidden-env-key"]
    assert "51f0c2d9" not in path.read_text()
    assert scrapekit("test", "site.yaml").status == 0


@pytest.mark.parametrize(
    ("last", "is_kept"),
    [
        ("Total Recall,1990,EUR,30", True),
        ("Total,1995,EUR,30", True),
        ("Total,,EUR,30", False),
        ("Total,1985,,30", False),
    ],
)
def test_a_row_that_is_like_any_other_is_kept_though_a_number_adds_up(last, is_kept):
    text = f"name,year,unit,price\nAlien,1979,EUR,10\nHeat,1991,EUR,20\n{last}"
    assert len(read_delimited(text, ()).rows) == 2 + is_kept
