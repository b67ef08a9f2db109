"""A table as a grid, with spanning cells repeated in every position that they cover."""

import re
from collections.abc import Iterator

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.languages.crawlfile.matches import Match, TableRow, node_of, text_of

# As in browsers.
_MAX_COLSPAN = 1000
MAX_POSITIONS = 20_000_000

_Cells = list[Element | None]


def table_rows(matches: list[Match]) -> list[Match]:
    """The data rows of the first table that is, or is in, one of the matches."""
    nodes = (node_of(match) for match in matches if isinstance(match, Node | TableRow))
    table = next(filter(None, map(_table_in, nodes)), None)
    if table is None:
        return []
    head = [row for section in _children(table, "thead") for row in _grid(section)]
    sections = _children(table, "tbody") or [table]
    body = [row for section in sections for row in _grid(section)]
    header = head[-1] if head else body.pop(0) if body else None
    columns: dict[str, int] = {}
    for index, cell in enumerate(header[1] if header else ()):
        if cell is not None and (name := text_of(cell)):
            columns.setdefault(name, index)
    return [TableRow(row, cells, columns) for row, cells in body]


def record_of(row: TableRow) -> dict[str, str | None]:
    cells = {header: row.cell(header) for header in row.columns}
    return {header: (text_of(cell) or None) if cell else None for header, cell in cells.items()}


def _table_in(node: Node) -> Element | None:
    return node if isinstance(node, Element) and node.tag == "table" else node.select_one("table")


def _children(parent: Element, *tags: str) -> list[Element]:
    return [child for child in parent if isinstance(child, Element) and child.tag in tags]


def _grid(section: Element) -> Iterator[tuple[Element, _Cells]]:
    rows = _children(section, "tr")
    # For each column: a cell from above, and the first row that it no longer covers.
    hanging: dict[int, tuple[Element, int]] = {}
    positions = 0
    for number, row in enumerate(rows):
        hanging = {column: span for column, span in hanging.items() if span[1] > number}
        placed = {column: cell for column, (cell, _) in hanging.items()}
        column = 0
        for cell in _children(row, "td", "th"):
            while column in placed:
                column += 1
            # A rowspan of 0 reaches to the end of the section.
            height = _span(cell, "rowspan") or len(rows)
            for _ in range(min(_span(cell, "colspan") or 1, _MAX_COLSPAN)):
                placed.setdefault(column, cell)
                if height > 1:
                    hanging[column] = cell, number + height
                column += 1
            if positions + column > MAX_POSITIONS:
                raise ExtractionError(f"a table of more than {MAX_POSITIONS:,} positions")
        cells = [placed.get(at) for at in range(max(placed, default=-1) + 1)]
        positions += len(cells)
        if cells:
            yield row, cells


def _span(cell: Element, name: str) -> int:
    written = cell.attr(name)
    digits = written and re.match(r"\s*([0-9]{1,9})", written)
    return int(digits[1]) if digits else 1
