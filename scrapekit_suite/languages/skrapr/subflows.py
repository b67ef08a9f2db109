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
from scrapekit_suite.languages.skrapr.roles import leads_to_many
from scrapekit_suite.languages.skrapr.specs import TaskSpec, token_names, walk
from scrapekit_suite.languages.skrapr.state import Deliveries
from scrapekit_suite.languages.skrapr.task import Trait
from scrapekit_suite.languages.skrapr.tokens import Tokens
from scrapekit_suite.languages.skrapr.units import Stakes, Unit, UnitOutcome
from scrapekit_suite.languages.skrapr.urls import Base, page_of


class _SubFlow(NamedTuple):
    unit: Unit
    # Whether it opens with a `Navigate`, and so can run in a tab of its own.
    is_detached: bool
    # Whether it may run at the same time as others.
    overlaps: bool


@dataclass
class SubFlows:
    """The sub-flows of one task, on one page."""

    parent: Context
    templates: tuple[TaskSpec, ...]
    base: Base
    storage: SessionStorage | None

    async def run(self, elements: Iterable[Tokens], shuffle: bool) -> None:
        self.parent.check_status()
        flows = list(self._generate(elements))
        if shuffle:
            random.shuffle(flows)
        queue = deque(flows)
        if not all(flow.is_detached for flow in flows):
            await self._in_order(queue)
        elif flows:
            workers = self.parent.settings.tabs if all(flow.overlaps for flow in flows) else 1
            try:
                async with self.parent.tab.waiting(), asyncio.TaskGroup() as group:
                    for _ in range(min(workers, len(queue))):
                        group.create_task(self._work_through(queue))
            except ExceptionGroup as errors:
                # Only what ends the whole run gets this far, and it must be known for what it is.
                raise errors.exceptions[0] from None

    def _generate(self, elements: Iterable[Tokens]) -> Iterator[_SubFlow]:
        parent, names = self.parent, token_names(self.templates)
        exclusive = Trait.ACTS if parent.settings.overlap_delays else Trait.ACTS | Trait.PAUSES
        is_list = leads_to_many(self.templates)
        times_seen: Counter[tuple[str, ...]] = Counter()
        for tokens in elements:
            # Known by its values, as the page may come in another order if the parent is retried.
            values = tuple(map(tokens.text, names))
            times_seen[values] += 1
            key = parent.spec, values, times_seen[values]
            deliveries = parent.deliveries.sub_flows.setdefault(key, Deliveries())
            unit = Unit(parent.state, parent.where, self.templates, tokens, deliveries)
            traits = reduce(or_, (spec.traits for spec in walk(self.templates, tokens)), Trait.NONE)
            opening = None if Trait.HISTORY in traits else unit.opening
            url = self.base.resolve(opening.url) if opening else None
            if url and not parent.state.allows(url):
                continue
            if url and not parent.is_new([parent.where, values]):
                continue
            unit.pager = None if opening else parent.pager
            unit.stakes = Stakes.LINKED_LIST if opening and is_list else Stakes.ONE_PAGE
            unit.base = self.base if opening else None
            unit.has_turn = parent.has_turn or bool(opening and traits & exclusive)
            yield _SubFlow(unit, opening is not None, not traits & exclusive)

    async def _work_through(self, queue: deque[_SubFlow]) -> None:
        while queue:
            flow = queue.popleft()
            if await self._detached(flow) is UnitOutcome.AGAIN:
                queue.append(flow)

    async def _detached(self, flow: _SubFlow) -> UnitOutcome:
        state, user_agent = self.parent.state, self.parent.tab.user_agent
        turn = nullcontext() if flow.overlaps or self.parent.has_turn else state.turn
        try:
            async with turn, state.run.tab(user_agent=user_agent, storage=self.storage) as tab:
                return await flow.unit.attempt(tab)
        except RetryableError as no_tab:
            return flow.unit.fail(no_tab, self.parent.tab.url)

    async def _in_order(self, queue: deque[_SubFlow]) -> None:
        tab = self.parent.tab
        # Where a failed sub-flow began, until the tab is put back there.
        return_to: str | None = None
        while queue:
            flow = queue.popleft()
            unit = flow.unit
            if flow.is_detached:
                async with tab.waiting():
                    outcome = await self._detached(flow)
            else:
                outcome = await unit.attempt(tab, return_to)
                is_on_same_page = page_of(tab.url) == page_of(unit.began or "")
                stayed = outcome is UnitOutcome.REFUSED and is_on_same_page
                return_to = None if outcome is UnitOutcome.DONE or stayed else unit.began
            if outcome is UnitOutcome.AGAIN:
                queue.append(flow)
        if return_to:
            await Unit(self.parent.state, self.parent.where).run(tab, return_to)
