"""A crawl file's selectors one by one, so that another can be tried in the place of each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, NoReturn, TypeVar

from scrapekit_suite.core.errors import Position
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.common.problems import Problems
from scrapekit_suite.languages.common.tree import Scalar, plain
from scrapekit_suite.languages.crawlfile import markup, schema
from scrapekit_suite.languages.crawlfile.computed import compile_expression
from scrapekit_suite.languages.crawlfile.delegates import LANGUAGES
from scrapekit_suite.languages.crawlfile.extending import parse_with_bases
from scrapekit_suite.languages.crawlfile.fields import Record
from scrapekit_suite.languages.crawlfile.links import Follow, first_link
from scrapekit_suite.languages.crawlfile.matches import Match
from scrapekit_suite.languages.crawlfile.pages import ByMatch, PageStep
from scrapekit_suite.languages.crawlfile.place import Build, Place
from scrapekit_suite.languages.crawlfile.queries import Select, regex_step
from scrapekit_suite.languages.crawlfile.reader import read_keys
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.rules import levels_of
from scrapekit_suite.languages.crawlfile.selectors import compile_steps, is_there
from scrapekit_suite.languages.crawlfile.values import compile_type

_Keys = TypeVar("_Keys", bound=schema.Selector)
_NOT_MARKUP = ("jsonld", "microdata", "table", "column", "header", "value", "json", *LANGUAGES)

Read = Callable[[Match, Reading], Any]


@dataclass(frozen=True, eq=False)
class Probe:
    """A selector of CSS or XPath."""

    role: Literal["each", "field", "link", "next", "follow"]
    name: str
    written: str
    position: Position
    # Reads a row with the selector as it is written (None), or with this CSS in its place.
    reader: Callable[[str | None], Read]
    # The value that one match would give, or None.
    value_of: Read = lambda *_: None
    type: str | None = None
    default: Any = None
    from_page: bool = False

    @property
    def is_css(self) -> bool:
        return not markup.is_xpath(self.written)


@dataclass(frozen=True, eq=False)
class Outline:
    """Of a rule or a detail."""

    step: str
    each: Probe | None
    probes: list[Probe]


class Outlines:
    def __init__(self, source: Source, definition: Definition) -> None:
        self._definition = definition
        problems = Problems()
        file = read_keys(parse_with_bases(source), schema.CrawlFile, "a crawl file", problems)
        locale = file.locale.text if file.locale else None
        place = Place(Build(problems, _no_parts), frozenset(), any_name=True, locale=locale)
        shared = list(_follows(file.follow, place)) if file.pages else []
        levels = (level for rule in file.pages or [file] for level in levels_of(rule))
        # The compiler names its steps in this order.
        self._outlines = {
            step: _outline(step, keys, shared if isinstance(keys, schema.Rule) else [], place)
            for step, keys in zip(definition.steps, levels, strict=False)
        }

    def for_page(self, page: Page) -> Outline | None:
        step = self._definition.steps.get(page.visit.step)
        step = step.step_for(page.url) if isinstance(step, ByMatch) else step
        level = step.level if isinstance(step, PageStep) else None
        return self._outlines[level.step] if level else None


def _outline(step: str, keys: schema.Reads, shared: list[Probe], place: Place) -> Outline:
    probes, each = [*shared, *_follows(getattr(keys, "follow", []), place)], None
    if keys.next and _is_markup(keys.next) and not keys.next.param:
        probes.append(_link("next", keys.next, place, from_page=True))
    if rows := keys.each:
        if not _is_markup(rows):
            return Outline(step, None, probes)
        each = Probe("each", "each", *_written(rows), lambda css: _select(rows, css, place))
        place = place.row("markup")
    for name, field in keys.fields.items():
        selects = field.each or field
        is_plain = not (field.fields or field.by or (field.each and _is_markup(field)))
        if (
            is_plain
            and _is_markup(selects)
            and field.type != "exists"
            and _stands_alone(field, place)
        ):
            probes.append(_field(name, field, place))
    if keys.detail and (link := keys.detail.link) and _is_markup(link):
        probes.append(_link("link", link, place, from_page=bool(link.from_)))
    return Outline(step, each, probes)


def _stands_alone(keys: schema.Field, place: Place) -> bool:
    """Whether one match gives the field's value, with no other field, argument or function."""
    if keys.from_ == "article":
        return False
    alone = replace(place, names=frozenset({"value"}), any_name=False)
    return not keys.expr or (not keys.each and compile_expression(keys.expr, alone) is not None)


def _field(name: str, keys: schema.Field, place: Place) -> Probe:
    @cache
    def reader(css: str | None) -> Read:
        own = replace(keys, each=_with(keys.each, css)) if keys.each else _with(keys, css)
        record = Record.compile({name: replace(own, default=None)}, place)
        return lambda row, reading: record.read(row, reading, {})[name]

    convert = compile_type(keys, place)
    hits = regex_step(keys.re, place, alone=False, wanted=keys.type) if keys.re else None

    expression = compile_expression(keys.expr, place) if keys.expr else None

    def value_of(match: Match, reading: Reading) -> Any:
        matches = hits(match, reading) if hits else [match]
        try:
            value = convert(matches[0], reading) if matches else None
        except ValueError:
            return None
        if expression and value is not None:
            value = expression.evaluate(reading, value)
            return value if isinstance(value, str | int | float) else None
        return value

    default = plain(keys.default.node) if keys.default else None
    from_page = bool(keys.from_ or (keys.each and keys.each.from_))
    written, position = _written(keys.each or keys)
    return Probe("field", name, written, position, reader, value_of, keys.type, default, from_page)


def _link(
    role: Literal["link", "next"], keys: schema.Selector, place: Place, from_page: bool
) -> Probe:
    @cache
    def reader(css: str | None) -> Read:
        select = _select(keys, css, place)
        return lambda row, reading: first_link(select(row, reading), reading)

    return Probe(role, role, *_written(keys), reader, _own_link, "url", from_page=from_page)


def _follows(follows: list[schema.Follow], place: Place) -> Iterator[Probe]:
    def probe(keys: schema.Follow) -> Probe:
        def reader(css: str | None) -> Read:
            follow = Follow.compile(_with(keys, css), place)
            return lambda _, reading: list(dict.fromkeys(follow.urls(reading)))

        return Probe("follow", "follow", *_written(keys), reader, _own_link, "url", from_page=True)

    return map(probe, filter(_is_markup, follows))


def _own_link(match: Match, reading: Reading) -> str | None:
    return first_link([match], reading)


def _select(keys: schema.Selector, css: str | None, place: Place) -> Select:
    return compile_steps(_with(keys, css), place, is_there).select


def _with(keys: _Keys, css: str | None) -> _Keys:
    if css is None:
        return keys
    written = schema.Text(Scalar(css, css, keys.position))
    return replace(keys, short=None, xpath=None, try_=[], css=written)


def _is_markup(keys: schema.Selector) -> bool:
    query = keys.short or keys.css or keys.xpath
    is_query = not query and all(map(_is_markup, keys.try_)) if keys.try_ else bool(query)
    is_query = is_query and keys.from_ != "article"
    return is_query and not any(getattr(keys, name) for name in _NOT_MARKUP)


def _written(keys: schema.Selector) -> tuple[str, Position]:
    query = keys.short or keys.css or keys.xpath
    return (query.text.strip(), query.position) if query else _written(keys.try_[0])


def _no_parts(*_: object) -> NoReturn:
    raise AssertionError("only selectors of markup are compiled here")
