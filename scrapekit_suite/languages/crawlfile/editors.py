"""A JSON Schema for editors, made from the classes that check a crawl file."""

from typing import Any, Literal, get_args, get_origin

from scrapekit_suite.languages.crawlfile import schema

_SCALARS: dict[Any, dict[str, Any]] = {
    schema.Text: {"type": ["string", "number", "boolean"], "minLength": 1},
    schema.Constant: {"type": ["string", "number", "boolean", "null"]},
    schema.Data: {},
    schema.Share: {
        "type": ["string", "number"],
        "pattern": r"^\s*[0-9]+(\.[0-9]+)?\s*%\s*$",
        "minimum": 0,
        "exclusiveMaximum": 1,
    },
    int: {"type": "integer", "minimum": 0},
    float: {"type": "number", "minimum": 0},
    bool: {"type": "boolean"},
}


def json_schema() -> dict[str, Any]:
    definitions: dict[str, Any] = {}
    _describe(schema.CrawlFile, definitions)
    top = definitions.pop("CrawlFile")
    top["properties"]["$schema"] = {"type": "string"}
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Crawl file"}
    return {**header, **top, "$defs": definitions}


def _describe(kind: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    origin, inner = get_origin(kind), get_args(kind)
    if origin is list:
        one = _describe(inner[0], definitions)
        return {"anyOf": [one, {"type": "array", "items": one}]}
    if origin is dict:
        return {"type": "object", "additionalProperties": _describe(inner[1], definitions)}
    if origin is Literal:
        return {"enum": list(inner)}
    if kind in _SCALARS:
        return _SCALARS[kind]
    if kind.__name__ not in definitions:
        definitions[kind.__name__] = {}  # classes refer to themselves
        keys = {
            name: {"description": key.about, **_describe(key.kind, definitions)}
            for name, key in schema.keys_of(kind).items()
        }
        short = keys.pop("short", None)
        mapping = {"type": "object", "properties": keys, "additionalProperties": False}
        definitions[kind.__name__] = {"anyOf": [short, mapping]} if short else mapping
    return {"$ref": f"#/$defs/{kind.__name__}"}
