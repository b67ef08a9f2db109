"""Finds the rows of a sheet that only add up the rows above them."""

import re
from collections.abc import Sequence

from scrapekit_suite.core.cells import count_filled

_WORDS = (
    "totals?|totale|totaal|totalt|sum|summe|summa|somme|suma|gesamt|insgesamt|gesamtsumme"
    "|zwischensumme|razem|toplam|итого|всего|合计|总计|小计|合計|總計|小計|합계"
)
_LABEL = re.compile(rf"(?:grand |sub-?|sous-)?(?:{_WORDS})(?: \S+)?\W*", re.IGNORECASE)
_AMOUNT = re.compile(r"[^\d-]{0,4}(-?\d[\d.,' \xa0\u202f]{0,30})\D{0,4}")
# Besides notes, a tax or an average may stand below a grand total.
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
    end = next((n for n in range(len(rows), 0, -1) if count_filled(rows[n - 1]) > 1), 0)
    for index, cells in enumerate(rows):
        label = next(filter(None, map(str.strip, cells)), "")
        is_last = index >= end - _LAST_ROWS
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
    # A sheet that has subtotals ends with one too.
    return totals if group_start > end - _LAST_ROWS else set()


def _adds_up(cells: list[str], above: list[list[str]]) -> bool:
    """One sum may be chance, so the row must also be unlike a record: less full, or all sums."""
    _, *own = (column for column, cell in enumerate(cells) if cell.strip())
    sums = {column for column in own if _is_sum(cells[column], _column(above, column))}
    if not sums:
        return False
    # A unit, such as EUR, is the same all the way down.
    rest = (column for column in own if column not in sums)
    is_all_sums = all(set(_column(above, column)) == {cells[column]} for column in rest)
    return is_all_sums or count_filled(cells) < min(map(count_filled, above))


def _is_sum(cell: str, above: list[str]) -> bool:
    # A rank or an id.
    if [*above, cell] == ["1", "2", "3"]:
        return False
    for decimal_mark in ".,":
        total = _amount(cell, decimal_mark)
        if not total:
            continue
        parts = [part for each in above if (part := _amount(each, decimal_mark))]
        # The parts may have been rounded to cents after they were added.
        rounding = 0.005 * len(above) ** 0.5 + 0.005 if decimal_mark in cell else 1e-6
        if len(parts) >= min(2, len(above)) and abs(sum(parts) - total) <= rounding:
            return True
    return False


def _column(rows: list[list[str]], column: int) -> list[str]:
    return [row[column] if column < len(row) else "" for row in rows]


def _amount(cell: str, decimal_mark: str) -> float:
    found = _AMOUNT.fullmatch(cell.strip())
    if not found or found[1].count(decimal_mark) > 1:
        return 0
    return float(re.sub(rf"[^\d{decimal_mark}-]", "", found[1]).replace(",", "."))
