"""Drafts a crawl file from pages that are at hand. It fetches nothing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.core.page import Download, Page
from scrapekit_suite.drafting import data_rules, list_rules, page_rules, table_rules
from scrapekit_suite.drafting.examples import Sighting, sightings
from scrapekit_suite.drafting.next_links import next_link
from scrapekit_suite.drafting.next_selectors import fit_next, numbered_links
from scrapekit_suite.drafting.page_kinds import is_main_list
from scrapekit_suite.drafting.rows import Lists
from scrapekit_suite.drafting.writing import DraftedRule, crawl_file
from scrapekit_suite.languages.crawlfile.matches import Json
from scrapekit_suite.languages.crawlfile.reading import Reading

_OPENS_LIKE_XML = re.compile(r"\s*(?:<\?xml[^>]*>\s*(?!.{0,500}<html)|<(?:rss|feed)\b)", re.DOTALL)
# An empty page still has a heading, a description and a picture.
_FIELDS_OF_A_SHELL = 3


def draft(
    page: str | bytes,
    url: str | None = None,
    examples: Mapping[str, object] | None = None,
    many: bool | None = None,
) -> str:
    """Write a crawl file for a page of HTML, JSON, XML, CSV or XLSX, or raise `ExtractionError`.

    `examples` are the names of the fields to find, each with its value in one row or on the page.
    `many` says whether the page is a list; by default the page decides.
    """
    saved = Page(page, url) if isinstance(page, str) else Download(page, url).page()
    drafter = Drafter([saved], examples or {}, many)
    rule = drafter.rule()
    if rule is None:
        raise drafter.nothing_found()
    return crawl_file(rule, [url] if url else [])


def with_media_type(page: Page) -> Page:
    """A saved feed has lost the content type that says how to read it."""
    if page.media_type or not _OPENS_LIKE_XML.match(page.text):
        return page
    return replace(page, headers={b"Content-Type": b"application/xml"})


class Drafter:
    """Drafts one rule. The examples are from the first page, and the others are of its kind."""

    def __init__(
        self, pages: Sequence[Page], examples: Mapping[str, object], many: bool | None
    ) -> None:
        self._pages = list(map(with_media_type, pages))
        self._readings = [Reading(page, {}) for page in self._pages]
        self._examples = {name: str(value) for name, value in examples.items()}
        self._many = many
        self._roots = [own.root for own in self._readings if isinstance(own.root, Node)]

    @property
    def is_html(self) -> bool:
        first = self._readings[0]
        return isinstance(first.root, Node) and not first.is_xml and not self._sheet

    def rule(self) -> DraftedRule | None:
        root, page = self._readings[0].root, self._pages[0]
        if self._sheet:
            rule = table_rules.sheet_rule(self._sheet, self._examples)
        elif isinstance(root, Json):
            rule = data_rules.json_rule(root.value, self._examples, self._many)
            if rule and rule.each:
                count = len(rule.fields[0].values)
                rule.next, rule.next_doubt = data_rules.json_next(root.value, page, count)
        elif not self.is_html:
            rule = data_rules.feed_rule(root, self._examples)
        else:
            rule = self._html_rule()
        return rule

    def nothing_found(self) -> ExtractionError:
        if self._examples:
            return ExtractionError("none of the examples was found", self._pages[0].url)
        hint = "give an example of a value that the page shows"
        return ExtractionError(f"nothing to scrape was found: {hint}", self._pages[0].url)

    def may_need_scripts(self, rule: DraftedRule | None) -> bool:
        """Whether the page has scripts, and so little without them that they may build it."""
        if not self.is_html or not self._roots[0].select_one("script:not([type*=json])"):
            return False
        if rule is None or rule.each:
            return rule is None
        return bool(rule.missing) if self._examples else len(rule.fields) <= _FIELDS_OF_A_SHELL

    def _html_rule(self) -> DraftedRule | None:
        root, examples = self._roots[0], self._examples
        is_list = self._is_list()
        rule = self._list_rule() if is_list else None
        if rule is None and self._many is not False and self._is_bare():
            rule = page_rules.embedded_rule(root, examples)
        # Pages with no rows may still lead on, one to the next.
        if rule is None and (not self._many or self._next_links[0][1]):
            if examples:
                rule = page_rules.example_page_rule(self._roots, examples)
            else:
                rule = page_rules.page_rule(self._readings)
        if rule and is_list:
            self._add_paging(rule)
        return rule

    def _add_paging(self, rule: DraftedRule) -> None:
        link = self._next_links[0][1]
        # Following every number is sturdier than telling which is next. But it reads the first
        # page again under another address, so it needs a key.
        rule.follow = numbered_links(link) if link and rule.key else None
        if not rule.follow:
            rule.next, rule.next_doubt = fit_next(self._next_links) or (None, None)

    def _list_rule(self) -> DraftedRule | None:
        if not self._examples:
            return list_rules.list_rule(self._lists, self._roots[1:])
        return list_rules.example_rule(self._lists, self._roots[1:], self._sightings)

    def _is_bare(self) -> bool:
        """Whether the markup lacks what is wanted, as when scripts build the page."""
        if self._examples:
            return not any(self._sightings.values())
        return page_rules.subject_of(self._roots[0]) is None

    def _is_list(self) -> bool:
        if self._many is not None:
            return self._many
        if self._examples:
            found = list_rules.example_rows(self._lists, self._sightings)
            best = [rows for rows, _ in found][:1]
            in_heading = any(
                sighting.is_whole and sighting.spot.element.closest("h1")
                for own in self._sightings.values()
                for sighting in own
            )
            if best and not in_heading and len(best[0]) > 2 and best[0][0].select_one("a[href]"):
                return True
        else:
            best = self._lists.ranked()[:1]
        has_pager = self._next_links[0][1] is not None
        return any(is_main_list(rows, self._lists, has_pager) for rows in best)

    @cached_property
    def _sheet(self) -> Page | None:
        return table_rules.as_sheet(self._pages[0])

    @cached_property
    def _lists(self) -> Lists:
        return Lists(self._roots[0])

    @cached_property
    def _sightings(self) -> dict[str, list[Sighting]]:
        return {name: sightings(value, self._roots[0]) for name, value in self._examples.items()}

    @cached_property
    def _next_links(self) -> list[tuple[Node, Element | None]]:
        return [
            (reading.root, next_link(reading.root, reading.page.url))
            for reading in self._readings
            if isinstance(reading.root, Node)
        ]
