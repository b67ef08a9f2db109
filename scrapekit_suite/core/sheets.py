"""A sheet of a CSV file or a workbook, and which of its rows is the header."""

import re
from collections.abc import Collection, Iterable
from statistics import median_high
from typing import NamedTuple

from scrapekit_suite.core.cells import count_filled

MAX_CELLS = 2_000_000
# The header is looked for among this many rows.
TOP_ROWS = 50
_NUMBER_OR_DATE = re.compile(r"[-+\d][\d\s.,:/T-]*")


class SheetError(ValueError):
    """A file that cannot be read as a table. `line` is where, if that is known."""

    def __init__(self, message: str, hint: str, line: int = 1) -> None:
        super().__init__(message)
        self.hint, self.line = hint, line


class DecimalText(str):
    """A workbook's number that has a fraction. Its mark is a point, whatever the locale."""

    __slots__ = ()


class SheetRow(NamedTuple):
    line: int
    cells: list[str]


class Sheet(NamedTuple):
    name: str
    header: list[str]
    rows: list[SheetRow]
    # How many rows were left out as totals.
    totals: int = 0


def plain_name(name: str) -> str:
    """Return a column's name as it is compared: in any case, and with any spacing."""
    return " ".join(name.split()).casefold()


def sheet_of(name: str, rows: Iterable[SheetRow], wanted: Collection[str]) -> Sheet:
    """Leave out titles, blank rows and columns, repeats of the header, and totals.

    `wanted` holds the plain names of the columns that will be read, which give the header away.
    """
    from scrapekit_suite.core.totals import totals_in

    filled_rows, cells = [], 0
    for row in rows:
        if count_filled(row.cells):
            while not row.cells[-1].strip():
                row.cells.pop()
            cells += len(row.cells)
            if cells > MAX_CELLS:
                raise too_many_cells()
            filled_rows.append(row)
    if not filled_rows:
        return Sheet(name, [], [])
    header, *body = filled_rows[header_index(filled_rows[:TOP_ROWS], wanted) :]
    body = [row for row in body if row.cells != header.cells or len(row.cells) == 1]
    totals = totals_in([row.cells for row in body])
    body = [row for index, row in enumerate(body) if index not in totals]
    margin = min(_margin(row.cells) for row in (header, *body))
    for row in (header, *body) if margin else ():
        del row.cells[:margin]
    return Sheet(name, [" ".join(cell.split()) for cell in header.cells], body, len(totals))


def too_many_cells() -> SheetError:
    return SheetError(f"more than {MAX_CELLS:,} cells", "split the file")


def header_index(top: list[SheetRow], wanted: Collection[str]) -> int:
    """Return which of the first rows that hold anything is the header."""
    usual = median_high([count for row in top if (count := count_filled(row.cells)) > 1] or [1])
    found = [count_wanted(row.cells, wanted) for row in top]
    # A title may name a column too, so this only narrows the choice.
    choices = [index for index, count in enumerate(found) if count == max(found)]
    headers = (index for index in choices if not _is_title(top, index, usual))
    return next(headers, choices[0])


def count_wanted(cells: list[str], wanted: Collection[str]) -> int:
    return len({plain_name(cell) for cell in cells}.intersection(wanted))


def is_number_or_date(cell: str) -> bool:
    return _NUMBER_OR_DATE.fullmatch(cell.strip()) is not None


def _is_title(top: list[SheetRow], index: int, usual: int) -> bool:
    """Whether a row is a title or a note. `usual` is how many cells the table's rows fill."""
    line, cells = top[index]
    filled = count_filled(cells)
    is_set_apart = any(below.line > line + 1 for below in top[index + 1 : index + 2])
    is_label = cells[0].rstrip().endswith(":") and not cells[-1].rstrip().endswith(":")
    if cells[0].startswith("# ") or (is_label and filled <= 2):
        return True
    # The column of a table's index often has no name.
    if filled >= usual or (filled == usual - 1 and len(cells) == usual and not cells[0].strip()):
        return False
    return 2 * filled <= usual or is_set_apart or any(map(is_number_or_date, cells))


def _margin(cells: list[str]) -> int:
    return next(index for index, cell in enumerate(cells) if cell.strip())
