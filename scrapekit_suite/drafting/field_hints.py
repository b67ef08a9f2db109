"""Finds the selector that gives a field's recorded values again, if there is no doubt of it."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

from scrapekit_suite.core.html import Element
from scrapekit_suite.drafting import lookalikes, prices
from scrapekit_suite.drafting.elements import HEADINGS, is_marginal
from scrapekit_suite.drafting.evidence import Case, is_blank
from scrapekit_suite.drafting.fitting import candidates
from scrapekit_suite.drafting.next_selectors import next_selectors
from scrapekit_suite.drafting.price_checks import CONVINCING, is_still_itself
from scrapekit_suite.drafting.selectors import row_selectors
from scrapekit_suite.drafting.spots import Spot, select_elements
from scrapekit_suite.languages.crawlfile.markup import is_xpath
from scrapekit_suite.languages.crawlfile.outline import Probe

_SPOTS_TRIED, _SELECTORS_TRIED = 6, 25
_PRICED = re.compile("price|cost|amount", re.IGNORECASE)

# The element that a selector finds in each row that has lost its value.
_Choice = tuple[Element, ...]


class UnsureError(Exception):
    """Says why there is no sure replacement."""


class FieldSearch:
    """Looks for one selector's replacement, in rows whose recorded values are known."""

    def __init__(self, probe: Probe, cases: Sequence[Case]) -> None:
        self._probe = probe
        self._cases = [case for case in cases if probe in case.record]
        self._filled = [case for case in self._cases if not is_blank(case.record[probe])]
        self._value_count = len({repr(case.record[probe]) for case in self._filled})
        texts = [str(case.record[probe]) for case in self._filled]
        is_priced = _PRICED.search(f"{probe.name} {probe.written}")
        is_figure = prices.figures_of if is_priced else _is_a_figure
        self._is_figure = probe.type in ("number", "integer") or (
            probe.type != "url" and all(map(is_figure, texts))
        )

    def selector(self, also: str) -> str:
        """The replacement. `also` is kept beside it, for pages that it still suits."""
        probe = self._probe
        lost = [case for case in self._filled if is_blank(case.page.read(probe, case.row))]
        if not lost or not all(case.spots(probe) for case in lost):
            raise UnsureError("not all of the recorded values are on the page")
        endings = dict.fromkeys(spot.ending for spot in lost[0].spots(probe))
        was_attribute = "::attr(" in probe.written or "@" in probe.written.rpartition("/")[2][:1]
        wants_attribute = was_attribute and probe.type != "url"
        for ending in sorted(endings, key=lambda own: (("attr" in own) != wants_attribute, own)):
            if found := self._that_fit(lost, ending, also):
                return self._chosen(found, lost)
        raise UnsureError("no selector gives the recorded values on every page")

    def _that_fit(self, lost: list[Case], ending: str, also: str) -> dict[_Choice, str]:
        """The best selector for each choice of elements."""
        found: dict[_Choice, str] = {}
        # The plainest row and the fullest, since what tells an element apart may differ.
        by_size = sorted(lost, key=lambda case: len(case.row.select("*")))
        proposed = [self._proposed(case, ending) for case in (by_size[-1], by_size[0])]
        in_turn = dict.fromkeys(filter(None, chain(*zip_longest(*proposed))))
        for css in filter(self._may_suit_other_pages, in_turn):
            for whole in (css + ending, *([f"{also}, {css}{ending}"] if also else ())):
                if all(self._gives(case, whole) for case in self._cases):
                    firsts = (select_elements(css, case.scope(self._probe))[:1] for case in lost)
                    found.setdefault(tuple(chain(*firsts)), whole)
                    break
        return found

    def _may_suit_other_pages(self, css: str) -> bool:
        if is_xpath(css):
            return False
        if self._value_count >= CONVINCING or self._probe.role in ("follow", "next"):
            return True
        values = (value for case in self._filled for value in case.record.values())
        is_by_neighbours = ":nth-" in css or ":contains(" in css
        return not (is_by_neighbours or lookalikes.is_named_after(css, values))

    def _proposed(self, case: Case, ending: str) -> Iterator[str]:
        probe, page = self._probe, case.page
        if probe.role == "follow":
            spots = (spot for url in case.record[probe] for spot in page.spots(probe, url))
            links = [spot.element for spot in spots if spot.ending == ending]
            yield from islice(row_selectors(links), _SELECTORS_TRIED)
        for spot in [spot for spot in case.spots(probe) if spot.ending == ending][:_SPOTS_TRIED]:
            if probe.role == "next":
                yield from islice(next_selectors(spot.element, page.root), _SELECTORS_TRIED)
            else:
                own = candidates(Spot(spot.element), case.scope(probe), page.strikes)
                yield from (proposal.selector for proposal in own)

    def _gives(self, case: Case, css: str) -> bool:
        value, wanted = case.page.read(self._probe, case.row, css), case.record[self._probe]
        return bool(value == wanted) or (is_blank(value) and is_blank(wanted))

    def _chosen(self, found: dict[_Choice, str], lost: list[Case]) -> str:
        choices = [choice for choice in found if len(choice) == len(lost)]
        choices = [choice for choice in choices if not any(map(self._is_lookalike, lost, choice))]
        if not choices:
            raise UnsureError("what has the recorded values now seems to be something else")
        if self._is_figure:
            choices = [choice for choice in choices if all(map(self._is_itself, lost, choice))]
            if not choices:
                raise UnsureError(
                    "the recorded values may now be something else, such as old prices"
                )
        elif self._probe.type != "url" and len(choices) > 1:
            headings = [choice for choice in choices if choice[0].tag in HEADINGS]
            choices = headings if len(headings) == 1 else choices
        is_any_right = self._probe.type == "url" or self._value_count >= CONVINCING
        if len(choices) > 1 and (self._is_figure or not is_any_right):
            raise UnsureError("the recorded values stand in more than one place")
        return found[choices[0]]

    def _is_itself(self, case: Case, element: Element) -> bool:
        return is_still_itself(self._probe, case, element, self._value_count)

    def _is_lookalike(self, case: Case, element: Element) -> bool:
        probe, before = self._probe, case.page.before
        if probe.type == "url":
            return probe.role == "next" and element.text.strip().isdecimal()
        was_marginal = False
        if before and case.row_before is not None:
            old_scope = before.root if probe.from_page else case.row_before
            matched = lookalikes.matched_by(probe.written, old_scope)
            old_spots = before.spots(probe, case.record[probe], case.row_before)
            holders = (spot.element for spot in old_spots)
            if matched and lookalikes.was_bystander(element, matched, holders):
                return True
            was_marginal = any(is_marginal(match, old_scope) for match in matched)
        is_vouched_for = was_marginal or element.tag == "h1" or self._value_count >= CONVINCING
        return not is_vouched_for and is_marginal(element, case.scope(probe))


def _is_a_figure(text: str) -> bool:
    return prices.is_money(text) or prices.is_number(text)
