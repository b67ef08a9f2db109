"""Run the sub-flows that a templated task generates, each in the tab and the turn it needs."""

import asyncio
import random
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import NamedTuple

from scrapekit_suite.core.flow import RetryableError, SessionStorage
from scrapekit_suite.languages.skrapr.context import Context
from scrapekit_suite.languages.skrapr.state import Deliveries
from scrapekit_suite.languages.skrapr.steps import Step, token_names, walk
from scrapekit_suite.languages.skrapr.task import Trait
from scrapekit_suite.languages.skrapr.tokens import Tokens
from scrapekit_suite.languages.skrapr.units import Outcome, Unit
from scrapekit_suite.languages.skrapr.urls import Base, page_of


class _SubFlow(NamedTuple):
    unit: Unit
    is_detached: bool
    overlaps: bool


@dataclass
class SubFlows:
    """The sub-flows of one task, on one page."""

    parent: Context
    templates: tuple[Step, ...]
    base: Base
    storage: SessionStorage | None

    async def run(self, elements: Iterable[Tokens], shuffle: bool) -> None:
        flows = list(self._generate(elements))
        if shuffle:
            random.shuffle(flows)
        line = deque(flows)
        if not all(flow.is_detached for flow in flows):
            await self._in_order(line)
        elif flows:
            lanes = self.parent.settings.tabs if all(flow.overlaps for flow in flows) else 1
            try:
                async with self.parent.tab.waiting(), asyncio.TaskGroup() as group:
                    for _ in range(min(lanes, len(line))):
                        group.create_task(self._lane(line))
            except ExceptionGroup as faults:
                # Only what ends the whole run gets this far, and it must be known for what it is.
                raise faults.exceptions[0] from None

    def _generate(self, elements: Iterable[Tokens]) -> Iterator[_SubFlow]:
        parent, names = self.parent, token_names(self.templates)
        alone = Trait.ACTS if parent.settings.overlap_delays else Trait.ACTS | Trait.PAUSES
        twins: Counter[tuple[str, ...]] = Counter()
        for tokens in elements:
            # Known by its values, as the page may come in another order if the parent is retried.
            values = tuple(map(tokens.text, names))
            twins[values] += 1
            key = parent.step, values, twins[values]
            deliveries = parent.deliveries.sub_flows.setdefault(key, Deliveries())
            unit = Unit(parent.state, parent.where, self.templates, tokens, deliveries)
            traits = reduce(or_, (step.traits for step in walk(self.templates, tokens)), Trait.NONE)
            opening = None if Trait.HISTORY in traits else unit.opening
            if opening and (url := self.base.resolve(opening.url)) and not parent.state.allows(url):
                continue
            unit.base = self.base if opening else None
            unit.has_turn = parent.has_turn or bool(opening and traits & alone)
            yield _SubFlow(unit, opening is not None, not traits & alone)

    async def _lane(self, line: deque[_SubFlow]) -> None:
        while line:
            flow = line.popleft()
            if await self._detached(flow) is Outcome.AGAIN:
                line.append(flow)

    async def _detached(self, flow: _SubFlow) -> Outcome:
        state, user_agent = self.parent.state, self.parent.tab.user_agent
        turn = nullcontext() if flow.overlaps or self.parent.has_turn else state.turn
        try:
            async with turn, state.run.tab(user_agent=user_agent, storage=self.storage) as tab:
                return await flow.unit.attempt(tab)
        except RetryableError as no_tab:
            return flow.unit.fail(no_tab, self.parent.tab.url)

    async def _in_order(self, line: deque[_SubFlow]) -> None:
        tab = self.parent.tab
        # Where a failed sub-flow began, until the tab is put back there.
        put_back: str | None = None
        while line:
            flow = line.popleft()
            unit = flow.unit
            if flow.is_detached:
                async with tab.waiting():
                    outcome = await self._detached(flow)
            else:
                outcome = await unit.attempt(tab, put_back)
                stayed = outcome is Outcome.REFUSED and page_of(tab.url) == page_of(
                    unit.began or ""
                )
                put_back = None if outcome is Outcome.DONE or stayed else unit.began
            if outcome is Outcome.AGAIN:
                line.append(flow)
        if put_back:
            await Unit(self.parent.state, self.parent.where).run(tab, put_back)
