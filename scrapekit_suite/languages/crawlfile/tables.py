"""A table as a grid, with spanning cells repeated in every position that they cover."""

import re
from collections.abc import Iterator

from scrapekit_suite.core.errors import ExtractionError, suggest
from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.languages.crawlfile.matches import JsonLd, Match, TableRow, node_of, text_of
from scrapekit_suite.languages.crawlfile.table_headers import (
    Cells,
    column_names,
    count_header_rows,
    texts_of,
)
from scrapekit_suite.languages.crawlfile.templates import select_shown

# As in browsers.
_MAX_COLSPAN = 1000
MAX_POSITIONS = 20_000_000
_HEADERS_SHOWN, _LONGEST_HEADER = 30, 100
# An attribute of a workbook's cell whose number has a point as its decimal mark.
DECIMAL_MARK = "data-scrapekit-decimal"


def table_rows(matches: list[Match]) -> list[Match]:
    """The data rows of the first table that is, or is in, one of the matches."""
    nodes = (node_of(match) for match in matches if isinstance(match, Node | TableRow))
    table = next(filter(None, map(_table_in, nodes)), None)
    if table is None:
        return []
    head = [row for section in _children(table, "thead") for row in _grid(section)]
    sections = _children(table, "tbody") or [table]
    body = [row for section in sections for row in _grid(section)]
    if not head or not body:  # with no body, the `thead` may have been left open
        rows = head + body
        count = count_header_rows([cells for _, cells in rows])
        head, body = rows[:count], rows[count:]
    header = [cells for _, cells in head]
    width = max((len(cells) for _, cells in head + body), default=0)
    if width * len(head + body) > MAX_POSITIONS:
        raise ExtractionError(f"a table of more than {MAX_POSITIONS:,} positions")
    names, columns = column_names(header, width)
    columns = {name.casefold(): index for name, index in reversed(columns.items())} | columns
    header_texts = [texts for texts in map(texts_of, header) if any(texts)]
    return [
        TableRow(row, cells, names, columns)
        for row, cells in body
        if not _repeats_header(cells, header, header_texts)
    ]


def cell_in(row: Match, header: str) -> list[Match]:
    """Match `column`: by the header as it is written, or else in any letter case."""
    cell = row.cell(header) if isinstance(row, TableRow) else None
    if not cell:
        return []
    return [cell if cell.attr(DECIMAL_MARK) is None else JsonLd(cell.text)]


def missing_column(row: Match, headers: list[str]) -> str | None:
    """Say what there is instead, if the row's table has none of these headers."""
    wanted = " or ".join(map(repr, headers))
    if not isinstance(row, TableRow):
        return f"no column {wanted}, since the row is not from 'each: {{table: ...}}'"
    if any(header in row.columns or header.casefold() in row.columns for header in headers):
        return None
    # A long one is left out and not cut, since half of a secret could not be masked.
    names = [name for name in row.names if len(name) <= _LONGEST_HEADER][:_HEADERS_SHOWN]
    listed = ", ".join([*map(repr, names), *["..."] * (len(names) < len(row.names))])
    hint = suggest(headers[0], names, "")
    return f"no column {wanted} among the headers {listed}{hint and f': {hint}'}"


def record_of(row: TableRow) -> dict[str, str | None]:
    texts = (text or None for text in texts_of(row.cells))
    return dict.fromkeys(row.names) | dict(zip(row.names, texts, strict=False))


def _repeats_header(cells: Cells, header: list[Cells], header_texts: list[list[str]]) -> bool:
    """Long tables show their header again every so many rows."""
    last, last_header = cells[-1], header[-1][-1] if header else None
    if len(cells) < 2 or not last or not last_header or last.tag != last_header.tag:
        return False
    text = text_of(last)
    return any(text == texts[-1] and texts_of(cells) == texts for texts in header_texts)


def _table_in(node: Node) -> Element | None:
    if isinstance(node, Element) and node.tag == "table":
        return node
    return next(iter(select_shown(node, "table")), None)


def _children(parent: Element, *tags: str) -> list[Element]:
    return [child for child in parent if isinstance(child, Element) and child.tag in tags]


def _grid(section: Element) -> Iterator[tuple[Element, Cells]]:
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
        cells = [placed.get(index) for index in range(max(placed, default=-1) + 1)]
        positions += len(cells)
        if cells:
            yield row, cells


def _span(cell: Element, name: str) -> int:
    written = cell.attr(name)
    digits = written and re.match(r"\s*([0-9]{1,9})", written)
    return int(digits[1]) if digits else 1
