"""From a file's text to plain data."""

import json
import re
from typing import Any

from scrapekit_suite.core.errors import DefinitionError, Position, Problem
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.skrapr.problems import discreet

MAX_DEPTH = 100
# The JSON5 parser needs far more stack than the strict one, and far more time.
MAX_JSON5_DEPTH = 30
MAX_JSON5_CHARACTERS = 256 * 2**10


def parse(source: Source) -> dict[str, Any]:
    try:
        data = _loads(source)
    except RecursionError:
        hint = f"keep to {MAX_JSON5_DEPTH} levels, or {MAX_DEPTH} in strict JSON"
        raise _refusal(source.position(), "this file is nested too deeply", hint) from None
    if not isinstance(data, dict):
        hint = 'begin with {"startup": [{"name": "Navigate", "url": "https://example.com/"}]}'
        raise _refusal(source.position(), "a Skrapr definition is an object", hint)
    return data


def _loads(source: Source) -> Any:
    try:
        return _checked(json.loads(source.text), MAX_DEPTH)
    except json.JSONDecodeError as error:
        not_strict = source.position(error.lineno, error.colno)
    except ValueError:
        raise _refusal(source.position(), "a number is too long", "shorten it") from None
    if len(source.text) > MAX_JSON5_CHARACTERS:
        message = f"a file of more than {MAX_JSON5_CHARACTERS:,} characters must be strict JSON"
        raise _refusal(not_strict, message, "remove comments and trailing commas, and quote keys")
    import json5

    data, fault, offset = json5.parse(source.text)
    if not fault:
        return _checked(data, MAX_JSON5_DEPTH)
    before = source.text[:offset]
    found = source.text[offset : offset + 1]
    hint = "look for a missing or extra comma, quote or bracket about here"
    if found == "\n":
        hint = r"close the string, or write a line break in it as \n"
    what = {"": "the file ends too early", "\n": "the line ends too early"}
    position = source.position(before.count("\n") + 1, offset - before.rfind("\n"))
    raise _refusal(position, f"not valid JSON: {what.get(found, 'unexpected character')}", hint)


def _checked(value: Any, levels: int) -> Any:
    if isinstance(value, str):
        return _whole(value)
    if isinstance(value, dict | list) and not levels:
        raise RecursionError
    if isinstance(value, dict):
        return {_whole(key): _checked(each, levels - 1) for key, each in value.items()}
    return [_checked(each, levels - 1) for each in value] if isinstance(value, list) else value


def _whole(text: str) -> str:
    """Join the two escapes of a character such as an emoji, and replace half of one."""
    if not re.search("[\ud800-\udfff]", text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _refusal(position: Position, message: str, hint: str) -> DefinitionError:
    return DefinitionError(Problem(discreet(position), message, hint))
