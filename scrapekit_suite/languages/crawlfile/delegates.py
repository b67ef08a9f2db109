"""A file in another language, as a selector step."""

from dataclasses import replace

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.jsonable import as_json
from scrapekit_suite.core.model import Definition, PartNeededError
from scrapekit_suite.core.notes import Note
from scrapekit_suite.core.visit import PART_STEP, START_STEP, Visit
from scrapekit_suite.languages.common.environment import lookup
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.crawlfile.extending import at_naming_line, named_file
from scrapekit_suite.languages.crawlfile.matches import Json, Match
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.queries import Select, nothing
from scrapekit_suite.languages.crawlfile.reading import Reading

# The key in a selector, and the language that it names.
LANGUAGES = {
    "scrapekit": "scrapekit",
    "data_def": "datadef",
    "zscrape": "zscrape",
    "skrapr": "skrapr",
    "cspider": "cspider",
}


def delegate_step(key: str, written: Scalar, place: Place) -> Select:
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
            build.secrets |= {name: lookup.get()(name) or "" for name in part.secrets.names}
            place.problems.warnings += part.warnings
    return build.parts.get((language, path))


def _run(part: Definition, reading: Reading) -> list[Match]:
    given = reading.page.parts
    if id(part) not in given:
        step = PART_STEP if PART_STEP in part.steps else START_STEP
        page = replace(reading.page, visit=Visit(reading.page.url or "", step))
        if part.reads_in_browser:
            raise PartNeededError(part, page)
        given[id(part)] = part.read(page)
    matches: list[Match] = []
    for found in given[id(part)]:
        if isinstance(found, Visit | Note):
            reading.extras.append(found)
        else:
            matches.append(Json(as_json(found)))
    return matches
