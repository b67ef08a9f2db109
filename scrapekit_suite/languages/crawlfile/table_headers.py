"""Which rows of a table are its header, and what its columns are called."""

from collections import Counter
from itertools import pairwise

from scrapekit_suite.core.html import Element
from scrapekit_suite.languages.crawlfile.matches import text_of

# A cell that spans stands in every position that it covers.
Cells = list[Element | None]

MAX_HEADER_ROWS = 20
_SORT_MARKS = "▲▼△▽▴▾▵▿↑↓↕⇅⇵⬆⬇⏶⏷\ufe0e\ufe0f \xa0"


def texts_of(cells: Cells) -> list[str]:
    return [text_of(cell) if cell else "" for cell in cells]


def count_header_rows(rows: list[Cells]) -> int:
    """How many rows at the top of a table without a `thead` are not data."""
    rows = rows[:MAX_HEADER_ROWS]
    if len(rows) > 1 and all(map(_is_label_and_value, rows)):
        return 0
    first = 0
    while first < len(rows) - 1 and _is_before_header(rows[first], rows[first + 1]):
        first += 1
    count = first + 1
    while count < len(rows) and _continues_header(rows[first:count], rows[count:]):
        count += 1
    return count


def column_names(header: list[Cells], width: int) -> tuple[list[str], dict[str, int]]:
    """A name for each column, no two alike, and every text that `column` may use for one."""
    stacks = _stacks(header, width)
    names = [stack[-1] if stack else "" for stack in stacks]
    for size in range(2, len(header) + 1):
        counts = Counter(names)
        names = [
            " ".join(stack[-size:]) if counts[name] > 1 else name
            for name, stack in zip(names, stacks, strict=True)
        ]
    written = set(names)
    indexes: dict[str, int] = {}
    for index, name in enumerate(names):
        if not name or name in indexes:
            name = f"column {index + 1}"
            while name in written:
                name += "_"
        indexes[name] = index
    names = list(indexes)
    for index, stack in enumerate(stacks):
        for start in range(len(stack)):
            indexes.setdefault(" ".join(stack[start:]), index)
    for index, stack in enumerate(stacks):
        for text in (*stack, f"column {index + 1}"):
            indexes.setdefault(text, index)
    for text, index in list(indexes.items()):
        indexes.setdefault(without_sort_marks(text) or text, index)
    return names, indexes


def without_sort_marks(header: str) -> str:
    """A header without the arrow that shows how the table is sorted."""
    return header.strip(_SORT_MARKS)


def _stacks(header: list[Cells], width: int) -> list[list[str]]:
    """The texts above each column, from the top down."""
    # A title or a note across the table names no column, nor does a row of filters.
    naming = [cells for cells in header if not _is_across(cells) and not _is_filters(cells)]
    stacks: list[list[str]] = [[] for _ in range(width)]
    for cells in naming or header:
        for stack, text in zip(stacks, texts_of(cells), strict=False):
            if text and stack[-1:] != [text]:
                stack.append(text)
    return stacks


def _is_before_header(cells: Cells, below: Cells) -> bool:
    """Whether a row is a blank one or a title."""
    if not any(texts_of(cells)):
        # Headers that are only icons are still the header.
        is_header = any(cell and cell.tag == "th" for cell in cells)
        return not is_header or _is_all_headers(below)
    is_title = _is_across(cells) or (len(cells) == 1 and len(below) > 1)
    return is_title and (_is_all_headers(below) or not any(texts_of(below)))


def _continues_header(header: list[Cells], rest: list[Cells]) -> bool:
    above, cells = header[-1], rest[0]
    if _is_across(cells):
        return False
    is_grouped = any(left and left == right for left, right in pairwise(above))
    is_reached = any(upper and upper == lower for upper, lower in zip(above, cells, strict=False))
    if is_reached and (is_grouped or _is_all_headers(cells)):
        return True
    if not _is_all_headers(cells) or all(map(_is_all_headers, rest)):
        return False
    stacks = [tuple(stack) for stack in _stacks(header, len(cells))]
    lacks_names = len(set(stacks)) < len(stacks) or not all(stacks[1:])
    # Totals are often written as a row of `th` too.
    return lacks_names or not any(map(str.isdecimal, "".join(texts_of(cells))))


def _is_all_headers(cells: Cells) -> bool:
    tags = {cell.tag for cell in cells if cell and (cell.tag == "th" or text_of(cell))}
    return tags == {"th"}


def _is_label_and_value(cells: Cells) -> bool:
    return [cell and cell.tag for cell in cells] == ["th", "td"]


def _is_across(cells: Cells) -> bool:
    return len(cells) > 1 and len(set(cells)) == 1


def _is_filters(cells: Cells) -> bool:
    return all(not cell or not text_of(cell) or cell.select_one("select") for cell in cells)
