"""Drafts a crawl file for a live site: from more of its pages, its details, or its JSON API."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple, Protocol

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.model import Definition, Item
from scrapekit_suite.core.notes import Note
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.urls import host_of, resolve
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.drafting.drafts import Drafter, with_media_type
from scrapekit_suite.drafting.examples import loosely
from scrapekit_suite.drafting.next_links import next_link
from scrapekit_suite.drafting.page_rules import example_page_rule
from scrapekit_suite.drafting.row_fields import field_at
from scrapekit_suite.drafting.spots import Spot
from scrapekit_suite.drafting.writing import DraftedRule, crawl_file
from scrapekit_suite.languages.crawlfile.matches import text_of
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.loader import load

_LIST_PAGES, _DETAIL_PAGES, _LINKS_TRIED, _ITEMS_SHOWN = 3, 4, 3, 3


class Watched(NamedTuple):
    """A page as a browser built it, and the JSON responses that its scripts asked for."""

    page: Page
    responses: list[Page]


class PageSource(Protocol):
    """How a draft gets more pages. Each method gives None for one that cannot be had."""

    def fetch(self, visit: Visit) -> Page | None: ...

    def watch(self, url: str) -> Watched | None: ...


class DraftedFile(NamedTuple):
    text: str
    first_items: list[Item]


def draft_site(
    pages: Sequence[Page], examples: Mapping[str, str], many: bool | None, site: PageSource | None
) -> DraftedFile:
    """Draft from pages of one kind, or raise `ExtractionError`. Without `site`, from them alone."""
    return _SiteDrafter(pages, examples, many, site).draft()


class _SiteDrafter:
    def __init__(
        self,
        pages: Sequence[Page],
        examples: Mapping[str, str],
        many: bool | None,
        site: PageSource | None,
    ) -> None:
        self._pages = list(map(with_media_type, pages))
        self._examples, self._many, self._site = examples, many, site
        self._starts: list[Any] = [page.visit.url for page in pages if page.visit.url]
        self._fetched: dict[tuple[str, str], Page | None] = {}

    def draft(self) -> DraftedFile:
        drafter = Drafter(self._pages, self._examples, self._many)
        rule = drafter.rule()
        if self._site and self._pages[0].url and drafter.may_need_scripts(rule):
            watched = self._site.watch(self._pages[0].url)
            rule = (watched and (self._api_rule(watched) or self._rendered(watched, rule))) or rule
        if self._site and rule and (rule.next or rule.follow) and not rule.render:
            rule = self._with_later_pages(rule)
        if self._examples and self._site and (rule is None or rule.missing):
            rule = self._with_detail(rule)
        if rule is None:
            raise drafter.nothing_found()
        return DraftedFile(
            crawl_file(rule, self._starts), list(islice(self._items(rule), _ITEMS_SHOWN))
        )

    def _fetch(self, visit: Visit) -> Page | None:
        """Fetch a page of the site's own host, at most once."""
        own_url = self._pages[0].url
        if not (self._site and own_url) or host_of(visit.url) != host_of(own_url):
            return None
        key = visit.url, visit.body
        if key not in self._fetched:
            self._fetched[key] = self._site.fetch(visit)
        page = self._fetched[key]
        return page and replace(page, visit=visit)

    def _with_later_pages(self, rule: DraftedRule) -> DraftedRule:
        """Drafts again from the list's first few pages, so that the selectors hold on all."""
        while len(self._pages) < _LIST_PAGES and (visit := self._next_visit(rule)):
            page = self._fetch(visit)
            if page is None or page.media_type != self._pages[0].media_type:
                rule.next_doubt = "its page could not be fetched"
                break
            self._pages.append(page)
        later = Drafter(self._pages, self._examples, many=True).rule() if self._pages[1:] else None
        return replace(later, next_doubt=later.next_doubt or rule.next_doubt) if later else rule

    def _next_visit(self, rule: DraftedRule) -> Visit | None:
        last = self._pages[-1]
        if Drafter([last], {}, many=True).is_html:
            link = next_link(last.tree, last.url)
            url = link and Reading(last, {}).absolute(link.attr("href") or "")
            return Visit(url) if url and all(url != page.url for page in self._pages) else None
        found = self._compiled(rule).read(last)
        return next((visit for visit in found if isinstance(visit, Visit)), None)

    def _with_detail(self, rule: DraftedRule | None) -> DraftedRule | None:
        """Looks for the missing examples behind the links of the examples' row."""
        missing = {
            name: self._examples[name] for name in (rule.missing if rule else self._examples)
        }
        listed = rule or Drafter(self._pages, {}, self._many).rule()
        if listed is None or listed.columns is None:
            return rule
        row = listed.columns.rows[0]
        links = {link.attr("href"): link for link in reversed([row, *row.select("a[href]")])}
        for link in [link for href, link in links.items() if href][::-1][:_LINKS_TRIED]:
            field = field_at(Spot(link, is_link=True), row, listed.columns)
            if field is None or len(set(field.values)) < 2:
                continue
            first = self._linked_pages(field.values[:1])
            if not first or not example_page_rule([first[0].tree], missing):
                continue
            step = max(1, len(field.values) // _DETAIL_PAGES)
            pages = self._linked_pages(field.values[::step][:_DETAIL_PAGES])
            detail = example_page_rule([page.tree for page in pages], missing)
            assert detail
            detail.link = field.selector
            return replace(rule or replace(listed, fields=[], key=None), detail=detail, missing=[])
        return rule

    def _linked_pages(self, links: Sequence[str]) -> list[Page]:
        urls = (resolve(self._pages[0].url, link) for link in links if link)
        pages = (self._fetch(Visit(url)) for url in urls if url and url.startswith("http"))
        return [page for page in pages if page]

    def _api_rule(self, watched: Watched) -> DraftedRule | None:
        """The rule for the response whose rows the page shows, if it can be had with no browser."""
        assert self._site
        shown, ranked = loosely(text_of(watched.page.tree)), []
        for response in watched.responses:
            with suppress(ExtractionError):
                rule = Drafter([response], self._examples, self._many).rule()
                if (
                    rule
                    and not rule.missing
                    and (rule.each or self._examples or self._many is False)
                ):
                    values = {loosely(value) for field in rule.fields for value in field.values}
                    size = sum(len(value) for value in values if len(value) > 3 and value in shown)
                    ranked.append((size, response))
        size, response = max(ranked, key=lambda pair: pair[0], default=(0, watched.page))
        # Menus and settings come as JSON too, so it must make up a good part of the page.
        if size <= (0 if self._examples else 0.1 * len(shown)):
            return None
        page = self._site.fetch(response.visit)
        with suppress(ExtractionError):
            if page and (rule := Drafter([page], self._examples, self._many).rule()):
                self._pages, self._starts = [page], [_as_start(response.visit)]
                return rule
        return None

    def _rendered(self, watched: Watched, plain: DraftedRule | None) -> DraftedRule | None:
        rule = Drafter([watched.page], self._examples, self._many).rule()
        if rule is None or (plain and not rule.each and len(rule.fields) <= len(plain.fields)):
            return None
        wait = rule.each if isinstance(rule.each, str) else rule.fields[0].keys.get("css")
        # A browser's CSS has neither pseudo-class.
        is_plain_css = wait and "::" not in wait and ":contains" not in wait
        rule.render = {"wait": wait} if is_plain_css else True
        self._pages = [watched.page]
        return rule

    def _compiled(self, rule: DraftedRule) -> Definition:
        return load(Source("draft.yaml", crawl_file(rule, self._starts)))

    def _items(self, rule: DraftedRule) -> Iterator[Item]:
        """What the drafted file itself gives."""
        definition = self._compiled(rule)
        for found in definition.read(self._pages[0]):
            results = [found]
            if isinstance(found, Visit) and rule.detail and found.step.endswith(".detail"):
                page = self._fetch(found)
                results = definition.read(page) if page else []
            yield from (item for item in results if not isinstance(item, Visit | Note))


def _as_start(visit: Visit) -> Any:
    if not visit.body:
        return visit.url
    with suppress(ValueError):
        return {"url": visit.url, "body": json.loads(visit.body)}
    return {"url": visit.url, "headers": dict(visit.headers), "body": visit.body}
