"""The same definition gives the same items and verdict on every path, and in every output."""

import csv
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pyarrow.parquet as pq
import pytest

from tests.jobs.support import Redis
from tests.matrix.scenarios import ENVIRONMENT, OWN_CODE, PASSWORD, SCENARIOS
from tests.support import as_options, read_lines

PATHS = {
    "plain": {},
    "job": {"JOBDIR": "job"},
    "redis": {"SCRAPEKIT_RUN": "one"},
    "untuned": {"SCRAPEKIT_TUNING": False},
    "rendered": {},
    "rendered job": {"JOBDIR": "job"},
}


def from_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def from_xlsx(path):
    with path.open("rb") as file:
        header, *rows = openpyxl.load_workbook(file).active.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def from_xml(path):
    items = ElementTree.parse(path).getroot()
    return [{field.tag: field.text for field in item if not len(field)} for item in items]


READERS = {
    "json": lambda path: json.loads(path.read_bytes()),
    "csv": from_csv,
    "xml": from_xml,
    "xlsx": from_xlsx,
    "parquet": lambda path: pq.read_table(path).to_pylist(),
}


def from_database(path, table):
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return list(map(dict, database.execute(f"SELECT * FROM {table}")))


def flat(items, names):
    """What every format can hold: the plain fields, as text."""
    rows = ([item.get(name) for name in names] for item in items)
    return sorted([cell_text(cell) for cell in row] for row in rows)


def cell_text(cell):
    return "" if cell is None else str(cell).removesuffix(".0")


@pytest.fixture
def path_settings(request, tmp_path_factory):
    settings = dict(PATHS[request.param])
    if request.param != "redis":
        yield request.param, settings
        return
    server = Redis(tmp_path_factory.mktemp("redis")).start()
    yield request.param, settings | {"SCRAPEKIT_REDIS_URL": server.url}
    server.kill()


@pytest.mark.parametrize("path_settings", PATHS, indirect=True)
@pytest.mark.parametrize("name", SCENARIOS)
def test_every_path_and_output_agree(name, path_settings, serve, write, scrapekit, tmp_path):
    scenario, (path, settings) = SCENARIOS[name], path_settings
    url = serve(scenario.pages()).url
    write("own.py", OWN_CODE)
    write("site.yaml", scenario.definition(url).replace("RENDER", str("rendered" in path)))
    outputs = [word for suffix in ("jsonl", *READERS) for word in ("-O", f"out.{suffix}")]
    settings |= scenario.settings | {
        "SCRAPEKIT_HISTORY": "history",
        "SCRAPEKIT_DATABASE_URL": "sqlite:///items.db",
        "SCRAPEKIT_SINKS": {"own.Sink": 600},
        "SCRAPEKIT_ONLY_CHANGED": "seen.db",
        "SCRAPEKIT_CHANGES": "changes.jsonl",
        "SCRAPEKIT_DATABASE_REMOVED": "removed_at",
        "SCRAPEKIT_REPORT": "report.json",
    }

    done = scrapekit("run", "site.yaml", *outputs, *as_options(settings), env=ENVIRONMENT)

    report, healthy = json.loads((tmp_path / "report.json").read_text()), not scenario.failed_checks
    assert [failed["check"] for failed in report["faults"]] == scenario.failed_checks, done.log
    assert done.status == (0 if healthy else 1)
    wanted, ending = scenario.items(url), "" if healthy else ".failed"
    items = read_lines(tmp_path / f"out.jsonl{ending}")
    assert sorted(items, key=lambda item: item["sku"]) == wanted
    names = [name for name, value in wanted[0].items() if not isinstance(value, list | dict)]
    for suffix, read in READERS.items():
        assert flat(read(tmp_path / f"out.{suffix}{ending}"), names) == flat(wanted, names), suffix
    # A field's serializer is for feeds alone, as in Scrapy.
    rows = from_database(tmp_path / "items.db", "items" if healthy else "items_failed")
    skus = sorted(row["sku"] for row in rows)
    assert [sku.upper() for sku in skus] == [item["sku"].upper() for item in wanted]
    assert flat(rows, names[1:]) == flat(wanted, names[1:])
    assert read_lines(tmp_path / "sink.jsonl") == [[healthy, skus]]
    written = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert [file for file in written if PASSWORD.encode() in Path(file).read_bytes()] == []
    assert PASSWORD not in done.log
    assert (tmp_path / "changes.jsonl").exists() == healthy
    if not healthy:
        return
    assert sorted(each["item"]["sku"] for each in read_lines(tmp_path / "changes.jsonl")) == skus

    # The next night, on a site that is the same.
    settings |= {name: "next" for name in ("JOBDIR", "SCRAPEKIT_RUN") if name in settings}
    settings["SCRAPEKIT_ONLY_CHANGED"] = ""
    done = scrapekit("run", "site.yaml", "-O", "out.jsonl", *as_options(settings), env=ENVIRONMENT)

    later = json.loads((tmp_path / "report.json").read_text())
    assert done.status == 0, done.log
    assert sorted(read_lines(tmp_path / "out.jsonl"), key=lambda item: item["sku"]) == wanted
    assert read_lines(tmp_path / "changes.jsonl") == []
    assert ("reused" in later) == ("refresh:" in scenario.definition(url))
    for name in "pages", "items", "filled", "never_matched":
        assert later[name] == report[name]
