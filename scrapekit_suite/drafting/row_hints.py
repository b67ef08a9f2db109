"""Finds the rows again, when `each` has stopped matching."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TypeVar

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.elements import upward
from scrapekit_suite.drafting.evidence import Evidence, is_blank
from scrapekit_suite.drafting.rows import Lists
from scrapekit_suite.drafting.selectors import row_selectors

_Row = TypeVar("_Row", bound=Node)
_RECORDS_TRIED, _SPOTS_TRIED, _SELECTORS_TRIED = 3, 4, 12


def each_for(pages: Sequence[Evidence], also: str) -> str | None:
    """A new `each`, if one is sure. `also` is kept beside it, for pages that it still suits."""
    lost = max((page for page in pages if not page.rows()), key=lambda page: len(page.records))
    merits = [(_merit(lost, rows), rows) for rows in _lists_with_values(lost)]
    highest = max((merit for merit, _ in merits), default=(0,))
    best = [rows for merit, rows in merits if merit == highest and merit[0]]
    # The same records twice over, as in a list of what was viewed last.
    if any(not _overlap(best[0], other) for other in best):
        return None
    for rows in best:
        for css in islice(row_selectors(rows), _SELECTORS_TRIED):
            for whole in (css, *([f"{also}, {css}"] if also else ())):
                if all(_fits(page, page.rows(whole)) for page in pages):
                    return whole
    return None


def _lists_with_values(page: Evidence) -> Iterator[list[Element]]:
    """The lists around the first records' values, innermost first."""
    lists, seen = Lists(page.root), set()
    for record in page.records[:_RECORDS_TRIED]:
        spots = (spot for spots in page.telling(record) for spot in spots[:_SPOTS_TRIED])
        for row in (outer for spot in spots for outer in upward(spot.element)[:-2]):
            for rows in lists.with_row(row) or [(row,)]:
                if rows not in seen:
                    seen.add(rows)
                    yield _like(rows, set(page.pairs(rows).values()))


def _merit(page: Evidence, rows: list[Element]) -> tuple[int, ...]:
    """How many values they hold, and how many of those the fields read as they are written."""
    if not _fits(page, rows):
        return (0,)
    values = [
        (probe, value, row)
        for number, row in page.pairs(rows).items()
        for probe, value in page.records[number].items()
        if not is_blank(value)
    ]
    held = sum(bool(page.spots(probe, value, row)) for probe, value, row in values)
    return held, sum(page.read(probe, row) == value for probe, value, row in values), len(rows)


def _fits(page: Evidence, rows: Sequence[Node]) -> bool:
    """Whether these are the recorded rows. A list may gain and lose a few, but no heading."""
    if not rows or not page.records:
        return not rows and not page.records
    paired = set(page.pairs(rows).values())
    if len(paired) * 2 <= len(page.records) or len(rows) > len(page.records) * 2:
        return False
    return len(_like(rows, paired)) == len(rows)


def _like(rows: Sequence[_Row], known: set[Node]) -> list[_Row]:
    """The rows that have most of what all known rows have."""
    if not known:
        return []
    shared = frozenset.intersection(*map(_parts, known))
    return [row for row in rows if len(_parts(row) & shared) * 2 >= len(shared) + bool(shared)]


def _parts(row: Node) -> frozenset[tuple[str, str | None]]:
    return frozenset((inner.tag, inner.attr("class")) for inner in row.select("*"))


def _overlap(rows: list[Element], others: list[Element]) -> bool:
    def holds(outer: list[Element], inner: list[Element]) -> bool:
        return not set(outer).isdisjoint(upward(inner[0]))

    return holds(rows, others) or holds(others, rows)
