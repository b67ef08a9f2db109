"""JMESPath, on JSON and on the data in a text."""

import re
from contextlib import suppress
from typing import Any

from scrapekit_suite.core.notes import Skipped
from scrapekit_suite.languages.crawlfile.jsontext import parse_json, unpacked, unpacked_throughout
from scrapekit_suite.languages.crawlfile.reading import Reading

_JSON_IN_STRING = re.compile(r'"[\[{][\[{ ]*+\\')


def compile_jmespath(text: str) -> Any:
    """Raises ValueError."""
    import jmespath
    from jmespath.functions import Functions

    try:
        expression = jmespath.compile(text)
    except (ValueError, RecursionError) as error:
        cause = str(error).partition("\n")[0].removesuffix("for expression:").rstrip(":, ")
        raise ValueError(f"bad JMESPath: {cause}") from None
    pending = [expression.parsed]
    for node in pending:
        if node["type"] == "function_expression" and node["value"] not in Functions.FUNCTION_TABLE:
            raise ValueError(f"bad JMESPath: unknown function {node['value']!r}")
        pending += [child for child in node["children"] if isinstance(child, dict)]
    return expression


def search_value(expression: Any, value: Any, reading: Reading) -> Any:
    """A path that finds nothing is tried again through the strings that hold JSON."""
    found = None if value is None else expression.search(value)
    if found is None and isinstance(value, str):
        value = unpacked(value)
        found = None if isinstance(value, str) else expression.search(value)
    if found is None and reading.once("packed", lambda: _JSON_IN_STRING.search(reading.page.text)):
        with suppress(RecursionError):
            return expression.search(unpacked_throughout(value))
    return found


def search_text(expression: Any, text: str, reading: Reading) -> Any:
    """Search the first value in the text that has the name with which the path starts."""
    # Several fields often read the same large script.
    values = reading.once(("json", text), lambda: _values_in(text, reading))
    name = _first_name(expression.parsed)
    for value in values:
        if name is None:
            found = search_value(expression, value, reading)
            if found is not None:
                return found
        elif isinstance(value, dict) and name in value:
            return search_value(expression, value, reading)
    return None


def _values_in(text: str, reading: Reading) -> list[Any]:
    with suppress(ValueError):
        return [unpacked(parse_json(text))]
    from scrapekit_suite.languages.crawlfile.script_data import script_data

    data = script_data(text)
    if data.has_broken_json:
        reading.extras.append(Skipped("broken JSON in the text of a match"))
    return data.best_first()


def _first_name(node: dict[str, Any]) -> str | None:
    while node["type"].endswith(("subexpression", "index_expression", "projection", "flatten")):
        node = node["children"][0]
    return str(node["value"]) if node["type"] == "field" else None
