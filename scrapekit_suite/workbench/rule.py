"""The part of a crawl file that reads the loaded page, and the elements that it matches."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from pathlib import PurePath
from typing import Any, NoReturn

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.expect import SelectorLabel
from scrapekit_suite.core.html import Element
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.visit import START_STEP
from scrapekit_suite.languages.common.problems import Problems
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.common.yaml_file import read_yaml
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.delegates import LANGUAGES
from scrapekit_suite.languages.crawlfile.extending import parse_with_bases
from scrapekit_suite.languages.crawlfile.fields import Record
from scrapekit_suite.languages.crawlfile.matches import Json as JsonMatch
from scrapekit_suite.languages.crawlfile.matches import Match, TableRow, elements_of
from scrapekit_suite.languages.crawlfile.patterns import compile_regex
from scrapekit_suite.languages.crawlfile.place import Build, Kind, Place
from scrapekit_suite.languages.crawlfile.reader import read_keys
from scrapekit_suite.languages.crawlfile.rules import levels_of
from scrapekit_suite.languages.crawlfile.selectors import (
    compile_steps,
    has_steps,
    is_computed,
    is_there,
)
from scrapekit_suite.workbench.editing import KeyPath
from scrapekit_suite.workbench.outline import PageOutline
from scrapekit_suite.workbench.results import Json

_NOT_ON_THE_PAGE = ("jsonld", "microdata", "header", "value", *LANGUAGES)
# The end of a selector that reads a text out of its element.
_TEXT_PART = re.compile(r"(?:::text|::attr\([^()]*\)|(?:^|/+)(?:@[\w:*-]+|text\(\)))\s*(?=,|$)")


class OpenRule:
    """`keys` is None if no rule is for this page. Errors are left for the compiler to report."""

    def __init__(self, source: Source, page: Page, outline: PageOutline) -> None:
        self._source, self._outline, self._reading = source, outline, outline.reading
        self.root, self.page = outline.reading.root, outline.page
        file = read_keys(parse_with_bases(source), schema.CrawlFile, "", Problems())
        kind: Kind = "json" if outline.data else "markup"
        locale = file.locale.text if file.locale else None
        self._place = Place(Build(Problems(), _no_part), frozenset(), locale=locale).row(kind)
        self.keys: schema.Reads | None = None
        self.path: KeyPath = ()
        self._follow = list(file.follow) if file.pages else []
        self._choose(file, page)

    def _choose(self, file: schema.CrawlFile, page: Page) -> None:
        step = page.visit.step
        for index, rule in enumerate(file.pages or [file]):
            pattern = rule.match and compile_regex(rule.match, Problems())
            fits = step == START_STEP and (not pattern or pattern.search(page.url or ""))
            for depth, level in enumerate(levels_of(rule)):
                if fits or step == f"rule {index + 1}{'.detail' * depth}":
                    self.keys = level
                    self.path = (*(("pages", index) if file.pages else ()), *["detail"] * depth)
                    self._follow = [] if depth else [*self._follow, *rule.follow]
                    return

    def rows(self) -> list[Match]:
        each = self.keys and self.keys.each
        return elements_of(self._select(each, [self.root])[0]) if each else [self.root]

    def read(self, keys: dict[str, Any], rows: Sequence[Match]) -> list[Any]:
        """The values that a field with these keys would have in these rows."""
        node = read_yaml(Source("field.json", json.dumps(keys, ensure_ascii=False)))
        field = read_keys(node, schema.Field, "", Problems())
        record = Record.compile({"value": field}, self._place)
        return [record.read(row, self._reading, {})["value"] for row in rows]

    def owns(self, label: SelectorLabel) -> bool:
        """Whether a selector was tried on this page, unlike those of other rules and details."""
        name = label.text.partition(": ")[0]
        return any(
            f".{own_name}." in f".{name}." and label.place in _places_in(keys)
            for own_name, keys in self._tried()
        )

    def _tried(self) -> Iterator[tuple[str, schema.Selector]]:
        yield from (("follow", follow) for follow in self._follow)
        if self.keys is None:
            return
        own = {"each": self.keys.each, "next": self.keys.next}
        if self.rows() or not self.keys.each or _of_elements(self.keys.each) is None:
            own["link"] = self.keys.detail.link if self.keys.detail else None
            yield from self.keys.fields.items()
        yield from ((name, keys) for name, keys in own.items() if keys)

    def marks(self) -> list[Json]:
        return list(self._marks())

    def _marks(self) -> Iterator[Json]:
        for follow in self._follow:
            yield self._mark("link", "follow", follow, self._select(follow, [self.root])[0])
        if not (keys := self.keys):
            return
        rows = self.rows()
        if keys.each:
            yield self._mark("row", "each", keys.each, rows)
        if keys.next and has_steps(keys.next):
            yield self._mark("link", "next", keys.next, self._firsts(keys.next, [self.root]))
        if keys.detail and (link := keys.detail.link):
            yield self._mark("link", "detail", link, self._firsts(link, rows))
        for name, field in keys.fields.items():
            mark = self._mark("field", name, field, self._values(field, rows))
            path = field.json or field.short
            if self._outline.data and path:
                holders = [0] if field.from_ else self.numbers(rows)
                mark["elements"] = self._outline.data.numbers_at(path.text, holders)
            yield mark

    def _values(self, field: schema.Field, rows: list[Match]) -> list[Match]:
        if field.each:
            each = replace(field.each, from_=field.each.from_ or field.from_)
            rows = [match for found in self._select(each, rows) for match in found]
            field = replace(field, from_=None)
        own = self._firsts(field, rows)
        inner = field.fields.values()
        return [match for nested in inner for match in self._values(nested, own)] if inner else own

    def _firsts(self, keys: schema.Selector, rows: list[Match]) -> list[Match]:
        return [found[0] for found in self._select(keys, rows) if found]

    def _select(self, keys: schema.Selector, rows: list[Match]) -> list[list[Match]]:
        reduced = keys if self._outline.data else _of_elements(keys)
        if reduced is None or any(getattr(reduced, name) for name in LANGUAGES):
            return [[] for _ in rows]
        select = compile_steps(reduced, self._place, is_there).select
        try:
            return [select(row, self._reading) for row in rows]
        except ExtractionError:
            return [[] for _ in rows]

    def _mark(self, kind: str, name: str, keys: schema.Selector, matches: list[Match]) -> Json:
        line = keys.position.line if keys.position.file == self._source.name else None
        return {"kind": kind, "name": name, "line": line, "elements": self.numbers(matches)}

    def numbers(self, matches: Sequence[Match]) -> list[int]:
        """By which the view knows these matches."""
        numbers = dict.fromkeys(map(self._number_of, matches))
        return [number for number in numbers if number is not None]

    def _number_of(self, match: Match) -> int | None:
        if self._outline.data and isinstance(match, JsonMatch):
            return self._outline.data.number_of(match.value)
        element = element_of(match)
        return self._outline.numbers.get(element) if element else None


def _places_in(keys: Any) -> Iterator[str]:
    """The lines of a selector and of those in it, as a `SelectorLabel` names them."""
    if isinstance(keys, schema.Keys):
        yield f"{PurePath(keys.position.file).name}:{keys.position.line}"
        keys = [getattr(keys, key.name) for key in fields(keys)]
    if isinstance(keys, dict | list):
        for inner in keys.values() if isinstance(keys, dict) else keys:
            yield from _places_in(inner)


def element_of(match: Match) -> Element | None:
    if isinstance(match, TableRow):
        return match.element
    return match if isinstance(match, Element) else None


def _of_elements(keys: schema.Selector) -> schema.Selector | None:
    """A selector without the steps that turn elements into text. None if it reads no element."""
    choices = [choice for choice in map(_of_elements, keys.try_) if choice]
    table = keys.table and _of_elements(keys.table)
    is_lost = (keys.try_ and not choices) or (keys.table and not table)
    is_elsewhere = keys.from_ == "article" or is_computed(keys)
    if is_lost or is_elsewhere or any(getattr(keys, name) for name in _NOT_ON_THE_PAGE):
        return None
    queries: dict[str, Any] = {key: _cut(getattr(keys, key)) for key in ("short", "css", "xpath")}
    return replace(keys, try_=choices, table=table, json=None, re=None, **queries)


def _cut(written: Scalar | None) -> Scalar | None:
    text = _TEXT_PART.sub("", written.text).strip() if written else ""
    return replace(written, text=text) if written and text else None


def _no_part(*_: object) -> NoReturn:
    raise ValueError("marking runs no other file")
