"""Finds the rest of a record that is spread over siblings, as over `dt` and `dd`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from scrapekit_suite.core.html import Element
from scrapekit_suite.drafting.elements import UNSEEN_TAGS, is_hidden
from scrapekit_suite.drafting.fields import DraftedField
from scrapekit_suite.drafting.spots import select_elements

_MOST_PARTS = 3
_ROWS_COMPARED = 30


class Neighbour(NamedTuple):
    """One sibling of every row: the XPath from a row to it, and what that finds."""

    step: str
    elements: list[Element]

    def reach(self, field: DraftedField) -> DraftedField:
        """Makes a field that was drafted in the sibling start from the row."""
        if field.keys.get("xpath") == ".":
            field.keys["xpath"] = self.step
        elif "each" in field.keys:
            field.keys["each"] = {"try": self.step, "css": field.keys["each"]}
        else:
            field.keys = {"try": self.step} | field.keys
        return field


def neighbours(rows: Sequence[Element], sample: Sequence[Element]) -> Iterator[Neighbour]:
    """The siblings that stand between any two of one page's `rows`, as found for `sample`."""
    known = set(rows)
    gaps = [_gap_after(row, known) for row, _ in pairwise(rows[:_ROWS_COMPARED])]
    patterns = Counter(tuple(element.tag for element in gap) for gap in gaps)
    tags, count = patterns.most_common(1)[0] if gaps else ((), 0)
    # Where a row lacks its sibling, the step would find that of another row.
    if count < max(2, len(gaps)) or len(tags) > _MOST_PARTS:
        return
    # What the last row has after it belongs to the row before; the rest, to the row after.
    last_tags = [element.tag for element in _gap_after(rows[-1], known)]
    pairs = zip(tags, last_tags, strict=False)
    own_count = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    for place, element in enumerate(gaps[0]):
        row, axis = (rows[0], "following") if place < own_count else (rows[1], "preceding")
        siblings = row.next_siblings if place < own_count else row.previous_siblings
        same_tag = (other for other in siblings if getattr(other, "tag", None) == element.tag)
        number = next(number for number, other in enumerate(same_tag, 1) if other == element)
        step = f"./{axis}-sibling::{element.tag}[{number}]"
        found = [select_elements(step, other) for other in sample]
        if all(found):
            yield Neighbour(step, [own[0] for own in found])


def _gap_after(row: Element, rows: set[Element]) -> list[Element]:
    siblings = takewhile(lambda sibling: sibling not in rows, row.next_siblings)
    elements = (sibling for sibling in siblings if isinstance(sibling, Element))
    return [
        element
        for element in elements
        if element.tag not in UNSEEN_TAGS and element.text.strip() and not is_hidden(element)
    ]
