import json

import pytest

from scrapekit_suite import load
from scrapekit_suite.datadef import Engine


class Heard(list):
    """A queue that keeps what is put on it."""

    put = list.append


@pytest.fixture
def queue():
    return Heard()


@pytest.fixture
def compiled():
    """Compile a key path and value paths. Underscores in keywords stand for hyphens."""

    def compile_paths(key_path, *paths, engine=None, **top):
        top = {name.replace("_", "-"): value for name, value in top.items()} | top.get("raw", {})
        top.pop("raw", None)
        data = {"key-path": key_path, "values": paths, **top.pop("data", {})}
        return Engine(**{"warning_queue": Heard(), **(engine or {})}).compile({"data": data, **top})

    return compile_paths


@pytest.fixture
def read(compiled):
    """What a step's keywords make of a value."""

    def read_value(value, step, **top):
        return compiled([{"key": "v", **step}], **top).extract({"v": value}).rows[0][0]

    return read_value


@pytest.fixture
def field(compiled):
    """What a link def makes of a row. None if the field is left out."""

    def read_field(link, *row, **top):
        paths = [[{"value": value}] for value in row]
        definition = compiled([{"key": "k"}], *paths, values={"x": link}, **top)
        return definition.extract({"k": 0}).items[0].get("x")

    return read_field


@pytest.fixture
def loaded(write):
    def load_definition(definition, args=None, **options):
        return load(write("def.json", json.dumps(definition, indent=1)), args, **options)

    return load_definition
