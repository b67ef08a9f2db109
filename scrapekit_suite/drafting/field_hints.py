"""Finds the selector that gives a field's recorded values again, if there is no doubt of it."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting import lookalikes, prices
from scrapekit_suite.drafting.evidence import Evidence, Spot, Wanted, is_blank
from scrapekit_suite.drafting.proposals import exclusions_for, quoted, row_selectors, selectors_for
from scrapekit_suite.languages.crawlfile import markup
from scrapekit_suite.languages.crawlfile.outline import Probe

_SPOTS_TRIED, _SELECTORS_TRIED = 6, 25
# So many different values do not come together in two places by chance.
_CONVINCING = 3
_PRICED = re.compile("price|cost|amount", re.IGNORECASE)
_ONWARD = re.compile(r"next|forward|older|more|:contains\(", re.IGNORECASE)
_HEADINGS = ("h1", "h2", "h3", "h4")


class UnsureError(Exception):
    """Says why there is no sure answer."""


class Case(NamedTuple):
    """A row, and what was recorded for it."""

    page: Evidence
    row: Node
    record: Wanted
    # The same row on the page as it was recorded.
    row_before: Node | None


class Search:
    def __init__(self, probe: Probe, cases: Sequence[Case]) -> None:
        self._probe = probe
        self._cases = [case for case in cases if probe in case.record]
        self._filled = [case for case in self._cases if not is_blank(case.record[probe])]
        self._values = {repr(case.record[probe]) for case in self._filled}
        texts = [str(case.record[probe]) for case in self._filled]
        is_priced = _PRICED.search(f"{probe.name} {probe.written}")
        self._is_figure = probe.type in ("number", "integer") or (
            probe.type != "url"
            and all(prices.figures_of(at) if is_priced else _is_a_figure(at) for at in texts)
        )

    def selector(self, also: str) -> str:
        """`also` is the selector to keep beside a new one, for pages that it still suits."""
        probe = self._probe
        lost = [case for case in self._filled if is_blank(case.page.read(probe, case.row))]
        if not lost or not all(map(self._spots, lost)):
            raise UnsureError("not all of the recorded values are on the page")
        endings = dict.fromkeys(spot.ending for spot in self._spots(lost[0]))
        was_attribute = "::attr(" in probe.written or "@" in probe.written.rpartition("/")[2][:1]
        prefers = was_attribute and probe.type != "url"
        for ending in sorted(endings, key=lambda at: (("attr" in at) != prefers, at)):
            if found := self._that_fit(lost, ending, also):
                return self._chosen(found, lost)
        raise UnsureError("no selector gives the recorded values on every page")

    def _spots(self, case: Case) -> list[Spot]:
        return case.page.spots(self._probe, case.record[self._probe], case.row)

    def _scope(self, case: Case) -> Node:
        return case.page.root if self._probe.from_page else case.row

    def _that_fit(self, lost: list[Case], ending: str, also: str) -> dict[tuple[Any, ...], str]:
        """The best selector for each choice of elements."""
        found: dict[tuple[Any, ...], str] = {}
        # The plainest row and the fullest, since what tells an element apart may differ.
        by_size = sorted(lost, key=lambda case: len(case.row.select("*")))
        proposed = [self._proposed(case, ending) for case in (by_size[-1], by_size[0])]
        plain = list(dict.fromkeys(filter(None, chain(*zip_longest(*proposed)))))
        narrowed = [css + test for test in self._not_struck(by_size[-1]) for css in plain]
        for css in filter(self._may_suit_other_pages, plain + narrowed):
            for whole in (css + ending, *([f"{also}, {css}{ending}"] if also else ())):
                if all(self._gives(case, whole) for case in self._cases):
                    select = markup.css(css)
                    firsts = (select(self._scope(case))[:1] for case in lost)
                    found.setdefault(tuple(chain(*firsts)), whole)
                    break
        return found

    def _not_struck(self, case: Case) -> list[str]:
        """An old price may be marked up just as the price is, but for what crosses it out."""
        amounts = prices.figures_in(self._scope(case), money=True) if self._is_figure else ()
        struck = next((owner for _, owner in amounts if case.page.strikes.covers(owner)), None)
        return exclusions_for(struck) if struck else []

    def _may_suit_other_pages(self, css: str) -> bool:
        if len(self._values) >= _CONVINCING or self._probe.role == "follow":
            return True
        # From the second page on, a link back stands before it, and may look just the same.
        if self._probe.role == "next" and len(self._values) == 1:
            return bool(_ONWARD.search(css))
        values = (value for case in self._filled for value in case.record.values())
        return not lookalikes.suits_one_page(css, values)

    def _proposed(self, case: Case, ending: str) -> Iterator[str]:
        probe, page = self._probe, case.page
        if probe.role == "follow":
            spots = (at for url in case.record[probe] for at in page.spots(probe, url))
            links = [spot.element for spot in spots if spot.ending == ending]
            yield from islice(row_selectors(links), _SELECTORS_TRIED)
        for spot in [at for at in self._spots(case) if at.ending == ending][:_SPOTS_TRIED]:
            own = list(islice(selectors_for(spot.element, self._scope(case)), _SELECTORS_TRIED))
            yield from own
            if probe.role == "next" and re.fullmatch(r"\D+", label := spot.element.text.strip()):
                # By its tag alone, a product with that word in its name would do.
                placed = (css for css in own if not css.isalpha() and ":nth-" not in css)
                yield from (f"{css}:contains({quoted(label)})" for css in placed)

    def _gives(self, case: Case, css: str) -> bool:
        value, wanted = case.page.read(self._probe, case.row, css), case.record[self._probe]
        return bool(value == wanted) or (is_blank(value) and is_blank(wanted))

    def _chosen(self, found: dict[tuple[Any, ...], str], lost: list[Case]) -> str:
        choices = [at for at in found if len(at) == len(lost)]
        choices = [at for at in choices if not any(map(self._is_lookalike, lost, at))]
        if not choices:
            raise UnsureError("what has the recorded values now seems to be something else")
        if self._is_figure:
            choices = [at for at in choices if all(map(self._is_still_itself, lost, at))]
            if not choices:
                raise UnsureError(
                    "the recorded values may now be something else, such as old prices"
                )
        elif self._probe.type != "url" and len(choices) > 1:
            headings = [at for at in choices if at[0].tag in _HEADINGS]
            choices = headings if len(headings) == 1 else choices
        is_any_right = self._probe.type == "url" or len(self._values) >= _CONVINCING
        if len(choices) > 1 and (self._is_figure or not is_any_right):
            raise UnsureError("the recorded values stand in more than one place")
        return found[choices[0]]

    def _is_lookalike(self, case: Case, element: Element) -> bool:
        probe, before = self._probe, case.page.before
        if probe.type == "url":
            return probe.role == "next" and element.text.strip().isdecimal()
        was_marginal = False
        if before and case.row_before is not None:
            old_scope = before.root if probe.from_page else case.row_before
            matched = lookalikes.matched_by(probe.written, old_scope)
            holders = (
                at.element for at in before.spots(probe, case.record[probe], case.row_before)
            )
            if matched and lookalikes.was_bystander(element, matched, holders):
                return True
            was_marginal = any(lookalikes.is_marginal(at, old_scope) for at in matched)
        is_vouched_for = was_marginal or element.tag == "h1" or len(self._values) >= _CONVINCING
        return not is_vouched_for and lookalikes.is_marginal(element, self._scope(case))

    def _is_still_itself(self, case: Case, element: Element) -> bool:
        """A figure is what it was only if the figures around it are what they were."""
        probe, page, scope = self._probe, case.page, self._scope(case)
        value, money = case.record[probe], prices.is_money(element.text.strip())
        # One amount may well stand on a page by chance, far from a price that has changed.
        is_chancy = money and page.before and len(self._values) < _CONVINCING
        around = scope if is_chancy else prices.surroundings(element, scope)
        near = list(prices.figures_in(around, money))
        before, then = page.before, []
        if before and case.row_before is not None:
            then = [at.element for at in before.spots(probe, value, case.row_before)]
        is_old = prices.says_old(f"{probe.name} {probe.written}")
        is_old |= bool(before and then and all(map(before.strikes.covers, then)))
        if page.strikes.covers(element):
            if not is_old:
                return False
        elif is_old and any(page.strikes.covers(owner) for _, owner in near):
            return False
        if before and then and case.row_before is not None:
            old_scope = before.root if probe.from_page else case.row_before
            old_near = prices.figures_in(prices.surroundings(then[0], old_scope), money)
            # If it stood in two places and is left in one, that may be the other.
            is_left = len({at.element for at in self._spots(case)}) >= len(set(then))
            return (is_left or len(self._values) >= _CONVINCING) and (
                set(dict(near)) <= set(dict(prices.figures_in(old_scope, False)))
                and set(dict(old_near)) <= set(dict(prices.figures_in(scope, False)))
            )
        # With only the record to go by, each figure nearby must be in it, or be crossed out.
        others = [(at, its) for at, its in case.record.items() if not is_blank(its)]
        known = {it for at, its in others if at.type != "url" for it in prices.figures_of(its)}
        return (
            (money or len(self._values) > 1)
            and all(page.spots(at, its, case.row) for at, its in others if _is_amount(its))
            and all(
                figure in known or page.strikes.covers(owner) != is_old for figure, owner in near
            )
        )


def _is_amount(value: Any) -> bool:
    return isinstance(value, int | float) or prices.is_money(str(value))


def _is_a_figure(text: str) -> bool:
    return prices.is_money(text) or prices.is_number(text)
