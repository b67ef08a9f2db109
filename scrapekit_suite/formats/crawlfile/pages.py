"""The steps of a crawl file: which rule a page gets, and all that the page then gives."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from scrapekit_suite.core.errors import ExtractionError, Position
from scrapekit_suite.core.model import Found
from scrapekit_suite.core.notes import Note, Skipped
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.formats.crawlfile.links import Follow
from scrapekit_suite.formats.crawlfile.paging import digest, page_number
from scrapekit_suite.formats.crawlfile.reading import Reading
from scrapekit_suite.formats.crawlfile.rules import Level


@dataclass(frozen=True, slots=True)
class PageStep:
    """Reads a page by one rule, by one detail, or, with no `level`, only for its links."""

    level: Level | None
    follow: Sequence[Follow]
    args: Mapping[str, Any]
    max_depth: int | None

    def extract(self, page: Page) -> list[Found]:
        reading = Reading(page, self.args)
        results, has_rows = self.level.read(reading) if self.level else ([], False)
        reading.records.append(page.visit.values.get("record", {}))
        urls = [url for follow in self.follow for url in follow.urls(reading)] if page.url else []
        if self.level and (paging := self.level.paging):
            content = ""
            if paging.is_counter:
                records = [found for found in results if not isinstance(found, Note)]
                content = digest(records if self.level.gives_records else urls)
                has_rows = has_rows if self.level.gives_records else bool(urls)
                is_past_the_end = not has_rows or content == page.visit.values.get("before")
                if is_past_the_end and page_number(page.visit) > 1:
                    return []
            # Before the links, so that a `follow` to the same page does not take its place.
            if has_rows or not paging.is_counter:
                results += filter(None, [paging.after(reading, self.level.step, content)])
        urls += [found.url for found in reading.extras if isinstance(found, Visit)]
        results += [found for found in reading.extras if not isinstance(found, Visit)]
        depth = 0 if self.max_depth is None else page.visit.depth + 1
        if self.max_depth is None or depth <= self.max_depth:
            results += [Visit(url, depth=depth) for url in urls]
        return [*results, reading.coverage()]

    def expects(self, visit: Visit, status: int) -> bool:
        paging = self.level and self.level.paging
        return status == 404 and bool(paging and paging.is_counter) and page_number(visit) > 1

    def rescue(self, visit: Visit) -> Iterable[Found]:
        if self.level and "record" in visit.values and page_number(visit) == 1:
            yield self.level.rescue(visit.values["record"], visit.values["found"])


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
