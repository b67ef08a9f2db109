"""Finds the rows of a sheet that only add up the rows above them."""

import re
from collections.abc import Sequence

_WORDS = (
    "totals?|totale|totaal|totalt|sum|summe|summa|somme|suma|gesamt|insgesamt|gesamtsumme"
    "|zwischensumme|razem|toplam|итого|всего|合计|总计|小计|合計|總計|小計|합계"
)
_LABEL = re.compile(rf"(?:grand |sub-?|sous-)?(?:{_WORDS})(?: \S+)?\W*", re.IGNORECASE)
_AMOUNT = re.compile(r"[^\d-]{0,4}(-?\d[\d.,' \xa0\u202f]{0,30})\D{0,4}")
# Notes may stand below a grand total.
_LAST_ROWS = 3
# After this many rows that only have the label, it is taken for data, which bounds the time.
_MOST_MISSES = 20


def totals_in(rows: Sequence[list[str]]) -> set[int]:
    """Return the indexes of the rows that are labelled as totals, and do hold a column's sum.

    The label alone is not enough, since a company may be called Total.

    >>> totals_in([["Shell", "1.5"], ["Total", "2"], ["Sum", "3.5"]])
    {2}
    """
    totals: set[int] = set()
    group_start = misses = 0
    for index, cells in enumerate(rows):
        label = next(filter(None, map(str.strip, cells)), "")
        is_last = index >= len(rows) - _LAST_ROWS
        if not _LABEL.fullmatch(label) or (misses > _MOST_MISSES and not is_last):
            continue
        # A subtotal adds up its own group, and a grand total all of them.
        for start in {group_start, 0} if is_last else {group_start}:
            above = [rows[number] for number in range(start, index) if number not in totals]
            if len(above) > (not totals) and _adds_up(cells, above):
                totals.add(index)
        if index in totals:
            group_start = index + 1
        else:
            misses += 1
    return totals


def _adds_up(cells: list[str], above: list[list[str]]) -> bool:
    for column, cell in enumerate(cells):
        for decimal_mark in ".,":
            total = _amount(cell, decimal_mark)
            if not total:
                continue
            parts = (_amount(row[column], decimal_mark) for row in above if column < len(row))
            # The parts may have been rounded to cents after they were added.
            rounding = 0.005 * len(above) ** 0.5 + 0.005 if decimal_mark in cell else 1e-6
            if abs(sum(parts) - total) <= rounding:
                return True
    return False


def _amount(cell: str, decimal_mark: str) -> float:
    found = _AMOUNT.fullmatch(cell.strip())
    if not found or found[1].count(decimal_mark) > 1:
        return 0
    return float(re.sub(rf"[^\d{decimal_mark}-]", "", found[1]).replace(",", "."))
