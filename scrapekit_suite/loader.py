"""Pick a definition's language and compile it."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from scrapekit_suite.core.errors import DefinitionError, Position, Problem, suggest
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.source import File, Source
from scrapekit_suite.core.starts import MAX_URL_FILE_BYTES, Starts

if TYPE_CHECKING:
    from scrapekit_suite.formats.scrapekit import Engine

LANGUAGES = {
    "crawl": "a crawl file (.yaml, .yml, or .json with 'start')",
    "scrapekit": "a ScrapeKit script (.sk)",
    "skrapr": "a Skrapr definition (.json with 'startup')",
    "datadef": "a data_def (.json with 'data' or 'url')",
    "zscrape": "a ZScrape parser (.js)",
    "cspider": "a CSpider program (.py)",
}
_BY_SUFFIX = {
    ".yaml": "crawl",
    ".yml": "crawl",
    ".sk": "scrapekit",
    ".js": "zscrape",
    ".py": "cspider",
}
_BY_JSON_KEY = {
    "start": "crawl",
    "extends": "crawl",
    "startup": "skrapr",
    "data": "datadef",
    "url": "datadef",
}
SUFFIXES = (*_BY_SUFFIX, ".json")


def load(
    path: File,
    args: Mapping[str, Any] | None = None,
    *,
    language: str | None = None,
    engine: "Engine | None" = None,
) -> Definition:
    """Compile a definition file, or raise `DefinitionError`.

    `args` are what `-a` passes: `url` (one or a list) and `url_file` replace the start URLs, and
    the rest belong to the definition. `language` forces one, whatever the file is called. `engine`
    gives a ScrapeKit script its custom rules, classes, limits and debugger.
    """
    source = Source.read(path)
    own_args = dict(args or {})
    urls, url_file = own_args.pop("url", None), own_args.pop("url_file", None)
    build = partial(_compile, source, language or _language_of(source), own_args)
    definition = replace(build(engine), rebuild=None if engine else partial(build, None))
    starts = [
        Starts.from_pattern(url, Position("<url>", line_text=url))
        for url in ([urls] if isinstance(urls, str) else urls or ())
    ]
    if url_file is not None:
        starts.append(Starts.from_list(Source.read(url_file, MAX_URL_FILE_BYTES)))
    return replace(definition, start=Starts.join(starts)) if starts else definition


def _compile(
    source: Source, language: str, args: Mapping[str, Any], engine: "Engine | None"
) -> Definition:
    # Each language is imported when it is needed, so that none pays for another's libraries.
    if language == "crawl":
        from scrapekit_suite.formats import crawlfile

        return crawlfile.compile_definition(source, args)
    if language == "scrapekit":
        from scrapekit_suite.formats import scrapekit

        return scrapekit.compile_definition(source, args, engine)
    if language not in LANGUAGES:
        hint = suggest(language, LANGUAGES, f"choose from {', '.join(LANGUAGES)}")
        raise ValueError(f"unknown language {language!r}: {hint}")
    message = f"this version cannot run {LANGUAGES[language]}"
    hint = f"write {LANGUAGES['crawl']} or {LANGUAGES['scrapekit']}"
    raise DefinitionError(Problem(Position(source.name), message, hint))


def _language_of(source: Source) -> str:
    suffix = PurePath(source.name).suffix.lower()
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if suffix == ".json":
        keys = {key.lower() for key in _top_level_keys(source)}
        for key, language in _BY_JSON_KEY.items():
            if key in keys:
                return language
    hint = "it must be " + "; ".join(LANGUAGES.values())
    raise DefinitionError(Problem(Position(source.name), "this is not a known definition", hint))


def _top_level_keys(source: Source) -> list[str]:
    try:
        data = json.loads(source.text)
    except json.JSONDecodeError as error:
        position = source.position(error.lineno, error.colno)
        hint = "look for a missing or extra comma, quote or bracket just before this place"
        raise DefinitionError(Problem(position, f"not valid JSON: {error.msg}", hint)) from None
    except (RecursionError, ValueError):
        message = "this JSON is nested too deeply, or holds too long a number"
        raise DefinitionError(Problem(source.position(), message, "simplify it")) from None
    return list(data) if isinstance(data, dict) else []
