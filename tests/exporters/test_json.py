import dataclasses
import datetime
import decimal
import io
import json

import pytest
import scrapy
from scrapy.exporters import JsonLinesItemExporter

from scrapekit_suite.exporters.json import JsonExporter, JsonLinesExporter


class Priced(scrapy.Item):
    price = scrapy.Field(serializer=lambda price: f"${price}")


@dataclasses.dataclass
class Point:
    x: int


def written(exporter_class, item, options):
    file = io.BytesIO()
    exporter_class(file, **options).export_item(item)
    return file.getvalue()


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "utf-8"},
        {"encoding": "utf-8", "fields_to_export": {"a": "renamed"}},
        {"encoding": "utf-8", "sort_keys": True},
        {"encoding": "cp1252"},
        {},
    ],
)
@pytest.mark.parametrize(
    "item",
    [
        {"b": "é\n", "a": [1, 2.5, None, True, {"c": (1,)}]},
        {"a": datetime.datetime(2026, 4, 3, 9, 30), "b": decimal.Decimal("1.10"), "c": {1}},
        {"a": 2**70, "b": {1: 2}},
        {"a": [Priced(price=1), Point(2)]},
        Priced(price=1),
        Point(1),
    ],
    ids=repr,
)
def test_it_writes_what_scrapy_writes(item, options):
    ours, theirs = (
        written(kind, item, options) for kind in (JsonLinesExporter, JsonLinesItemExporter)
    )
    encoding = options.get("encoding", "ascii")
    assert ours.count(b"\n") == 1
    assert json.loads(ours.decode(encoding), object_pairs_hook=list) == json.loads(
        theirs.decode(encoding), object_pairs_hook=list
    )


class Plain:
    def __init__(self):
        self.name = "a"


@pytest.mark.parametrize("kind", [JsonExporter, JsonLinesExporter])
def test_what_scrapy_cannot_write_becomes_valid_json(kind):
    item = {"a": [datetime.timedelta(minutes=1), Plain()], "b": float("nan")}
    assert json.loads(written(kind, item, {"encoding": "utf-8"})) == {
        "a": [60, {"name": "a"}],
        "b": None,
    }


@pytest.mark.parametrize("kind", [JsonExporter, JsonLinesExporter])
def test_half_a_surrogate_pair_is_escaped(kind):
    assert json.loads(written(kind, {"a": "\ud800"}, {"encoding": "utf-8"})) == {"a": "\ud800"}


@pytest.mark.parametrize("mode", ["r+b", "ab"])
@pytest.mark.parametrize("items", [[], [{"a": 2}, {"a": 3}]])
@pytest.mark.parametrize(
    "earlier", ["[]", "[\n\n]", "\n", '[{"a": []}]', "\ufeff [1,\r\n[]\r\n]\r\n"]
)
def test_appending_gives_one_array(export, earlier, items, mode):
    path = export(JsonExporter, items, earlier.encode(), mode, indent=0)
    assert json.loads(path.read_bytes()) == json.loads(earlier.strip().encode() or "[]") + items
