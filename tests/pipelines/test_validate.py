import json
from datetime import date
from decimal import Decimal

import pytest
from scrapy.exceptions import DropItem
from scrapy.utils.test import get_crawler

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.extensions.health import HealthExtension
from scrapekit_suite.pipelines.validate import SchemaPipeline
from tests.support import links

SCHEMA = {"required": ["name"], "properties": {"price": {"type": "number", "minimum": 0}}}


def pipeline(schema):
    settings = {"SCRAPEKIT_SCHEMA": schema, "EXTENSIONS": {HealthExtension: 0}}
    return SchemaPipeline.from_crawler(get_crawler(None, settings))


def test_invalid_items_are_dropped_counted_together_and_fail_the_run(serve, crawl, write):
    write("schema.json", "\ufeff" + json.dumps(SCHEMA))
    pages = {f"/{n}": f"<h1>{n}</h1><p>{n}</p>" for n in (1, -2, -3)}
    site = serve({"/": links(*pages), **pages})
    rules = "follow: a\nfields: {name: h1, price: {css: p, type: number}}"
    done = crawl(site.url, rules, SCRAPEKIT_SCHEMA="schema.json")
    assert (done.status, done.values()) == (1, ["1"])
    assert done.log.count('schema: price breaks {"minimum": 0}') == 1
    assert "2 of 3 records dropped" in done.log


def test_python_values_are_judged_as_json():
    rules = {"day": {"pattern": "^2026-"}, "tags": {"items": {"type": "number"}}}
    validate = pipeline({"properties": rules, "required": ["day"]}).process_item
    item = {"day": date(2026, 4, 3), "tags": (Decimal("1.5"),)}
    assert validate(item) is item
    with pytest.raises(DropItem, match="'day' is a required property"):
        validate({})
    with pytest.raises(DropItem, match="tags breaks"):
        validate(item | {"tags": ["a"]})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{\n"type": }', "2:9: error: not valid JSON"),
        ('{"properties": {\n"a": {"type": "txt"}}}', "2:15: error: not a JSON Schema"),
        ('{"pattern":\n"("}', "2:1: error: not a JSON Schema"),
        ('{"items": {\n"$ref": "URL/a.json"}}', "2:9: error: the $ref"),
        ("[]", "1:1: error: not a JSON Schema"),
        ("", "1:1: error: not valid JSON"),
        pytest.param("[" * 100_000, "1:1: error: this file is nested too deeply", id="deep"),
    ],
)
def test_a_bad_schema_is_a_load_error_with_its_place(serve, write, text, said):
    site = serve({"*": "{}"})
    with pytest.raises(DefinitionError) as raised:
        pipeline(write("schema.json", text.replace("URL", site.url)))
    assert f"schema.json:{said}" in str(raised.value)
    assert not site.asked
