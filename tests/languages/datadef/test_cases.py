"""The expected values of these cases came from running DataTreeGrab."""

import datetime as dt
import json
from urllib.parse import parse_qsl, unquote

import pytest
import time_machine

from scrapekit_suite.datadef import Engine
from tests.support import ROOT, read_lines

CASES = read_lines(ROOT / "tests/cases/datadef.jsonl")

pytestmark = pytest.mark.filterwarnings("ignore::scrapekit_suite.datadef.DataTreeWarning")


def cases_with(key):
    return [pytest.param(case, id=case["name"]) for case in CASES if key in case]


def plain(value):
    """As the cases spell it. True does not equal 1."""

    def spell(moment):
        return moment.total_seconds() if isinstance(moment, dt.timedelta) else moment.isoformat()

    text = json.dumps(value, default=spell)
    return json.loads(text, parse_int=lambda n: (float(n),), parse_float=lambda n: (float(n),))


@pytest.fixture(autouse=True)
def clock(case):
    now = dt.datetime.fromisoformat(case.get("now", "2020-06-15T12:00:00+00:00"))
    with time_machine.travel(now.timestamp(), tick=False):
        yield


@pytest.mark.parametrize("trace", [None, len], ids=["plain", "traced"])
@pytest.mark.parametrize("case", cases_with("rows"))
def test_rows_and_items(case, trace):
    result = Engine(trace=trace).compile(case["definition"]).extract(case["page"])
    assert plain(result.rows) == plain(case["rows"])
    assert plain(result.items) == plain(case.get("items", case["rows"]))


@pytest.mark.parametrize("case", cases_with("request"))
def test_request(case, loaded):
    wanted = case["request"]
    assert Engine().compile(case["definition"]).request(case["variables"])._asdict() == wanted
    (start,) = loaded(case["definition"], case["variables"]).starts()
    address, _, query = start.url.partition("?")
    assert unquote(address) == wanted["url"]
    assert dict(parse_qsl(query)) == {name: str(value) for name, value in wanted["data"].items()}
    assert start.headers == wanted["headers"]
