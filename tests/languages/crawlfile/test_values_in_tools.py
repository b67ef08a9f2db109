"""Expressions and hidden fields in the workbench, in repair hints and in the JSON Schema."""

from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from scrapekit_suite import Page, load
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.source import Source
from scrapekit_suite.drafting.hints import Sample, hints_for
from scrapekit_suite.languages.crawlfile import json_schema
from scrapekit_suite.testing.outcome import PageResults
from scrapekit_suite.workbench.bench import Bench
from scrapekit_suite.workbench.loaded import Loaded

URL = "http://shop.test/"
NAMES = ["Kettle", "Toaster", "Blender", "Whisk", "Ladle", "Sieve"]
SHOP = "<!doctype html><ul>" + "".join(
    f"<li><h2>{name}</h2><b class=sku>SKU-{number}7</b><i class=price>{number}.50</i></li>"
    for number, name in enumerate(NAMES, 1)
)
RULES = """
each: li
where: price < 6
fields:
  name: {css: h2, type: markdown}
  sku: {css: .sku, expr: value.lower()}
  price: {css: .price, type: number, hidden: true}
  cents: {expr: round(price * 100)}
  brand: {microdata: Product, json: brand}
  quote: {from: article, css: blockquote}
"""


def test_the_workbench_shows_what_a_crawl_would_give():
    headers = {b"Content-Type": b"text/html"}
    bench = Bench({}, {}, Loaded(Download(SHOP.encode(), URL, None, headers), Secrets(), 1))
    result = bench.run(Source("a.yaml", RULES), "start", False)
    table = result["table"]
    assert (table["count"], table["columns"]) == (5, ["name", "sku", "cents", "brand", "quote"])
    assert [text for _, text in table["rows"][0][:3]] == ["## Kettle", "sku-17", "150"]
    marked = {mark["name"] for mark in result["marks"] if mark["elements"]}
    assert marked == {"each", "name", "sku", "price"}


def test_a_cleaned_field_gets_a_repair_hint(write):
    file = write("a.yaml", RULES)
    definition, before = load(file), Page(SHOP, URL)
    recorded = PageResults.of(definition.read(before))
    after = Page(SHOP.replace("class=sku", "class=code"), URL)
    [hint] = hints_for(str(file), definition, [Sample(after, recorded, before)])
    repaired = load(write("b.yaml", RULES.replace(".sku", repr(hint.selector))))
    assert repaired.extract(after.text, URL) == recorded.items


def test_the_schema_knows_the_keys():
    Draft202012Validator(json_schema()).validate(YAML(typ="safe", pure=True).load(RULES))
