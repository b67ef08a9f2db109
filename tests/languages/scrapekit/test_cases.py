import json
from pathlib import Path

import pytest

from scrapekit_suite import DefinitionError, load
from scrapekit_suite.scrapekit import ConsoleDebugger, Engine

LINES = (Path(__file__).parents[2] / "cases" / "scrapekit.jsonl").read_bytes().splitlines()
CASES = [json.loads(line) for line in LINES]


def cases_with(key):
    return [pytest.param(case, id=case["name"]) for case in CASES if key in case]


@pytest.fixture
def script(case, tmp_path):
    path = tmp_path / "case.sk"
    path.write_bytes(case["definition"].encode())
    return path


@pytest.mark.parametrize("debugger", [None, ConsoleDebugger()], ids=["plain", "traced"])
@pytest.mark.parametrize("case", cases_with("variables"))
def test_result(case, script, debugger):
    definition = load(script, engine=Engine(debugger=debugger))
    assert definition.extract(case["page"]) == [case["variables"]]


@pytest.mark.parametrize("case", cases_with("error"))
def test_compile_error(case, script):
    with pytest.raises(DefinitionError) as caught:
        load(script)
    assert caught.value.line == case["error"]["line"]
