"""Page rules, and the extractor that picks one for each page."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from scrapekit_suite.core.errors import ExtractionError, Position
from scrapekit_suite.core.model import Item, Skipped
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.formats.crawlfile import schema
from scrapekit_suite.formats.crawlfile.context import Place, Reading
from scrapekit_suite.formats.crawlfile.fields import Record
from scrapekit_suite.formats.crawlfile.links import Follow
from scrapekit_suite.formats.crawlfile.patterns import compile_regex
from scrapekit_suite.formats.crawlfile.selectors import Selector, compile_selector

_NOT_HTML = re.compile(r"json|(?<!xhtml\+)xml", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Rule:
    position: Position
    match: re.Pattern[str] | None
    each: Selector | None
    record: Record | None
    follow: Sequence[Follow]

    @classmethod
    def compile(cls, keys: schema.Rule, place: Place) -> "Rule":
        row = place.row() if keys.each else place
        return cls(
            keys.position,
            compile_regex(keys.match, place.problems) if keys.match else None,
            compile_selector(keys.each, place) if keys.each else None,
            Record.compile(keys.fields, row) if keys.fields or keys.each else None,
            [Follow.compile(follow, place) for follow in keys.follow],
        )

    def matches(self, url: str | None) -> bool:
        if self.match is None:
            return True
        if url is None:
            message = "'match' needs the page's URL: pass it as url, or with --url"
            raise ExtractionError(message, position=self.position)
        return self.match.search(url) is not None

    def items(self, reading: Reading) -> Iterator[Item | Skipped]:
        if self.record is None:
            return
        tree = reading.page.tree
        rows = self.each(tree, reading) if self.each else [tree]
        if not rows:
            yield Skipped(f"'each' found no rows (rule on line {self.position.line})")
        for row in rows:
            item = self.record.read(row, reading)
            yield item or Skipped(f"no field found anything (rule on line {self.position.line})")


@dataclass(frozen=True, slots=True)
class Rules:
    rules: Sequence[Rule]
    # Followed on every page, beside its rule's own.
    follow: Sequence[Follow]
    args: Mapping[str, Any]
    max_depth: int | None

    def extract(self, page: Page) -> Iterator[Item | Visit | Skipped]:
        if _NOT_HTML.search(media_type := page.content_type.partition(";")[0]):
            yield Skipped(f"not an HTML page ({media_type})")
            return
        reading = Reading(page, self.args)
        rule = next((rule for rule in self.rules if rule.matches(page.url)), None)
        if rule:
            yield from rule.items(reading)
            reading.record = {}
        elif not self.follow:
            yield Skipped("no rule matches the URL")
        depth = 0 if self.max_depth is None else page.visit.depth + 1
        # A saved page with no address has no links to give.
        if page.url and (self.max_depth is None or depth <= self.max_depth):
            for follow in (*self.follow, *(rule.follow if rule else ())):
                for url in follow.urls(reading):
                    yield Visit(url, depth=depth) if isinstance(url, str) else url
