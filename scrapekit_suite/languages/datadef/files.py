"""Finding the data_def in a file: all of it, or one member of a tvgrabpyAPI source file."""

from typing import Any, NoReturn

from scrapekit_suite.core.errors import (
    DefinitionError,
    SeveralDefinitionsError,
    suggest,
)
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.common.json_file import JsonFile
from scrapekit_suite.languages.datadef.keywords import (
    Compilation,
    KeywordPlace,
    Keywords,
    is_comment,
)


def read_file(source: Source) -> tuple[Keywords, Keywords | None]:
    """Return the data_def, and the source file around it if there is one."""
    compilation = Compilation(JsonFile(source))
    data = compilation.file.data
    if not isinstance(data, dict):
        hint = "start the file with {"
        raise DefinitionError.at(source.position(), "a data_def is a JSON object", hint)
    file = Keywords(data, KeywordPlace(compilation))
    for key in compilation.file.repeated_keys():
        if not is_comment(key.text):
            message = f"{key.text!r} is given again"
            compilation.problems.warn(key.position, message, "only the last one counts")
    names = [name for name, member in data.items() if _is_data_def(member)]
    member = source.member
    if member is None and (not names or "data" in data or "url" in data):
        return file, None
    if member is None or member not in names:
        _refuse_member(source, file, names)
    return file.within(member), file


def _refuse_member(source: Source, file: Keywords, names: list[str]) -> NoReturn:
    member = source.member
    choices = "name one of " + ", ".join(f"#{name}" for name in names) + " after the file's name"
    if member is None:
        message = "this source file holds several data_defs"
        error = SeveralDefinitionsError.at(source.position(), message, choices)
        error.members = tuple(names)
        raise error
    if not names:
        raise DefinitionError.at(
            source.position(), f"this file has no data_def {member!r}", f"leave out #{member}"
        )
    if member in file.data:
        message = f"{member!r} is no data_def: its 'data' has no 'key-path' or 'iter'"
        raise DefinitionError.at((file / member).position, message, choices)
    raise DefinitionError.at(
        source.position(), f"this file has no {member!r}", suggest(member, names, choices)
    )


def _is_data_def(member: Any) -> bool:
    data = member.get("data") if isinstance(member, dict) else None
    return isinstance(data, dict) and any(type(data.get(k)) is list for k in ("key-path", "iter"))
