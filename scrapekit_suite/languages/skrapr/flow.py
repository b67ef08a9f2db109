"""The main flow: startup, targets, rules and shutdown."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from scrapekit_suite.core.flow import RetryableError, Run, Tab
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.skrapr.program import Program, Rule
from scrapekit_suite.languages.skrapr.specs import TaskSpec
from scrapekit_suite.languages.skrapr.state import State
from scrapekit_suite.languages.skrapr.task import Trait
from scrapekit_suite.languages.skrapr.tasks.moving import Navigate
from scrapekit_suite.languages.skrapr.units import Outcome, Unit
from scrapekit_suite.languages.skrapr.urls import page_of

# Marks the definition's own start URLs. Any others have been given in their place.
STARTUP_STEP = "startup"

_Segment = tuple[TaskSpec, ...]


class _Arrival(NamedTuple):
    """A page that a tab has reached."""

    url: str
    # The rules that match it and have not been tried yet.
    rules: Iterator[tuple[int, Rule]]


class SkraprFlow:
    """One run of a definition."""

    def __init__(self, program: Program, run: Run) -> None:
        self._program = program
        self._run = run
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
        unit = Unit(self._state, "a target", failures=visit.depth)
        try:
            async with self._run.tab(user_agent=visit.headers.get("User-Agent")) as tab:
                outcome = await unit.attempt(tab, visit.url)
                if outcome is Outcome.DONE:
                    await self.apply_rules(tab)
        except RetryableError as no_tab:
            outcome = unit.fail(no_tab, visit.url)
        if outcome is Outcome.AGAIN:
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
                await self._run_segment(tab, _opening_at(url, last))

    async def apply_rules(self, tab: Tab) -> None:
        """Apply the rules to the tab's page, and to every page that they lead to."""
        # A stack of our own, as a chain of "next" links may be thousands of pages long.
        arrivals = [self._arrive(tab)]
        is_lost = False
        while arrivals:
            url, rules = arrivals[-1]
            claims = ((index, rule) for index, rule in rules if self._state.claim(index, rule, url))
            claimed = next(claims, None)
            if not claimed:
                arrivals.pop()
                continue
            index, rule = claimed
            has_moved = is_lost or page_of(tab.url) != page_of(url)
            unit = Unit(self._state, f"rules[{index}]", rule.tasks, is_firing=True)
            is_lost = await unit.run(tab, url if has_moved else None) is Outcome.LOST
            if not is_lost and page_of(tab.url) != page_of(url):
                arrivals.append(self._arrive(tab))

    def _arrive(self, tab: Tab) -> _Arrival:
        url, mime_type = tab.url, tab.mime_type
        self._state.know(url)
        rules = enumerate(self._program.rules)
        return _Arrival(
            url, ((index, rule) for index, rule in rules if rule.matches(url, mime_type))
        )

    async def _run_segment(self, tab: Tab, segment: _Segment) -> None:
        if await Unit(self._state, "startup", segment).run(tab) is Outcome.DONE:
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
            await self._run_segment(tab, _opening_at(url, last))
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
