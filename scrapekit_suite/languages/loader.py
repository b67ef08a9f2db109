"""Pick a definition's language and compile it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import PurePath
from types import ModuleType
from typing import Any, NamedTuple

from scrapekit_suite.core.digest import digest
from scrapekit_suite.core.errors import DefinitionError, Position, UnknownDefinitionError, suggest
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.source import File, Source, split_member, texts_read
from scrapekit_suite.core.starts import MAX_URL_FILE_BYTES, Starts
from scrapekit_suite.languages.common.json_file import JsonFile

Compiler = Callable[[Source, Mapping[str, Any]], Definition]


class _Language(NamedTuple):
    package: str
    description: str
    # Whether reading a page runs nothing of the user's, so that any process can do it.
    is_pure: bool


LANGUAGES = {
    "crawl": _Language("crawlfile", "a crawl file (.yaml, .yml, or .json with 'start')", True),
    "scrapekit": _Language("scrapekit", "a ScrapeKit script (.sk)", True),
    "skrapr": _Language("skrapr", "a Skrapr definition (.json with 'startup')", False),
    "datadef": _Language("datadef", "a data_def (.json with 'data' or 'url')", True),
    "zscrape": _Language("zscrape", "a ZScrape parser (.js)", False),
    "cspider": _Language("cspider", "a CSpider program (.py)", False),
}
_BY_SUFFIX = {
    ".yaml": "crawl",
    ".yml": "crawl",
    ".sk": "scrapekit",
    ".js": "zscrape",
    ".py": "cspider",
}
_BY_JSON_KEY = {
    "startup": "skrapr",
    "start": "crawl",
    "extends": "crawl",
    "data": "datadef",
    "url": "datadef",
}
SUFFIXES = (*_BY_SUFFIX, ".json")


def load(
    path: File | Source,
    args: Mapping[str, Any] | None = None,
    *,
    language: str | Compiler | None = None,
    member: str | None = None,
    engine: object = (),
) -> Definition:
    """Compile a definition file, or raise `DefinitionError`.

    `args` are what `-a` passes: `url` (one or a list) and `url_file` replace the start URLs, and
    the rest belong to the definition. `language` forces one, whatever the file is called, or is a
    compiler of your own. `member` is the `base` of `file.json#base`. `engine` is a language's
    `Engine`, or a list of them, and holds what you have added to that language. A `Source` stands
    for a file with that name and text, saved or not.
    """
    if not isinstance(path, Source):
        if member is None:
            path, member = split_member(path)
        path = Source.read(path)
    source = path if member is None else replace(path, member=member)
    own_args = dict(args or {})
    urls, url_file = own_args.pop("url", None), own_args.pop("url_file", None)
    engines = _as_tuple(engine)
    with texts_read() as texts:
        if callable(language):
            definition = language(source, own_args)
        else:
            definition = _compile(source, language or language_of(source), own_args, engines)
    own_lists = definition.start.lists if isinstance(definition.start, Starts) else ()
    if own_lists or url_file is not None:
        rules = [source.text, source.member, *(text for text in texts if text not in own_lists)]
        definition = replace(definition, rules_digest=digest(ascii(rules)))
    starts = [
        Starts.from_pattern(url, Position("<url>", line_text=url))
        for url in ([urls] if isinstance(urls, str) else urls or ())
    ]
    if url_file is not None:
        starts.append(Starts.from_list(Source.read(url_file, MAX_URL_FILE_BYTES)))
    return replace(definition, start=Starts.join(starts)) if starts else definition


def _as_tuple(engine: object) -> tuple[object, ...]:
    if isinstance(engine, Sequence):
        return tuple(engine)
    return (engine,) if engine else ()


def language_module(language: str) -> ModuleType:
    """Import a language when it is first needed, so that none pays for another's libraries."""
    if language not in LANGUAGES:
        hint = suggest(language, LANGUAGES, f"choose from {', '.join(LANGUAGES)}")
        raise ValueError(f"unknown language {language!r}: {hint}")
    return import_module(f"scrapekit_suite.languages.{LANGUAGES[language].package}")


def _compile(
    source: Source, language: str, args: Mapping[str, Any], engines: Sequence[object] = ()
) -> Definition:
    if source.member is not None and language != "datadef":
        message = f"#{source.member} names a part of this file, which only a data_def can have"
        raise DefinitionError.at(Position(source.name), message, "leave it out")
    if language == "crawl":
        return _compile_crawl_file(source, args, engines)
    module = language_module(language)
    own = [engine for engine in engines if isinstance(engine, getattr(module, "Engine", ()))]
    definition: Definition = module.compile_definition(source, args, *own[:1])
    if own or not LANGUAGES[language].is_pure:
        return definition
    return replace(definition, rebuild=partial(_compile, source, language, args))


def _compile_crawl_file(
    source: Source, args: Mapping[str, Any], engines: Sequence[object]
) -> Definition:
    """Compile a crawl file, and the files in other languages that it hands its pages to."""
    parts: list[Definition] = []

    def load_part(path: str, language: str, part_args: Mapping[str, Any]) -> Definition:
        parts.append(load(path, part_args, language=language, engine=engines))
        return parts[-1]

    module = language_module("crawl")
    own = [engine for engine in engines if isinstance(engine, module.Engine)]
    definition: Definition = module.compile_definition(source, args, load_part, *own[:1])
    if definition.calls_own_functions or not all(part.rebuild for part in parts):
        return definition
    return replace(definition, rebuild=partial(_compile, source, "crawl", args))


def language_of(source: Source) -> str:
    """Return the file's key in `LANGUAGES`, or raise `DefinitionError`."""
    suffix = PurePath(source.name).suffix.lower()
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if suffix == ".json":
        top = _top_level(source)
        keys = {key.lower() for key in top}
        for key, language in _BY_JSON_KEY.items():
            if key in keys:
                return language
        # A tvgrabpyAPI source file, whose members are data_defs.
        if any(isinstance(member, dict) and "data" in member for member in top.values()):
            return "datadef"
    hint = "it must be " + "; ".join(language.description for language in LANGUAGES.values())
    hint += "; or have a suffix that SCRAPEKIT_LANGUAGES names"
    raise UnknownDefinitionError.at(Position(source.name), "this is not a known definition", hint)


def _top_level(source: Source) -> dict[str, Any]:
    try:
        data = JsonFile(source).data
    except DefinitionError:
        # Only Skrapr's files may be JSON5, and its own parser has the last word on them.
        if re.search(r"""\bstartup["']?\s*:""", source.text, re.IGNORECASE):
            return {"startup": None}
        raise
    return data if isinstance(data, dict) else {}
