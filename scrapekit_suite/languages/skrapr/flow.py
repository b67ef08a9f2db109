"""The main flow: startup, targets, rules and shutdown."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from scrapekit_suite.core.flow import MAX_LIST_PAGES, RetryableError, Run, Tab
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.skrapr.pager import Pager
from scrapekit_suite.languages.skrapr.program import SkraprProgram, SkraprRule
from scrapekit_suite.languages.skrapr.roles import leads_to_many, pager_for
from scrapekit_suite.languages.skrapr.specs import TaskSpec
from scrapekit_suite.languages.skrapr.state import State
from scrapekit_suite.languages.skrapr.task import Trait
from scrapekit_suite.languages.skrapr.tasks.moving import Navigate
from scrapekit_suite.languages.skrapr.units import Stakes, Unit, UnitOutcome
from scrapekit_suite.languages.skrapr.urls import page_of

# Marks the definition's own start URLs. Any others have been given in their place.
STARTUP_STEP = "startup"

_Segment = tuple[TaskSpec, ...]


class _Arrival(NamedTuple):
    """A page that a tab has reached."""

    url: str
    # The rules that match it and have not been tried yet.
    rules: Iterator[tuple[int, SkraprRule]]
    pager: Pager | None


class SkraprFlow:
    """One run of a definition."""

    def __init__(self, program: SkraprProgram, run: Run) -> None:
        self._program = program
        self._run = run
        # By URL: when a target that is queued again may be tried.
        self._retries_due: dict[str, float] = {}
        self._state = State(program, run)

    async def start(self, starts: Iterator[Visit]) -> None:
        if self._state.is_full:
            return
        tab = await self._run.main_tab()
        segments = _segments(self._program.startup)
        first = next(starts, None)
        if first and first.step != STARTUP_STEP:
            await self._start_at(tab, segments, first.url, (visit.url for visit in starts))
        else:
            for segment in segments:
                await self._run_segment(tab, segment)

    async def visit(self, visit: Visit) -> None:
        """Load a page in a tab of its own, and apply the rules to it."""
        # Skrapr has no use for a visit's depth, which therefore counts its failures.
        unit = Unit(
            self._state,
            "a target",
            stakes=self._stakes_of(visit.url),
            has_rules=True,
            failures=visit.depth,
            not_before=self._retries_due.pop(visit.url, 0),
        )
        try:
            async with self._run.tab(user_agent=visit.headers.get("User-Agent")) as tab:
                outcome = await unit.attempt(tab, visit.url)
                if outcome is UnitOutcome.DONE:
                    await self.apply_rules(tab)
        except RetryableError as no_tab:
            outcome = unit.fail(no_tab, visit.url)
        if outcome is UnitOutcome.AGAIN:
            self._retries_due[visit.url] = unit.not_before
            self._run.queue(visit._replace(depth=unit.failures))

    def restore(self, facts: Iterable[Sequence[Any]]) -> None:
        self._state = State(self._program, self._run)
        for fact in facts:
            self._state.apply(fact)
        if self._state.is_full:
            self._run.stop()

    async def finish(self) -> None:
        self._state.is_shutting_down = True
        specs = self._program.shutdown
        if specs:
            await Unit(self._state, "shutdown", specs).run(await self._run.main_tab())

    async def read(self, url: str) -> None:
        if not self._state.is_full:
            *_, last = _segments(self._program.startup) or [()]
            async with self._run.tab() as tab:
                await self._run_given(tab, url, last)

    async def apply_rules(self, tab: Tab) -> None:
        """Apply the rules to the tab's page, and to every page that they lead to."""
        # A stack of our own, as a chain of "next" links may be thousands of pages long.
        arrivals = [self._arrive(tab)]
        is_lost = False
        while arrivals:
            url, rules, pager = arrivals[-1]
            claims = ((index, rule) for index, rule in rules if self._state.claim(index, rule, url))
            claimed = next(claims, None)
            if not claimed:
                arrivals.pop()
                continue
            index, rule = claimed
            has_moved = is_lost or page_of(tab.url) != page_of(url)
            stakes = Stakes.MANY_PAGES if leads_to_many(rule.tasks) else Stakes.ONE_PAGE
            unit = Unit(self._state, f"rules[{index}]", rule.tasks, stakes=stakes, pager=pager)
            unit.is_firing = unit.has_rules = True
            outcome = await unit.run(tab, url if has_moved else None)
            if outcome is UnitOutcome.DONE and pager and pager.rule_index == index:
                outcome = await self._turn_pages(tab, url, pager)
            is_lost = outcome is UnitOutcome.LOST
            if not is_lost and page_of(tab.url) != page_of(url):
                arrivals.append(self._arrive(tab))

    async def _turn_pages(self, tab: Tab, url: str, pager: Pager) -> UnitOutcome:
        """Collect and click again, for as long as that shows something new at the same URL."""
        index, label = pager.rule_index, f"rules[{pager.rule_index}]"
        while page_of(tab.url) == page_of(url) and await pager.has_turned(tab):
            pager.begin_next_page()
            if not self._state.claim(index, self._program.rules[index], url, pager.page_number):
                break
            if pager.page_number > MAX_LIST_PAGES and self._program.rules[index].max is None:
                reason = f"the list has not ended after {MAX_LIST_PAGES:,} pages: set max"
                self._run.lose(f"{label}: {reason}", url)
                break
            for specs in (pager.collecting, pager.turning):
                unit = Unit(self._state, label, specs, stakes=Stakes.MANY_PAGES, pager=pager)
                # No URL leads back to this page, so there is only one attempt.
                unit.failures = self._run.settings.attempts - 1
                outcome = await unit.run(tab)
                if outcome is not UnitOutcome.DONE or not pager.has_news:
                    return outcome
        return UnitOutcome.DONE

    def _arrive(self, tab: Tab) -> _Arrival:
        self._state.know(tab.url)
        rules = self._program.rules_for(tab.url, tab.mime_type)
        return _Arrival(tab.url, iter(rules), pager_for(rules))

    def _stakes_of(self, url: str, specs: _Segment = ()) -> Stakes:
        """Return what depends on loading a page, which has these tasks before its rules."""
        rules = self._program.rules_for(url, "text/html")
        specs = (*specs, *(spec for _, rule in rules for spec in rule.tasks))
        return Stakes.LINKED_LIST if leads_to_many(specs) else Stakes.ONE_PAGE

    async def _run_given(self, tab: Tab, url: str, segment: _Segment) -> None:
        """Run a segment for a URL that is not the definition's own, and may be one of many."""
        await self._run_segment(tab, _opening_at(url, segment), self._stakes_of(url, segment))

    async def _run_segment(
        self, tab: Tab, segment: _Segment, stakes: Stakes = Stakes.MANY_PAGES
    ) -> None:
        unit = Unit(self._state, "startup", segment, stakes=stakes, has_rules=True)
        if await unit.run(tab) is UnitOutcome.DONE:
            await self.apply_rules(tab)

    async def _start_at(
        self, tab: Tab, segments: list[_Segment], first: str, others: Iterator[str]
    ) -> None:
        """Run the startup for URLs that were given in place of the definition's own.

        The last segment runs for each URL. Earlier ones run once, if they do more than load.
        """
        *earlier, last = segments or [()]
        for segment in earlier:
            if not _only_loads(segment):
                await self._run_segment(tab, segment)
        in_this_tab = [first] if _only_loads(_opening_at(first, last)) else chain([first], others)
        for url in in_this_tab:
            await self._run_given(tab, url, last)
        # Any URLs that are left only need loading. As targets, they load side by side.
        for url in others:
            self._state.add_target(url, tab.user_agent, filtered=False)


def _segments(startup: tuple[TaskSpec, ...]) -> list[_Segment]:
    """Split the startup before each `Navigate`."""
    segments: list[list[TaskSpec]] = []
    for spec in startup:
        if spec.kind is Navigate or not segments:
            segments.append([])
        segments[-1].append(spec)
    return list(map(tuple, segments))


def _opening_at(url: str, segment: _Segment) -> _Segment:
    """Return the segment, with its first task navigating to `url`."""
    if not segment or segment[0].kind is not Navigate:
        segment = (TaskSpec("Navigate", "startup", Navigate, {}, Trait.NONE, None), *segment)
    opening, *rest = segment
    return (replace(opening, values={**opening.values, "url": url}, ready=None), *rest)


def _only_loads(segment: _Segment) -> bool:
    first, *rest = segment
    plain = {"url", "force", "description", "disabled"}
    return not rest and first.kind is Navigate and first.values.keys() <= plain
