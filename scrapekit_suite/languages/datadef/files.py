"""Finding the data_def in a file: all of it, or one member of a tvgrabpyAPI source file."""

import json
from typing import Any, NoReturn

from scrapekit_suite.core.errors import (
    DefinitionError,
    Position,
    Problem,
    SeveralDefinitionsError,
    suggest,
)
from scrapekit_suite.core.json_source import JsonSource
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.datadef.keywords import Findings, Keywords, Place, is_comment

MAX_NESTING = 100


def read_file(source: Source) -> tuple[Keywords, Keywords | None]:
    """The data_def, and the source file around it if there is one."""
    data, has_repeats = _parse(source)
    file = Keywords(data, Place(Findings(JsonSource(source))))
    if has_repeats:
        for key, position in file.place.findings.places.repeated_keys():
            if not is_comment(key):
                problem = Problem(position, f"{key!r} is given again", "only the last one counts")
                file.place.findings.warnings.add(problem)
    names = [name for name, member in data.items() if _is_data_def(member)]
    member = source.member
    if member is None and (not names or "data" in data or "url" in data):
        return file, None
    if member not in names:
        _refuse_member(source, file, names)
    return file.within(member), file


def _refuse_member(source: Source, file: Keywords, names: list[str]) -> NoReturn:
    member = source.member
    choices = "name one of " + ", ".join(f"#{name}" for name in names) + " after the file's name"
    if member is None:
        message = "this source file holds several data_defs"
        error = SeveralDefinitionsError(Problem(source.position(), message, choices))
        error.members = tuple(names)
        raise error
    if not names:
        _refuse(source.position(), f"this file has no data_def {member!r}", f"leave out #{member}")
    if member in file.data:
        message = f"{member!r} is no data_def: its 'data' has no 'key-path' or 'iter'"
        _refuse((file / member).position, message, choices)
    _refuse(source.position(), f"this file has no {member!r}", suggest(member, names, choices))


def _is_data_def(member: Any) -> bool:
    data = member.get("data") if isinstance(member, dict) else None
    return isinstance(data, dict) and any(type(data.get(k)) is list for k in ("key-path", "iter"))


def _parse(source: Source) -> tuple[dict[str, Any], bool]:
    has_repeats = False

    def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal has_repeats
        members = dict(pairs)
        has_repeats |= len(members) < len(pairs)
        return members

    too_deep = f"this JSON is nested more than {MAX_NESTING} levels deep"
    try:
        data = json.loads(source.text, object_pairs_hook=as_object)
    except json.JSONDecodeError as error:
        hint = "look for a comment, or a missing or extra comma, quote or bracket, about here"
        _refuse(source.position(error.lineno, error.colno), f"not valid JSON: {error.msg}", hint)
    except RecursionError:
        _refuse(source.position(), too_deep, "simplify it")
    except ValueError:
        _refuse(source.position(), "this JSON holds too long a number", "put it in quotes")
    if not isinstance(data, dict):
        _refuse(source.position(), "a data_def is a JSON object", "start the file with {")
    if _is_too_deep(data):
        _refuse(source.position(), too_deep, "simplify it")
    return data, has_repeats


def _is_too_deep(data: Any) -> bool:
    level = [data]
    for _ in range(MAX_NESTING):
        inner = (each for at in level for each in (at.values() if isinstance(at, dict) else at))
        if not (level := [each for each in inner if isinstance(each, (dict, list))]):
            return False
    return True


def _refuse(position: Position, message: str, hint: str) -> NoReturn:
    raise DefinitionError(Problem(position, message, hint)) from None
