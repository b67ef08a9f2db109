"""What a selector knows when it is compiled, and when it runs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from turbohtml import Element, Node

from scrapekit_suite.core.page import Page
from scrapekit_suite.core.urls import WEB_SCHEMES, resolve
from scrapekit_suite.formats.crawlfile.markup import Match
from scrapekit_suite.formats.crawlfile.placeholders import PAGE_URL
from scrapekit_suite.formats.crawlfile.problems import Problems


@dataclass(frozen=True, slots=True)
class Place:
    """Where in the file a selector stands."""

    problems: Problems
    # The names that placeholders may use here.
    names: frozenset[str]
    in_row: bool = False

    def row(self) -> "Place":
        return replace(self, in_row=True)

    def after(self, field: str) -> "Place":
        return replace(self, names=self.names | {field})


class Reading:
    """One page, while its rule reads it."""

    def __init__(self, page: Page, args: Mapping[str, Any]) -> None:
        self.page = page
        self._given = {**args, PAGE_URL: page.url}
        # The record being built; its earlier fields can fill placeholders.
        self.record: dict[str, Any] = {}

    @property
    def values(self) -> Mapping[str, Any]:
        return self._given | self.record

    @cached_property
    def _base_url(self) -> str | None:
        tag = self.page.tree.select_one("base[href]")
        base = tag and resolve(self.page.url, tag.attr("href") or "")
        return base if base and base.startswith(WEB_SCHEMES) else self.page.url

    def absolute(self, link: str) -> str | None:
        return resolve(self._base_url, link, self.page.encoding)


def link_in(match: Match) -> str | None:
    """A text is its own link. An element gives its own or its first descendant's, as written."""
    if not isinstance(match, Node):
        return match if isinstance(match, str) else None
    if isinstance(match, Element) and (link := match.attr("href", match.attr("src"))) is not None:
        return link
    inner = match.select_one("[href], [src]")
    return inner.attr("href", inner.attr("src")) if inner else None
