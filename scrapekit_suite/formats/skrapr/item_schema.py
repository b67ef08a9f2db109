"""The JSON Schema of a `Scrape` task. jsonschema is imported only by a file that has one."""

from importlib.util import find_spec
from typing import Any

from scrapekit_suite.formats.skrapr.errors import BadValueError
from scrapekit_suite.formats.skrapr.kinds import wrong_type

_MAX_MESSAGE = 200


class ItemSchema:
    def __init__(self, schema: Any) -> None:
        """Raises `BadValueError`."""
        if not isinstance(schema, dict | bool):
            raise wrong_type(schema, "a JSON Schema", 'one such as {"required": ["title"]}')
        if not find_spec("jsonschema"):
            hint = "install scrapekit-suite[browser]"
            raise BadValueError("a schema needs the package jsonschema", hint)
        from referencing import Registry

        draft = _draft_of(schema)
        _check_references(schema, draft.META_SCHEMA["$schema"])
        # The default registry would download what a $ref names. An empty one never does.
        self._validator = draft(schema, registry=Registry())

    def fault_in(self, item: dict[str, Any]) -> str | None:
        error = next(self._validator.iter_errors(item), None)
        return _describe(error) if error else None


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
    faults = []
    for draft in drafts:
        try:
            draft.check_schema(schema)
            return draft
        except jsonschema.SchemaError as error:
            faults.append(_describe(error))
    raise BadValueError(f"not a JSON Schema: {faults[0]}", "correct that part of it")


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
            raise BadValueError(f"the $ref {reference!r} is not in this schema", hint) from None
        inner = (each for each in part.subresources() if isinstance(each.contents, dict))
        pending += [(each, resolver.in_subresource(each)) for each in inner]
