"""The part of a crawl file that reads the loaded page, and the elements that it matches."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NoReturn

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.html import Element
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.visit import START_STEP
from scrapekit_suite.languages.common.problems import Problems
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.delegates import LANGUAGES
from scrapekit_suite.languages.crawlfile.extending import parse_with_bases
from scrapekit_suite.languages.crawlfile.matches import Match, TableRow
from scrapekit_suite.languages.crawlfile.patterns import compile_regex
from scrapekit_suite.languages.crawlfile.place import Build, Place
from scrapekit_suite.languages.crawlfile.reader import read_keys
from scrapekit_suite.languages.crawlfile.reading import Reading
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
    """`keys` is None if no rule is for this page. Faults are left for the compiler to report."""

    def __init__(self, source: Source, page: Page, outline: PageOutline) -> None:
        assert outline.root
        self._source, self._outline = source, outline
        self._place = Place(Build(Problems(), _no_part), frozenset(), kind="markup")
        self._reading = Reading(page, {})
        self._reading.root = self.root = outline.root
        file = read_keys(parse_with_bases(source), schema.CrawlFile, "", Problems())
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
        return self._select(each, [self.root])[0] if each else [self.root]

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
            yield self._mark("field", name, field, self._values(field, rows))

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
        if (reduced := _of_elements(keys)) is None:
            return [[] for _ in rows]
        select = compile_steps(reduced, self._place.row("markup"), is_there).select
        try:
            return [select(row, self._reading) for row in rows]
        except ExtractionError:
            return [[] for _ in rows]

    def _mark(self, kind: str, name: str, keys: schema.Selector, matches: list[Match]) -> Json:
        line = keys.position.line if keys.position.file == self._source.name else None
        return {"kind": kind, "name": name, "line": line, "elements": self.numbers(matches)}

    def numbers(self, matches: list[Match]) -> list[int]:
        numbers = self._outline.numbers
        return list(
            {numbers[element]: None for element in map(element_of, matches) if element in numbers}
        )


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
