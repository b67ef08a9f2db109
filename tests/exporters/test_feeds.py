import json

import openpyxl
import pyarrow.parquet as pq
import pytest
from scrapy.utils.test import get_crawler

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.exporters import NEW_FORMATS, SAFER_FORMATS
from scrapekit_suite.exporters.check import FeedCheck
from scrapekit_suite.exporters.tables import ParquetExporter

RULES = "fields: {name: h1, price: {css: p, type: number}, tags: {each: i}}"


def test_a_crawl_writes_each_format_and_then_adds_to_it(serve, write, scrapekit, tmp_path):
    site = serve({"/": "<h1>=a</h1><p>5</p><i>x</i>"})
    write("site.yaml", f"start: {site.url}/\n{RULES}")
    for formats in ["csv", "json", "parquet", "xlsx", "xml"], ["csv", "json", "parquet"]:
        feeds = json.dumps({f"out.{name}": {} for name in formats})
        done = scrapekit("run", "site.yaml", "-s", f"FEEDS={feeds}")
        assert done.status == 0, done.log
    assert (tmp_path / "out.csv").read_text() == "name,price,tags\n" + '\'=a,5,"[""x""]"\n' * 2
    item = {"name": "=a", "price": 5, "tags": ["x"]}
    assert json.loads((tmp_path / "out.json").read_text()) == [item] * 2
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == [item | {"tags": '["x"]'}] * 2
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1] == (
        "=a",
        5,
        '["x"]',
    )
    site.asked.clear()
    done = scrapekit("run", "site.yaml", "-o", "out.xml")
    assert done.status != 0
    assert "out.xml" in done.log
    assert not site.asked


def check(feeds, **formats):
    crawler = get_crawler(None, {"FEED_EXPORTERS": NEW_FORMATS | SAFER_FORMATS | formats})
    crawler.settings = crawler.settings.copy()
    crawler.settings.frozen = False
    crawler.settings.setdict({"FEEDS": feeds, "FEED_MODE": "append"})
    with pytest.raises(DefinitionError) as raised:
        FeedCheck.from_crawler(crawler)
    return str(raised.value)


@pytest.mark.parametrize(
    ("name", "earlier", "said"),
    [
        ("a.json", b'[{"a": 1},', "does not hold a JSON array"),
        ("a.csv", b"a;b\n1;2,5\n", "line 2 has the number 2,5 with a comma"),
        ("a.csv", b"a\n\xe9\n", "not in utf-8"),
        ("a.csv", b'a\n"cut', "not valid CSV"),
        ("a.csv", b"a,b\n1,2,3\n", "line 2 has more cells than the header"),
        ("a.parquet", b"text", "not a Parquet file"),
        ("a.xlsx", b"PK", "written whole"),
    ],
)
def test_a_file_that_cannot_be_added_to_is_refused(write, name, earlier, said):
    assert said in check({str(write(name, earlier)): {}})


def test_a_missing_extra_is_told():
    class Exporter(ParquetExporter):
        needs = ("parquet", "no_such_package")

    assert "the `parquet` extra" in check({"a.parquet": {}}, parquet=Exporter)
