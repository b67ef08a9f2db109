"""The steps of a crawl file: which rule a page gets, and all that the page then gives."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from scrapekit_suite.core.errors import ExtractionError, Position
from scrapekit_suite.core.model import Extractor, Found
from scrapekit_suite.core.notes import Skipped
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.rendering import Rendering
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.crawlfile.links import Follow
from scrapekit_suite.languages.crawlfile.paging import (
    MAX_EMPTY_PAGES,
    EmptyRow,
    digest,
    page_number,
)
from scrapekit_suite.languages.crawlfile.placeholders import PAGE_URL
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.rules import Level
from scrapekit_suite.languages.crawlfile.views import RowKeeper, read_views


@dataclass(frozen=True, slots=True)
class PageStep:
    """Reads a page by one rule, by one detail, or, with no `level`, only for its links."""

    level: Level | None
    follow: Sequence[Follow]
    args: Mapping[str, Any]
    max_depth: int | None
    # Whether `follow` could take a URL to a rule that reads nothing. `next` must still read it.
    is_left_unread: Callable[[str], bool]

    def extract(self, page: Page) -> list[Found]:
        if self.level and self.level.render and self.level.render.has_views:
            return read_views(page, self.level, self.args, self._read_view)
        reading = Reading(page, self.args)
        results, contents = self.level.read(reading) if self.level else ([], [])
        reading.records.append(page.visit.values.get("record", {}))
        urls = [url for follow in self.follow for url in follow.urls(reading)] if page.url else []
        is_waiting = _is_waiting(page.visit) and not reading.has_rows
        if self.level and (paging := self.level.paging):
            held = contents if self.level.gives_records else urls
            content = digest(held) if paging.is_counter else ""
            is_empty = all(isinstance(row, EmptyRow) for row in held)
            empty_pages = page.visit.values.get("empty_pages", 0) + 1 if is_empty else 0
            has_more = not paging.is_counter or (
                held
                and content != page.visit.values.get("before")
                and empty_pages < MAX_EMPTY_PAGES
            )
            if not has_more and page_number(page.visit) > 1:
                return list(self.rescue(page.visit))
            # Before the links, so that a `follow` to the same page does not take its place.
            if has_more and (visit := paging.after(reading, self.level.step, content)):
                values = {**visit.values, "empty_pages": empty_pages, "waiting": is_waiting}
                lane = "next" * self.is_left_unread(visit.url)
                results.append(visit._replace(values=values, lane=lane))
                is_waiting = False
        if is_waiting:
            results += self.rescue(page.visit)
        urls += [found.url for found in reading.extras if isinstance(found, Visit)]
        results += [found for found in reading.extras if not isinstance(found, Visit)]
        depth = 0 if self.max_depth is None else page.visit.depth + 1
        if self.max_depth is None or depth <= self.max_depth:
            results += [Visit(url, depth=depth) for url in urls]
        return [*results, reading.coverage()]

    def _read_view(self, level: Level, view: Page) -> list[Found]:
        return replace(self, level=level).extract(view)

    def rendering(self, visit: Visit) -> Rendering | None:
        if not (self.level and self.level.render):
            return None
        values = {**self.args, PAGE_URL: visit.url, **visit.values.get("record", {})}
        return self.level.render.filled(values, partial(RowKeeper, self.level, self.args, visit))

    def expects(self, visit: Visit, status: int) -> bool:
        paging = self.level and self.level.paging
        return status == 404 and bool(paging and paging.is_counter) and page_number(visit) > 1

    def rescue(self, visit: Visit) -> Iterable[Found]:
        if self.level and _is_waiting(visit):
            yield self.level.rescue(visit.values["record"], visit.values["found"])


def _is_waiting(visit: Visit) -> bool:
    """Whether a visit carries a record that no page of its detail has had a row for yet."""
    values = visit.values
    return "record" in values and (page_number(visit) == 1 or values.get("waiting", False))


@dataclass(frozen=True, slots=True)
class Choice:
    match: re.Pattern[str] | None
    position: Position
    step: PageStep


@dataclass(frozen=True, slots=True)
class ByMatch:
    """For pages from `start` and `follow`: the first rule that matches."""

    choices: Sequence[Choice]
    otherwise: PageStep

    def step_for(self, url: str | None) -> PageStep:
        for choice in self.choices:
            if choice.match and url is None:
                message = "'match' needs the page's URL: pass it as url, or with --url"
                raise ExtractionError(message, position=choice.position)
            if choice.match is None or choice.match.search(url or ""):
                return choice.step
        return self.otherwise

    def extract(self, page: Page) -> list[Found]:
        step = self.step_for(page.url)
        return (
            step.extract(page)
            if step.level or step.follow
            else [Skipped("no rule matches the URL")]
        )


def rendering_of(steps: Mapping[str, Extractor]) -> Callable[[Visit], Rendering | None] | None:
    """None if no page is rendered."""

    def rendering(visit: Visit) -> Rendering | None:
        step = steps.get(visit.step)
        step = step.step_for(visit.url) if isinstance(step, ByMatch) else step
        return step.rendering(visit) if isinstance(step, PageStep) else None

    levels = [step.level for step in steps.values() if isinstance(step, PageStep)]
    return rendering if any(level and level.render for level in levels) else None
