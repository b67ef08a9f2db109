"""Finds the rows again, when `each` has stopped matching."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TypeVar

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.evidence import Evidence, is_blank
from scrapekit_suite.drafting.proposals import row_selectors

_Row = TypeVar("_Row", bound=Node)
_RECORDS_TRIED, _SPOTS_TRIED, _SELECTORS_TRIED = 3, 4, 12


def each_for(pages: Sequence[Evidence], also: str) -> str | None:
    """`also` is the selector to keep beside a new one, for pages that it still suits."""
    lost = max((at for at in pages if not at.rows()), key=lambda page: len(page.records))
    ranked = sorted(
        ((_merit(lost, rows), rows) for rows in _kinds_of_row(lost)), key=lambda at: at[0]
    )
    best = [rows for merit, rows in ranked if merit == ranked[-1][0] and merit[0]]
    # The same records twice over, as in a list of what was viewed last.
    if any(not _overlap(best[0], other) for other in best):
        return None
    for rows in best:
        for css in islice(row_selectors(rows), _SELECTORS_TRIED):
            for whole in (css, *([f"{also}, {css}"] if also else ())):
                if all(_fits(page, page.rows(whole)) for page in pages):
                    return whole
    return None


def _kinds_of_row(page: Evidence) -> Iterator[list[Element]]:
    """Around a record's values, innermost first: each element, with all that are like it."""
    seen = set()
    for record in page.records[:_RECORDS_TRIED]:
        for spot in (at for spots in page.telling(record) for at in spots[:_SPOTS_TRIED]):
            for element in (spot.element, *spot.element.ancestors):
                if not isinstance(element, Element) or element.tag in ("body", "html"):
                    break
                path, classes = _path(element), (element.attr("class") or "").split()
                for name in ("", *classes[:3]):
                    if (path, name) not in seen:
                        seen.add((path, name))
                        kin = (at for at in page.root.select("*") if at.tag == element.tag)
                        rows = [
                            at
                            for at in kin
                            if _path(at) == path and (not name or at.has_class(name))
                        ]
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
    """A list may have gained and lost a few rows, but must not have gained a heading."""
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
    shared = frozenset.intersection(*map(_shape, known))
    return [row for row in rows if len(_shape(row) & shared) * 2 >= len(shared) + bool(shared)]


def _shape(row: Node) -> frozenset[tuple[str, str | None]]:
    return frozenset((at.tag, at.attr("class")) for at in row.select("*"))


def _path(element: Element) -> tuple[str, ...]:
    return tuple(at.tag for at in (element, *element.ancestors) if isinstance(at, Element))


def _overlap(rows: list[Element], others: list[Element]) -> bool:
    def holds(outer: list[Element], inner: list[Element]) -> bool:
        return not set(outer).isdisjoint([inner[0], *inner[0].ancestors])

    return holds(rows, others) or holds(others, rows)
