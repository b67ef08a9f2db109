"""A JSON Schema for items. jsonschema is imported only by a run that has one."""

import json
from itertools import pairwise
from typing import Any

from scrapekit_suite.core.source import JsonPath

_MAX_MESSAGE = 200


class BadSchemaError(ValueError):
    """The schema itself is wrong, at `path`."""

    def __init__(self, message: str, hint: str, path: JsonPath) -> None:
        super().__init__(message)
        self.hint, self.path = hint, path


class ItemSchema:
    """Checks items against a schema."""

    def __init__(self, schema: Any) -> None:
        """Compile the schema, or raise `BadSchemaError`."""
        from referencing import Registry

        draft = _draft_of(schema)
        _check_references(schema, draft.META_SCHEMA["$schema"])
        # The default registry would download what a $ref names. An empty one never does.
        self._validator = draft(schema, registry=Registry())

    def error_in(self, item: dict[str, Any]) -> str | None:
        """Say what is wrong with an item, or return None."""
        error = next(self._validator.iter_errors(item), None)
        return _describe(error) if error else None

    def rule_broken_by(self, item: dict[str, Any]) -> str | None:
        """Name the rule that an item breaks. It has no values, so equal errors count together."""
        error = next(self._validator.iter_errors(item), None)
        if error is None:
            return None
        keywords = pairwise(error.absolute_schema_path)
        field = ".".join(str(name) for before, name in keywords if before == "properties")
        if error.validator == "required":
            return f"{field}: {error.message}" if field else error.message
        rule = json.dumps({error.validator: error.validator_value}, ensure_ascii=False)
        return f"{field or 'the item'} breaks {rule[:_MAX_MESSAGE] if error.validator else 'false'}"


def _draft_of(schema: Any) -> Any:
    import jsonschema  # type: ignore[import-untyped, unused-ignore]

    # One that names no draft may well be as old as the language.
    drafts: list[Any] = [
        jsonschema.Draft202012Validator,
        jsonschema.Draft7Validator,
        jsonschema.Draft4Validator,
    ]
    if isinstance(schema, dict) and isinstance(schema.get("$schema"), str):
        drafts = [jsonschema.validators.validator_for(schema, drafts[0])]
    errors = []
    for draft in drafts:
        try:
            draft.check_schema(schema)
            return draft
        except jsonschema.SchemaError as error:
            errors.append(error)
    message = f"not a JSON Schema: {_describe(errors[0])}"
    raise BadSchemaError(message, "correct that part of it", tuple(errors[0].absolute_path))


def _describe(error: Any) -> str:
    return f"{error.message[:_MAX_MESSAGE]} at {error.json_path}"


def _check_references(schema: Any, dialect: str) -> None:
    from jsonschema_specifications import REGISTRY  # type: ignore[import-untyped, unused-ignore]
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import specification_with

    root = specification_with(dialect).create_resource(schema)
    pending = [(root, REGISTRY.resolver_with_root(root))]
    while pending:
        part, resolver = pending.pop()
        reference = part.contents.get("$ref") if isinstance(part.contents, dict) else None
        try:
            if isinstance(reference, str):
                resolver.lookup(reference)
        except Unresolvable:
            hint = "nothing is downloaded: put that schema under $defs, and refer to #/$defs/NAME"
            path = (*(_path_to(part.contents, schema) or ()), "$ref")
            message = f"the $ref {reference!r} is not in this schema"
            raise BadSchemaError(message, hint, path) from None
        inner = (
            subschema for subschema in part.subresources() if isinstance(subschema.contents, dict)
        )
        pending += [(subschema, resolver.in_subresource(subschema)) for subschema in inner]


def _path_to(part: Any, within: Any) -> JsonPath | None:
    if part is within:
        return ()
    if isinstance(within, dict | list):
        for key, member in within.items() if isinstance(within, dict) else enumerate(within):
            rest = _path_to(part, member)
            if rest is not None:
                return (key, *rest)
    return None
