"""Checks for a repair that a recorded figure still means what it did, and is not an old price."""

from typing import Any

from scrapekit_suite.core.html import Element
from scrapekit_suite.drafting import prices
from scrapekit_suite.drafting.evidence import Case, is_blank
from scrapekit_suite.languages.crawlfile.outline import Probe

# So many different values do not come together in two places by chance.
CONVINCING = 3


def is_still_itself(probe: Probe, case: Case, element: Element, value_count: int) -> bool:
    """Whether the figures around the element are what they were.

    `value_count` is the number of different values that were recorded for the field.
    """
    page, before, scope = case.page, case.page.before, case.scope(probe)
    is_money = prices.is_money(element.text.strip())
    # One amount may well stand on a page by chance, far from a price that has changed.
    may_be_chance = is_money and before and value_count < CONVINCING
    around = scope if may_be_chance else prices.surroundings(element, scope)
    near = list(prices.figures_in(around, is_money))
    old_holders = []
    if before and case.row_before is not None:
        old_spots = before.spots(probe, case.record[probe], case.row_before)
        old_holders = [spot.element for spot in old_spots]
    is_old_price = prices.says_old(f"{probe.name} {probe.written}")
    is_old_price |= bool(before and old_holders and all(map(before.strikes.covers, old_holders)))
    if page.strikes.covers(element):
        if not is_old_price:
            return False
    elif is_old_price and any(page.strikes.covers(owner) for _, owner in near):
        return False
    if before and old_holders and case.row_before is not None:
        old_scope = before.root if probe.from_page else case.row_before
        old_near = prices.figures_in(prices.surroundings(old_holders[0], old_scope), is_money)
        # If it stood in two places and is left in one, that may be the other.
        is_left = len({spot.element for spot in case.spots(probe)}) >= len(set(old_holders))
        return (is_left or value_count >= CONVINCING) and (
            set(dict(near)) <= set(dict(prices.figures_in(old_scope, False)))
            and set(dict(old_near)) <= set(dict(prices.figures_in(scope, False)))
        )
    # With only the record to go by, each figure nearby must be in it, or be crossed out.
    recorded = {other: value for other, value in case.record.items() if not is_blank(value)}
    plain_values = (value for other, value in recorded.items() if other.type != "url")
    known = {figure for value in plain_values for figure in prices.figures_of(value)}
    return (
        (is_money or value_count > 1)
        and all(case.spots(other) for other, value in recorded.items() if _is_amount(value))
        and all(
            figure in known or page.strikes.covers(owner) != is_old_price for figure, owner in near
        )
    )


def _is_amount(value: Any) -> bool:
    return isinstance(value, int | float) or prices.is_money(str(value))
