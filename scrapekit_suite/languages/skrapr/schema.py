"""A JSON Schema for editors, made from the same dataclasses that a load checks."""

import inspect
from typing import Any

from scrapekit_suite.languages.skrapr.engine import Engine
from scrapekit_suite.languages.skrapr.kinds import Kind, any_case
from scrapekit_suite.languages.skrapr.program import SkraprProgram
from scrapekit_suite.languages.skrapr.properties import (
    Ignored,
    JsonProperty,
    ListOf,
    MapOf,
    Shape,
    Tasks,
    properties_of,
)

_Schema = dict[str, Any]
_DISABLED = {"required": ["disabled"], "properties": {"disabled": {"enum": [True, "true"]}}}


def json_schema(engine: Engine | None = None) -> dict[str, Any]:
    """Describe a definition for editors. Unlike a load, it knows only the usual spellings."""
    tasks = (engine or Engine()).tasks
    patterns = {name: f"^{any_case(name)}$" for name in tasks}
    any_name = {"type": "string", "pattern": "|".join(patterns.values())}
    task = {
        "type": "object",
        "required": ["name"],
        "properties": {"name": {"anyOf": [{"enum": list(tasks)}, any_name]}},
        "allOf": [
            {
                "if": {
                    "required": ["name"],
                    "properties": {"name": {"pattern": pattern}},
                    "not": _DISABLED,
                },
                "then": {"$ref": f"#/definitions/{name}"},
            }
            for name, pattern in patterns.items()
        ],
    }
    described = {
        name: {"description": inspect.cleandoc(kind.__doc__ or name), **_record(kind)}
        for name, kind in tasks.items()
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Skrapr definition",
        **_record(SkraprProgram),
        "definitions": {"any-task": task, **described},
    }


def _record(record: type) -> _Schema:
    schema: _Schema = {"type": "object", "properties": {}}
    for prop in properties_of(record):
        shape = _shape(prop.shape)
        if not prop.required and "type" in shape:
            types = shape["type"]
            shape["type"] = [*([types] if isinstance(types, str) else types), "null"]
        if isinstance(prop.default, str | int | float):
            shape["default"] = prop.default
        schema["properties"] |= dict.fromkeys(prop.names, shape)
        if prop.required and len(prop.names) == 1:
            schema.setdefault("required", []).append(prop.names[0])
        elif prop.required:
            either = {"anyOf": [{"required": [name]} for name in prop.names]}
            schema.setdefault("allOf", []).append(either)
    return schema


def _shape(shape: Shape) -> _Schema:
    match shape:
        case Kind():
            return dict(shape.schema)
        case JsonProperty(kind):
            return dict(kind.schema)
        case Tasks():
            return {"type": "array", "items": {"$ref": "#/definitions/any-task"}}
        case ListOf(entry):
            return {"type": "array", "items": _shape(entry)}
        case MapOf(member):
            return {"type": "object", "additionalProperties": _shape(member)}
        case Ignored(warning):
            return {"description": warning or "informative"}
        case _:
            return _record(shape)
