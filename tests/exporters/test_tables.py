import csv
import dataclasses
import gzip
import io
import json
import tracemalloc
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pyarrow.parquet as pq
import pytest
import scrapy
from hypothesis import given
from hypothesis import strategies as st
from scrapy.extensions.postprocessing import GzipPlugin, PostProcessingManager

from scrapekit_suite.exporters.spool import Spool
from scrapekit_suite.exporters.tables import CsvExporter, ParquetExporter, XlsxExporter
from scrapekit_suite.exporters.xlsx import Limits, write_xlsx
from scrapekit_suite.storage.cells import cells_of


class Priced(scrapy.Item):
    price = scrapy.Field(serializer=lambda price: f"${price}")
    unset = scrapy.Field()


@dataclasses.dataclass
class Point:
    x: int


def csv_rows(data, encoding="utf-8"):
    return list(csv.reader(io.StringIO(data.decode(encoding), newline="")))


def sheets(file):
    book = openpyxl.load_workbook(io.BytesIO(file))
    assert not [at for sheet in book for row in sheet for at in row if at.data_type == "f"]
    assert not [at for sheet in book for row in sheet for at in row if at.hyperlink]
    return [[list(row) for row in sheet.values] for sheet in book]


def in_memory(exporter_class, items, file=None, **options):
    exporter = exporter_class(file := file or io.BytesIO(), **options)
    exporter.start_exporting()
    for item in items:
        exporter.export_item(item)
    exporter.finish_exporting()
    return file


def test_csv_has_declared_columns_first_and_late_ones_too(export):
    items = [{"b": ["x,y", {"z": None}], "a": True}, Priced(price=1), Point(2), {3: 4}]
    path = export(CsvExporter, items, declared={"a": None, "never": int})
    assert csv_rows(path.read_bytes()) == [
        ["a", "never", "b", "price", "unset", "x", "3"],
        ["true", "", '["x,y",{"z":null}]', "", "", "", ""],
        ["", "", "", "$1", "", "", ""],
        ["", "", "", "", "", "2", ""],
        ["", "", "", "", "", "", "4"],
    ]


def test_csv_takes_scrapys_options(export):
    options = {"fields_to_export": {"b": "B", "c": "C"}, "delimiter": ";", "encoding": "cp1252"}
    path = export(CsvExporter, [{"a": 1, "b": "é→"}], **options)
    assert path.read_bytes() == b"B;C\r\n\xe9\\u2192;\r\n"


def test_csv_appends_to_one_column_with_a_comma_in_its_name(export):
    path = export(CsvExporter, [{"price, net": 2}], b'"price, net"\r\n1\r\n', "ab")
    assert csv_rows(path.read_bytes()) == [["price, net"], ["1"], ["2"]]


def test_csv_marks_formulas_and_leaves_numbers(export):
    run = ["=1+1", "+A1", "-1+1", "@b", "\t=1", "\r1", " =1", "\0=1", "＝1", b"=1"]
    left = [-5, -0.5, Decimal("-1.10"), "-5", "+1,234.5", "-1e-3", "-", "a=b", "'a"]
    rows = csv_rows(export(CsvExporter, [{"=h": at} for at in run + left]).read_bytes())
    marked = ["'" + (at.decode() if isinstance(at, bytes) else at) for at in ["=h", *run]]
    assert [cell for (cell,) in rows] == marked + list(map(str, left))


@pytest.mark.parametrize("mode", ["r+b", "ab"])
def test_csv_appending_merges_the_columns(export, mode):
    earlier = "\ufeffB ,'=h,old\n1,'=2,\"x\ny\"\n\n4".encode()
    path = export(CsvExporter, [{"new": 5, "=h": 6, "b": 7}], earlier, mode)
    assert csv_rows(path.read_bytes()) == [
        ["\ufeffB ", "'=h", "old", "new"],
        ["1", "'=2", "x\ny", ""],
        ["4", "", "", ""],
        ["7", "6", "", "5"],
    ]
    assert [file.name for file in path.parent.iterdir()] == [path.name]


@pytest.mark.parametrize(
    ("earlier", "added"),
    [
        ("a;b c\r\n1;x, y\r\n", "4;3"),
        ("A\tB  C\r\n1\t2\r\n", "4\t3"),
        ("sep=|\r\na|b_c\r\n", "4|3"),
        ("Prices, by shop;\r\n;\r\na;b c\r\n1;2\r\n", "4;3"),
        ("A title\n\nExported,today\nb c,a\r\n1,2\r\n", "3,4"),
        (",,\r\n,a,b c\r\n,1,2\r\n", ",4,3"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_csv_appending_keeps_the_form_that_a_spreadsheet_gave_it(export, earlier, added, encoding):
    path = export(CsvExporter, [{"b_c": 3, "a": 4}], earlier.encode(encoding))
    assert path.read_bytes() == f"{earlier}{added}\r\n".encode(encoding)


def test_csv_appending_takes_no_value_for_a_header_or_a_separator(export):
    path = export(CsvExporter, [{"new": 1}], b"old\r\nx;y\r\nnew\r\nz;w\r\n")
    assert csv_rows(path.read_bytes())[:3] == [["old", "new"], ["x;y", ""], ["new", ""]]


def test_csv_appending_bears_a_long_cell(export):
    path = export(CsvExporter, [{"a": 1}], b"a\r\n" + b"x" * 200_000)
    assert path.read_bytes() == b"a\r\n" + b"x" * 200_000 + b"\r\n1\r\n"


_words = st.text(st.characters(codec="utf-8"), max_size=3)
_names = st.sampled_from(["a", "", "=b", "é", 'c"', "d\ne"])
_items = st.lists(st.dictionaries(_names, _words, min_size=1, max_size=3), max_size=3)


@given(_items, _items)
def test_two_csv_runs_give_what_one_would(first, second):
    both = in_memory(CsvExporter, second, in_memory(CsvExporter, first))
    assert both.getvalue() == in_memory(CsvExporter, first + second).getvalue()


@pytest.mark.parametrize(
    ("values", "type_", "read"),
    [
        ([None, 1], "int64", None),
        ([1, 2.5], "double", None),
        ([2**60 + 1, 2.5], "string", [str(2**60 + 1), "2.5"]),
        ([Decimal("1.10"), 10**30], "decimal128(38, 2)", None),
        ([Decimal("1.10"), 2.5], "double", [1.1, 2.5]),
        ([10**40, 1], "string", [str(10**40), "1"]),
        ([True, None], "bool", None),
        ([True, 1], "string", ["true", "1"]),
        ([1, "007", [1]], "string", ["1", "007", "[1]"]),
        ([date(2026, 4, 3)], "date32[day]", None),
        ([datetime(2026, 4, 3, tzinfo=UTC)], "timestamp[us, tz=UTC]", None),
        (["a\0\ud800"], "string", ["a\0\\ud800"]),
        ([b"\xff"], "binary", None),
        ([None], "string", None),
    ],
)
def test_parquet_settles_a_type_over_all_values(export, values, type_, read):
    table = pq.read_table(export(ParquetExporter, [{"n": 0}, *({"a": at} for at in values)]))
    assert str(table.schema.field("a").type) == type_
    assert table["a"].to_pylist() == [None, *(read or values)]


@pytest.mark.parametrize("items", [[], [{"price": 5, "day": "2026-04-03"}]])
def test_parquet_keeps_declared_types(export, items):
    table = pq.read_table(export(ParquetExporter, items, declared={"price": float, "day": date}))
    assert list(map(str, table.schema.types)) == ["double", "date32[day]"]


@pytest.mark.parametrize("mode", ["r+b", "ab"])
def test_parquet_appending_keeps_all_rows(export, mode):
    earlier = export(ParquetExporter, [{"a": 1, "b": [1]}]).read_bytes()
    path = export(ParquetExporter, [{"c": "x", "a": 2.5}], earlier, mode)
    assert pq.read_table(path).to_pylist() == [
        {"a": 1, "b": "[1]", "c": None},
        {"a": 2.5, "b": None, "c": "x"},
    ]


def test_xlsx_keeps_types_and_runs_nothing(export):
    same = ["=1+1", "{=1}", "http://a.example/", "007", "<r>&</r>", -5, 0.5, True]
    same.append(datetime(2026, 4, 3, 9, 30))
    texts = [2**62, float("inf"), date(1850, 1, 1), ["a"], datetime(2026, 4, 3, tzinfo=UTC)]
    ((header, *rows),) = sheets(
        export(XlsxExporter, [{"=a": at} for at in same + texts]).read_bytes()
    )
    assert header == ["=a"]
    assert [value for (value,) in rows] == [
        *same,
        *[str(2**62), "inf", "1850-01-01", '["a"]', "2026-04-03T00:00:00+00:00"],
    ]


def test_xlsx_goes_on_in_the_next_cell(export):
    text = "a" * 32_766 + "😀" * 20_000
    ((header, row),) = sheets(export(XlsxExporter, [{"a": text, "b": 1}]).read_bytes())
    assert header == ["a", "a (2)", "a (3)", "b"]
    assert ("".join(row[:3]), row[3]) == (text, 1)
    assert max(len(part.encode("utf-16-le")) for part in row[:3]) <= 2 * 32_767


def test_xlsx_goes_on_in_the_next_sheet():
    spool, file = Spool(), io.BytesIO()
    for n in range(3):
        spool.add(cells_of({"a": n, "b": n, "c": -n}))
    write_xlsx(spool, file, Limits(rows=3, columns=2))
    spool.close()
    assert sheets(file.getvalue()) == [
        [["a", "b"], [0, 0], [1, 1]],
        [["c"], [0], [-1]],
        [["a", "b"], [2, 2]],
        [["c"], [-2]],
    ]


@pytest.mark.parametrize(
    ("kind", "read", "empty"),
    [
        (CsvExporter, lambda data: json.loads(csv_rows(data)[1][0]), b""),
        (ParquetExporter, lambda data: pq.read_table(io.BytesIO(data))["a"][0].as_py(), b"PAR1"),
        (XlsxExporter, lambda data: sheets(data)[0][1][0], b"PK"),
    ],
)
def test_a_stream_and_no_items(kind, read, empty):
    packed = io.BytesIO()
    in_memory(kind, [{"a": 1}], PostProcessingManager([GzipPlugin], packed, {})).close()
    assert read(gzip.decompress(packed.getvalue())) == 1
    assert in_memory(kind, []).getvalue().startswith(empty)


@pytest.mark.parametrize("kind", [CsvExporter, ParquetExporter, XlsxExporter])
def test_items_are_not_kept_in_memory(export, kind, monkeypatch):
    monkeypatch.setattr("scrapekit_suite.exporters.spool._BATCH_BYTES", 100_000)
    export(kind, [{"a": "imports"}])
    tracemalloc.start()
    export(kind, ({"a": f"{n:10000}"} for n in range(600)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3_000_000


def test_csv_for_programs_has_no_guard(serve, crawl, tmp_path):
    site = serve({"*": "<h1>=1+1</h1>"})
    assert crawl(site.url, "fields: {name: h1}", "-O", "a.csv", SCRAPEKIT_CSV_GUARD=0).status == 0
    assert csv_rows((tmp_path / "a.csv").read_bytes()) == [["name"], ["=1+1"]]
