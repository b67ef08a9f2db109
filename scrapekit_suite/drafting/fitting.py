"""Finds the one selector that reaches a value in every row. Drafts, clicks and repairs use it."""

from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import islice
from typing import NamedTuple

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.element_names import GENERATED, POSITION, Proposal
from scrapekit_suite.drafting.prices import Strikes, figures_in, is_money
from scrapekit_suite.drafting.selectors import css_names, exclusions_for, proposals_for
from scrapekit_suite.drafting.spots import Spot, first_value
from scrapekit_suite.languages.crawlfile.markup import is_xpath

_BY_NAME_TRIED, _BY_POSITION_TRIED = 25, 8
# A selector that is wrong in every row is as bad as one that costs this much.
_COST_OF_ALL_ROWS = 3000


class Cell(NamedTuple):
    """A row or a page, and the spot that is wanted in it, if it has one."""

    scope: Node
    spot: Spot | None


class Fit(NamedTuple):
    selector: str
    cost: int
    # The number of cells in which it gives another value than the one wanted.
    errors: int

    @property
    def doubt(self) -> str | None:
        if self.errors:
            return "it may be wrong in some rows"
        return "it goes by position" if self.cost >= POSITION else None


def candidates(spot: Spot, scope: Node, strikes: Strikes) -> Iterator[Proposal]:
    """The selectors that are worth trying on other rows, cheapest first.

    Some leave out a crossed-out price beside the spot.
    """
    narrowed = sorted(_without_old_price(spot, scope, strikes))
    return merge(_the_best(proposals_for(spot, scope)), narrowed)


def fit(cells: Sequence[Cell], strikes: Strikes, may_widen: bool = True) -> Fit | None:
    """The selector that is right in most cells. At least one cell must have a spot.

    With `may_widen`, it may name an element around the spot that holds nothing else.
    """
    wanted = [cell.spot.value if cell.spot else "" for cell in cells]
    filled = [(cell.scope, cell.spot) for cell in cells if cell.spot]
    like = filled[0][1]

    def wrong_cells(selector: str, most: float) -> list[Cell]:
        wrong = []
        for cell, value in zip(cells, wanted, strict=True):
            if first_value(selector, cell.scope, like) != value:
                wrong.append(cell)
                if len(wrong) > most:
                    break
        return wrong

    best, least, missed = None, float("inf"), list[Cell]()
    error_cost = _COST_OF_ALL_ROWS / max(len(cells), 4)
    tried = set()
    scope, spot = filled[0]
    # What tells an element apart may show only in a row where the best so far fails.
    for _ in range(3):
        for cost, selector in _options(spot, scope, strikes, may_widen):
            if cost >= least:
                break
            options = [Proposal(cost, selector)]
            if best and _may_be_joined(best.selector, selector, cost + best.cost):
                options.append(Proposal(cost + best.cost, f"{best.selector}, {selector}"))
            for option in options:
                if option.selector not in tried:
                    tried.add(option.selector)
                    wrong = wrong_cells(option.selector, (least - option.cost) / error_cost)
                    if option.cost + len(wrong) * error_cost < least:
                        least, missed = option.cost + len(wrong) * error_cost, wrong
                        best = Fit(option.selector, option.cost, len(wrong))
        failing = [(cell.scope, cell.spot) for cell in missed if cell.spot and cell.spot != spot]
        if not failing:
            break
        scope, spot = failing[0]
    return best


def _may_be_joined(one: str, other: str, cost: int) -> bool:
    """Two names may serve two kinds of row, but generated ones would each serve a single row."""
    return cost < GENERATED and not (is_xpath(one) or is_xpath(other) or "," in one)


def _options(spot: Spot, scope: Node, strikes: Strikes, may_widen: bool) -> Iterator[Proposal]:
    if spot.element == scope and not spot.number:
        own = f"@{spot.attribute}" if spot.attribute else "./text()" if spot.ending else "."
        return iter([Proposal(0, own)])
    spots = spot.with_wrappers(scope) if may_widen else [spot]
    return merge(*(candidates(same, scope, strikes) for same in spots))


def _the_best(proposals: Iterator[Proposal]) -> Iterator[Proposal]:
    """Some by position too, since in a row every name may fit the wrong element elsewhere."""
    by_name = by_position = 0
    for proposal in proposals:
        if proposal.cost >= POSITION:
            by_position += 1
            if by_position > _BY_POSITION_TRIED:
                return
            yield proposal
        elif by_name < _BY_NAME_TRIED:
            by_name += 1
            yield proposal


def _without_old_price(spot: Spot, scope: Node, strikes: Strikes) -> Iterator[Proposal]:
    """An old price may be marked up just as the price is, but for what crosses it out."""
    if not (is_money(spot.value) or spot.value[:1].isdigit()) or strikes.covers(spot.element):
        return
    amounts = figures_in(scope, money=True)
    struck: Element | None = next((owner for _, owner in amounts if strikes.covers(owner)), None)
    for test in exclusions_for(struck) if struck else ():
        for name in islice(sorted(css_names(spot.element, scope)), 6):
            selector = name.selector + test.selector + spot.ending
            if first_value(selector, scope, spot) == spot.value:
                yield Proposal(name.cost + test.cost + 10, selector)
