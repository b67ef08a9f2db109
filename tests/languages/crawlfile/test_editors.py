import json
import re

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from scrapekit_suite.languages.crawlfile import json_schema
from tests.support import ROOT, read_lines

VALIDATOR = Draft202012Validator(json_schema())


def is_valid(text):
    return VALIDATOR.is_valid(YAML(typ="safe", pure=True).load(text))


def test_the_schema_takes_every_example():
    Draft202012Validator.check_schema(json_schema())
    examples = [case["definition"] for case in read_lines(ROOT / "tests/cases/crawl.jsonl")]
    for page in ROOT.glob("docs/**/*.md"):
        examples += re.findall(r'```yaml title="(?!typo).*?\n(.*?)```', page.read_text(), re.DOTALL)
    assert [text for text in examples if not is_valid(text)] == []


@pytest.mark.parametrize(
    "text",
    [
        "feilds: {}",
        "fields: {a: {type: txt}}",
        "depth: x",
        "settings: {FEEDS: a}",
        "fields: {a: [b]}",
    ],
)
def test_the_schema_refuses_what_loading_refuses(text):
    assert not is_valid(text)


def test_the_command_prints_each_schema(scrapekit):
    assert json.loads(scrapekit("schema").out) == json_schema()
    assert "startup" in scrapekit("schema", "skrapr").out
