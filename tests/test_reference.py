"""The manual's generated lists match the code, and each example of a key loads."""

import json
import re

import pytest

from scrapekit_suite import load
from scripts import reference

EXAMPLES = {
    f"{name}.{key}": (key, example, section["within"])
    for name, section in reference.read_text("keys").items()
    for key, example in section["examples"].items()
}
# The files that the examples name.
FILES = {
    "base.yaml": "start: https://shop.example/",
    "urls.txt": "https://shop.example/",
    "book.sk": "@main\nPopIntoVar title",
    "book.json": json.dumps({"data": {"key-path": [{"tag": "h1"}], "values": []}}),
    "book.js": "($) => ({title: $('h1').text()})",
    "flow.json": json.dumps({"startup": [{"name": "Scrape", "gather": {"title": "1"}}]}),
    "book.py": "def process(spider, body, url):\n    pass",
}


@pytest.mark.parametrize("name", reference.LISTS)
def test_the_lists_are_up_to_date(name):
    text = (reference.PAGES / f"{name}.md").read_text()
    assert [found[2] for found in reference.GENERATED.finditer(text)] == [name]
    assert text == reference.up_to_date(text), "run scripts/reference.py"


def test_a_key_without_an_example_is_named(monkeypatch):
    sections = reference.read_text("keys")
    del sections["Field"]["examples"]["expr"]
    monkeypatch.setattr(reference, "read_text", lambda name: sections)
    with pytest.raises(SystemExit, match=r"add \['Field\.expr'\]"):
        list(reference.keys())


@pytest.mark.parametrize(("key", "example", "within"), EXAMPLES.values(), ids=EXAMPLES)
def test_each_example_shows_its_key_and_loads(key, example, within, write, monkeypatch):
    assert re.search(rf"\b{key}: ", example)
    monkeypatch.setenv("PASSWORD", "bookworm")
    for name, text in FILES.items():
        write(name, text)
    assert load(write("example.yaml", within.replace("EXAMPLE", example))).warnings == ()
