"""A selector's steps, compiled to one function."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath
from typing import Any, NamedTuple

from scrapekit_suite.core.expect import SelectorLabel
from scrapekit_suite.core.html import Node
from scrapekit_suite.core.notes import Fallback, Skipped
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.crawlfile import queries, schema
from scrapekit_suite.languages.crawlfile.article import article_step
from scrapekit_suite.languages.crawlfile.delegates import LANGUAGES, delegate_step
from scrapekit_suite.languages.crawlfile.jsonld import LinkedData, parse_block
from scrapekit_suite.languages.crawlfile.link_text import link_in
from scrapekit_suite.languages.crawlfile.matches import (
    Json,
    JsonLd,
    Match,
    text_of,
)
from scrapekit_suite.languages.crawlfile.place import Kind, Place
from scrapekit_suite.languages.crawlfile.placeholders import Template
from scrapekit_suite.languages.crawlfile.queries import Select
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.tables import cell_in, missing_column, table_rows
from scrapekit_suite.languages.crawlfile.templates import select_shown
from scrapekit_suite.languages.crawlfile.text import squeeze

_SOURCES = ("jsonld", "microdata", "table", "column", "header", "value", "try_", *LANGUAGES)
_PAGE_SOURCES = ("jsonld", "microdata", *LANGUAGES)
_STEPS = ("short", *_SOURCES, "css", "xpath", "json", "re")

# What makes an alternative of `try` one that has found a value.
Test = Callable[[Match], object]


class Selector(NamedTuple):
    select: Select
    # What its matches are, as far as the file tells.
    kind: Kind


def has_link(match: Match) -> object:
    return link_in(match) or text_of(match)


def is_there(match: Match) -> object:
    return not isinstance(match, Json) or match.value not in (None, [])


def has_steps(keys: schema.Selector) -> bool:
    return keys.from_ == "article" or any(getattr(keys, name) for name in _STEPS)


def is_computed(keys: schema.Selector) -> bool:
    """Whether this is a field that reads nothing, and has its value from its expression alone."""
    if not (isinstance(keys, schema.Field) and keys.expr):
        return False
    return not (keys.each or keys.fields or keys.from_ or has_steps(keys))


def may_be_missing(keys: schema.Selector) -> bool:
    if not isinstance(keys, schema.Field):
        return False
    return bool(keys.optional or keys.default or keys.type == "exists")


def compile_selector(keys: schema.Selector, place: Place, test: Test = text_of) -> Selector:
    """As `compile_steps`, and the closing report says if it never matches."""
    select, kind = compile_steps(keys, place, test)
    if keys.value or not has_steps(keys):
        return Selector(select, kind)
    file_name = PurePath(keys.position.file).name
    named = SelectorLabel(f"{place.label}: {_described(keys)}", f"{file_name}:{keys.position.line}")
    place.build.selectors.append(named)
    label = str(named)
    headers = [] if may_be_missing(keys) else _headers_of(keys)

    def explain(row: Match, reading: Reading) -> None:
        if reason := missing_column(row, headers):
            reading.extras.append(Skipped(f"{place.label}: {reason}"))

    def watched(context: Match, reading: Reading) -> list[Match]:
        if matches := select(context, reading):
            reading.matched.add(label)
        elif headers:
            reading.once(explain, lambda: explain(context, reading))
        return matches

    return Selector(watched, kind)


def _headers_of(keys: schema.Selector) -> list[str]:
    """Return the headers of which a selector needs one, if it reads nothing but columns."""
    if keys.column:
        return [squeeze(keys.column.text)]
    choices = list(map(_headers_of, keys.try_))
    return [header for own in choices for header in own] if all(choices) else []


def compile_steps(keys: schema.Selector, place: Place, test: Test) -> Selector:
    """Chain a selector's steps. With no step, it matches its context."""
    is_of_page = keys.from_ or any(getattr(keys, name) for name in _PAGE_SOURCES)
    from_page = is_of_page and place.in_row
    if keys.from_:
        place = replace(place, in_row=False, kind="either")
    steps: list[Select] = []
    if keys.from_ == "article":
        steps.append(article_step(keys.position, place))
        place = replace(place, kind="markup")
    sources = [name for name in _SOURCES if getattr(keys, name)]
    if len(sources) > 1:
        message = f"both {sources[0].rstrip('_')!r} and {sources[1].rstrip('_')!r}"
        place.problems.add(keys.position, message, "keep one of them, or put them under 'try'")
    if sources:
        source, kind = _source(sources[0], keys, place, test)
        steps.append(source)
        place = place.row(kind) if sources[0] in ("table", "column") else replace(place, kind=kind)
    kind = place.kind
    if query := _query(keys, place):
        steps.append(query.select)
        kind = query.kind
    if keys.re:
        wanted = getattr(keys, "type", None)
        steps.append(queries.regex_step(keys.re, place, alone=not steps, wanted=wanted))
    select = steps[0] if len(steps) == 1 else _chain(steps)
    if not from_page:
        return Selector(select, kind)
    if _has_value(keys):  # its placeholders differ from row to row
        return Selector(lambda _, reading: select(reading.root, reading), kind)

    def once_for_page(_: Match, reading: Reading) -> list[Match]:
        return reading.once(select, lambda: select(reading.root, reading))

    return Selector(once_for_page, kind)


def _has_value(keys: schema.Selector) -> bool:
    return bool(keys.value) or any(map(_has_value, keys.try_))


def _chain(steps: list[Select]) -> Select:
    def select(context: Match, reading: Reading) -> list[Match]:
        matches = [context]
        for step in steps:
            matches = [found for match in matches for found in step(match, reading)]
        return matches

    return select


def _query(keys: schema.Selector, place: Place) -> Selector | None:
    if keys.short:
        return Selector(*queries.short_step(keys.short, place))
    if keys.css and keys.xpath:
        place.problems.add(keys.xpath.position, "both 'css' and 'xpath'", "keep one of them")
    written = keys.css or keys.xpath
    # An XPath into a JSON string starts from that string's own root.
    within = replace(place, in_row=False) if keys.json else place
    on_markup = queries.markup_step(written, within, not keys.css) if written else None
    on_json = queries.json_step(keys.json, place) if keys.json else None
    if not (on_markup and on_json):
        only = on_markup or on_json
        return Selector(only, "markup" if on_markup else "json") if only else None
    json_first, markup_first = _chain([on_json, on_markup]), _chain([on_markup, on_json])

    def both(context: Match, reading: Reading) -> list[Match]:
        return (json_first if isinstance(context, Json) else markup_first)(context, reading)

    after: dict[Kind, Kind] = {"json": "markup", "markup": "json", "either": "either"}
    return Selector(both, after[place.kind])


def _source(name: str, keys: schema.Selector, place: Place, test: Test) -> Selector:
    if keys.try_ and name == "try_":
        return _first_of(keys.try_, place, test)
    if keys.table and name == "table":
        tables = compile_steps(keys.table, place, is_there).select
        return Selector(lambda context, reading: table_rows(tables(context, reading)), "markup")
    written: Scalar = getattr(keys, name)
    text = squeeze(written.text)
    if name == "column":
        if not place.in_row:
            hint = "put it among the fields of 'each: {table: ...}'"
            place.problems.add(written.position, "'column' outside a table row", hint)
        return Selector(lambda row, _: cell_in(row, text), "markup")
    if name == "header":
        return Selector(lambda _, reading: _header(reading, text), "markup")
    if name == "jsonld":
        return Selector(lambda _, reading: _jsonld(reading, text), "json")
    if name == "microdata":
        from scrapekit_suite.languages.crawlfile.microdata import microdata_of

        return Selector(lambda _, reading: microdata_of(reading, text), "json")
    if name != "value":
        return Selector(delegate_step(name, written, place), "json")
    return Selector(_constant(written, getattr(keys, "type", None), place), "json")


def _constant(written: Scalar, wanted: str | None, place: Place) -> Select:
    """Compile `value`. As text `1.10` stays as written, and as a number it meets no locale."""
    is_number = wanted in ("number", "integer")
    if written.value is None or (not isinstance(written.value, str) and (is_number or not wanted)):
        return lambda *_: _value(written.value)
    template = Template.parse(written, place)

    def select(_: Match, reading: Reading) -> list[Match]:
        alone = reading.values.get(template.only_name) if is_number else None
        return _value(alone if type(alone) in (int, float) else template.fill(reading.values))

    return select


def _value(value: Any) -> list[Match]:
    return [] if value is None else [Json(value)]


def _header(reading: Reading, name: str) -> list[Match]:
    value = reading.page.header(name)
    return [value] if value else []


def _jsonld(reading: Reading, wanted: str) -> list[Match]:
    data = reading.once("jsonld", lambda: _linked_data(reading))
    return reading.once(("jsonld", wanted), lambda: list(map(JsonLd, data.objects_of(wanted))))


def _linked_data(reading: Reading) -> LinkedData:
    if not isinstance(reading.root, Node):
        return LinkedData([reading.root.value])
    values = []
    for script in select_shown(reading.root, 'script[type*="ld+json" i]'):
        found, is_whole = parse_block(script.text)
        values += found
        if not is_whole and script.text.strip():
            reading.extras.append(Skipped("a broken JSON-LD block"))
    return LinkedData(values)


def _first_of(choices: list[schema.Selector], place: Place, test: Test) -> Selector:
    compiled = [compile_steps(choice, place, test) for choice in choices]
    notes = [Fallback(f"{place.label}: {_described(choice)}") for choice in choices]

    def select(context: Match, reading: Reading) -> list[Match]:
        for index, choice in enumerate(compiled):
            matches = choice.select(context, reading)
            # A value is read from the first match alone.
            if any(map(test, matches[:1] if test is text_of else matches)):
                reading.extras += notes[index : index + 1] if index else ()
                return matches
        return []

    kinds = {choice.kind for choice in compiled}
    return Selector(select, kinds.pop() if len(kinds) == 1 else "either")


def _described(keys: schema.Selector) -> str:
    if keys.short:
        return keys.short.text
    words = ["the article"] if keys.from_ == "article" else []
    for name in _STEPS:
        match getattr(keys, name):
            case Scalar(text=text):
                words.append(text if name in ("css", "xpath") else f"{name} {text}")
            case schema.Selector() as inner:
                words.append(f"{name} {_described(inner)}")
            case [*choices] if choices:
                words.append(" or ".join(map(_described, choices)))
    return " ".join(words)
