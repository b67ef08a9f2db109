"""A file in another language, as a selector step."""

import datetime
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.notes import Note
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.formats.crawlfile.extending import at_naming_line, named_file
from scrapekit_suite.formats.crawlfile.matches import Json, Match
from scrapekit_suite.formats.crawlfile.place import Place
from scrapekit_suite.formats.crawlfile.queries import Step, nothing
from scrapekit_suite.formats.crawlfile.reading import Reading
from scrapekit_suite.formats.crawlfile.syntax import Scalar

# The key in a selector, and the language that it names.
LANGUAGES = {
    "scrapekit": "scrapekit",
    "data_def": "datadef",
    "zscrape": "zscrape",
    "skrapr": "skrapr",
    "cspider": "cspider",
}


def delegate_step(key: str, written: Scalar, place: Place) -> Step:
    part = _load(LANGUAGES[key], written, place)
    if part is None:
        return nothing
    # However many fields name the file, it runs once for a page.
    return lambda _, reading: reading.once(id(part), lambda: _run(part, reading))


def _load(language: str, written: Scalar, place: Place) -> Definition | None:
    build, path = place.build, named_file(written)
    if (language, path) not in build.parts:
        with place.problems.catch(written.position):
            try:
                # Only a data_def has variables, and it takes any name.
                part = build.load_part(path, language, build.args if language == "datadef" else {})
            except DefinitionError as error:
                raise at_naming_line(error, path, written.position) from None
            build.parts[language, path] = part
            place.problems.warnings += part.warnings
    return build.parts.get((language, path))


def _run(part: Definition, reading: Reading) -> list[Match]:
    page = replace(reading.page, visit=Visit(reading.page.url or ""))
    matches: list[Match] = []
    for found in part.read(page):
        if isinstance(found, Visit | Note):
            reading.extras.append(found)
        else:
            matches.append(Json(_as_json(found)))
    return matches


def _as_json(value: Any) -> Any:
    match value:
        case str() | int() | float() | None:
            return value
        case Mapping():
            return {str(key): _as_json(member) for key, member in value.items()}
        case list() | tuple() | set():
            return list(map(_as_json, value))
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            return value.total_seconds()
    return _as_json(vars(value)) if hasattr(value, "__dict__") else str(value)
