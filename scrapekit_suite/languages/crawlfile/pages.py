"""The steps of a crawl file: which rule a page gets, and all that the page then gives."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from scrapekit_suite.core.errors import ExtractionError, Position
from scrapekit_suite.core.model import Found
from scrapekit_suite.core.noise import SESSION_PARAMETER
from scrapekit_suite.core.notes import Failed, Lost, Skipped
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.rendering import Rendering
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.crawlfile.batches import BATCH, continue_batch, page_so_far
from scrapekit_suite.languages.crawlfile.calendars import ENDLESS_CALENDAR, links_past_the_end
from scrapekit_suite.languages.crawlfile.links import Follow, are_pages_of, is_later_page
from scrapekit_suite.languages.crawlfile.list_end import (
    LIST,
    ListEnd,
    ListPage,
    Row,
    facts_for_link,
    is_past_the_end,
)
from scrapekit_suite.languages.crawlfile.paging import page_number
from scrapekit_suite.languages.crawlfile.placeholders import PAGE_URL
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.rules import Level
from scrapekit_suite.languages.crawlfile.session_ids import session_parameter
from scrapekit_suite.languages.crawlfile.views import RowKeeper, read_views
from scrapekit_suite.languages.crawlfile.wrong_page import (
    BOT_CHECK,
    is_bot_check,
    notice_in,
    redirect_away,
)

_TOO_MANY_REQUESTS = 429
# Marks the visits that come of a start URL which has redirected to a page that `match` fits.
_FENCED = "fenced"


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
        notes: list[Skipped] = []
        if self.level and self.level.sheets:
            page, notes = self.level.sheets.as_tables(page)
        reading = Reading(page, self.args)
        if self.level and self.level.paging and self.level.paging.continues_rows:
            rest = continue_batch(reading, self.level)
            if isinstance(rest, Lost):
                return [rest, *self.rescue(page.visit)]
            if rest:
                return [rest, reading.coverage()]
        return [*self._read(reading), *notes]

    def _read(self, reading: Reading) -> list[Found]:
        page = reading.page
        visit = page.visit
        results, rows = self.level.read(reading) if self.level else ([], [])
        reading.records.append(visit.values.get("record", {}))
        links = self._links(reading) if page.url else []
        is_waiting = _is_waiting(visit) and not reading.has_rows
        if self.level and self.level.paging:
            paging = self.level.paging
            if not self.level.gives_records:
                rows = [Row(link.url, link.url, False, None) for link in links]
            list_page = ListPage(reading, paging, rows)
            ending = list_page.ending()
            goes_on = ending in (ListEnd.NONE, ListEnd.REPEAT)
            following = paging.after(reading, self.level.step) if goes_on else None
            loss = list_page.loss(has_next=following is not None)
            if loss:
                return [loss, *self.rescue(visit)]
            if ending is ListEnd.PAST:
                return list(self._without_page(visit, was_lost=False))
            if ending is ListEnd.REPEAT:
                results, links, reading.extras = [], [], []
                reading.value_counts.clear()
            endlessness = following and list_page.endlessness(following)
            if endlessness:
                results.append(endlessness)
            # Before the links, so that a `follow` to the same page does not take its place.
            elif following:
                values = {**following.values, LIST: list_page.facts(), "waiting": True}
                if not is_waiting:
                    del values["waiting"]
                lane = following.lane or "next" * self.is_left_unread(following.url)
                results.append(following._replace(values=values, lane=lane))
                is_waiting = False
        elif LIST in visit.values and not links:
            # A row's own heading may be "An error occurred", as in a list of questions.
            has_data = bool(self.level and self.level.each) and any(map(_is_data, results))
            reason = BOT_CHECK if not has_data and is_bot_check(reading) else redirect_away(reading)
            if reason:
                return [Lost(reason)]
        elif self.follow and page.url and not (links or (self.level and self.level.gives_records)):
            # It is read only for its links, so no missing field would give it away.
            reason = notice_in(reading)
            if reason:
                return [Failed(reason)]
        if is_waiting:
            results += self._without_page(visit, was_lost=bool(notice_in(reading)))
        links += [Visit(found.url) for found in reading.extras if isinstance(found, Visit)]
        results += [found for found in reading.extras if not isinstance(found, Visit)]
        if self.max_depth is None:
            results += links
        elif visit.depth < self.max_depth:
            results += [link._replace(depth=visit.depth + 1) for link in links]
        return [*results, reading.coverage()]

    def with_args(self, args: Mapping[str, Any]) -> "PageStep":
        return replace(self, args={**self.args, **args})

    def _read_view(self, level: Level, view: Page) -> list[Found]:
        return replace(self, level=level).extract(view)

    def rendering(self, visit: Visit) -> Rendering | None:
        if not (self.level and self.level.render):
            return None
        values = {**self.args, PAGE_URL: visit.url, **visit.values.get("record", {})}
        return self.level.render.filled(values, partial(RowKeeper, self.level, self.args, visit))

    def expects(self, visit: Visit, status: int) -> bool:
        paging = self.level and self.level.paging
        return bool(paging and is_past_the_end(visit, paging, status))

    def stands_for_many(self, visit: Visit, status: int | None) -> bool:
        if page_number(visit) > 1 or BATCH in visit.values:
            return True
        level = self.level
        has_rows = level and (level.each or not level.gives_records)
        has_next = level and (level.paging or (level.render and level.render.rendering.next))
        is_first_page = has_rows and has_next and "record" not in visit.values
        has_rows_with_details = level and level.each and level.detail
        # Among other links, a page of a list may be barred on purpose, so only an outage counts.
        if self.follow and status and status >= _TOO_MANY_REQUESTS and is_later_page(visit.url):
            return True
        # A list that the site no longer has is no loss, and fails like any dead link.
        is_list = LIST in visit.values or is_first_page or has_rows_with_details
        return bool(is_list) and status not in (404, 410)

    def rescue(self, visit: Visit) -> Iterable[Found]:
        if self.level and BATCH in visit.values:
            return self.level.read_alone(Reading(page_so_far(visit), self.args))
        return self._without_page(visit, was_lost=True)

    def _without_page(self, visit: Visit, was_lost: bool) -> Iterable[Found]:
        """Finish the record that waits for a detail, which has given it nothing."""
        if self.level and self.level.gives_records and _is_waiting(visit):
            yield self.level.rescue(visit.values["record"], visit.values["found"], was_lost)

    def _links(self, reading: Reading) -> list[Visit]:
        links: list[Visit] = []
        for follow in self.follow:
            urls = list(follow.urls(reading))
            if beyond := links_past_the_end(reading.page.url or "", urls):
                reading.extras.append(ENDLESS_CALENDAR)
                urls = [url for url in urls if url not in beyond]
            session = session_parameter(urls, reading)
            values: dict[str, Any] = {SESSION_PARAMETER: session} if session else {}
            if _FENCED in reading.page.visit.values:
                values[_FENCED] = True
            if urls and (follow.is_paging or are_pages_of(reading.page.url or "", urls)):
                facts = facts_for_link(reading.page.visit)
                if isinstance(facts, Lost):
                    reading.extras.append(facts)
                    continue
                # Among the page numbers there may be an advertisement.
                host = urlsplit(reading.page.url or "").netloc
                links += [Visit(url) for url in urls if urlsplit(url).netloc != host]
                urls = [url for url in urls if urlsplit(url).netloc == host]
                values[LIST] = facts
            links += [Visit(url, values=values) for url in urls] if values else map(Visit, urls)
        return links


def _is_data(found: Found) -> bool:
    return isinstance(found, dict | Visit)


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
    # The start URLs, if `otherwise` follows links only because no rule matches them.
    starts_outside: frozenset[str] = frozenset()

    def step_for(self, url: str | None) -> PageStep:
        for choice in self.choices:
            if choice.match and url is None:
                message = "'match' needs the page's URL: pass it as url, or with --url"
                raise ExtractionError(message, position=choice.position)
            if choice.match is None or choice.match.search(url or ""):
                return choice.step
        return self.otherwise

    @property
    def _reason_for_no_rule(self) -> str:
        hint = ", so its links are not followed: to follow them, put 'follow' beside 'pages'"
        has_own_follow = any(choice.step.follow for choice in self.choices)
        return "no rule matches the URL" + hint * has_own_follow

    def stands_for_many(self, visit: Visit, status: int | None) -> bool:
        return self.step_for(visit.url).stands_for_many(visit, status)

    def expects(self, visit: Visit, status: int) -> bool:
        return False

    def rescue(self, visit: Visit) -> Iterable[Found]:
        return self.step_for(visit.url).rescue(visit)

    def rendering(self, visit: Visit) -> Rendering | None:
        return self.step_for(visit.url).rendering(visit)

    def extract(self, page: Page) -> list[Found]:
        step, visit = self.step_for(page.url), page.visit
        if step is self.otherwise and _FENCED in visit.values:
            return [Skipped(self._reason_for_no_rule)]
        if step is not self.otherwise and visit.url in self.starts_outside:
            page = replace(page, visit=visit._replace(values={**visit.values, _FENCED: True}))
        results: list[Found] = (
            step.extract(page) if step.level or step.follow else [Skipped(self._reason_for_no_rule)]
        )
        # A row of a start file is not lost where its page redirects to one that no rule reads.
        is_unread = "record" in page.visit.values and not (step.level and step.level.gives_records)
        return [*results, *self.rescue(page.visit)] if is_unread else results
