"""Works out how a list of URLs is laid out: its separator, its header and the column of the URLs.

A URL may hold commas and semicolons of its own, so a line is split only on evidence of columns.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.urls import WEB_SCHEMES

_SEPARATORS = "\t;,|"
# The layout is judged on this many rows.
_SAMPLE_ROWS = 200
_URL_HEADER = re.compile(r"(?:(?:start|page)[ _-]?)?(?:url|link|uri|href|address)s?", re.IGNORECASE)
_ADDRESS = re.compile(r"(?:\w+:?//|https?:|/|[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?]|$))\S*")


class UrlRow(NamedTuple):
    line: int
    cells: list[str]


class UrlTableLayout(NamedTuple):
    # None where each line is one cell.
    separator: str | None = None
    column: int = 0
    # The line where the URLs begin. Titles and the header stand above it.
    first_line: int = 1
    header: list[str] | None = None


def cells_of(
    lines: Iterable[str], separator: str | None, *, strict: bool = False
) -> Iterator[UrlRow]:
    """Yield the rows that hold anything. Lines that start with # are comments."""
    kept = ("" if line.lstrip().startswith(("#", "sep=")) else line for line in lines)
    if separator is None:
        for number, line in enumerate(kept, 1):
            cell = line.strip()
            if cell.startswith('"') and cell.endswith('"'):
                cell = cell[1:-1].replace('""', '"').strip()
            if cell:
                yield UrlRow(number, [cell])
        return
    ended = (line.rstrip(" ") + "\n" for line in kept)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)
    number = 1
    for cells in reader:
        stripped = [cell.strip() for cell in cells]
        if any(stripped):
            yield UrlRow(number, stripped)
        number = reader.line_num + 1


def find_layout(source: Source) -> UrlTableLayout:
    """Raises `DefinitionError` if the file can be read in two ways."""
    tables = [_Table(source, separator) for separator in _SEPARATORS]
    tables = [table for table in tables if table.rows]
    with_columns = [table for table in tables if table.has_columns()]
    if with_columns:
        return max(with_columns, key=_Table.fit).layout()
    for table in tables:
        table.refuse_if_unclear()
    whole_lines = _Table(source, None)
    return whole_lines.layout() if whole_lines.rows else UrlTableLayout()


class _Table:
    """The top of a file, as one separator splits it."""

    def __init__(self, source: Source, separator: str | None) -> None:
        self._source = source
        self._separator = separator
        try:
            sample = list(islice(cells_of(source.lines, separator), _SAMPLE_ROWS))
        except csv.Error:
            sample = []
        with_url = [index for index, row in enumerate(sample) if any(map(_is_url, row.cells))]
        start = _first_data_row(sample, with_url)
        self._above = sample[start - 1] if start else None
        self._first_line = sample[start].line if start < len(sample) else 1
        self.rows = [sample[index] for index in with_url if index >= start]
        self._widths = {len(row.cells) for row in self.rows}

    @property
    def _header(self) -> list[str] | None:
        """The row above the URLs, unless it is a title."""
        cells = self._above.cells if self._above else []
        is_as_wide = bool(cells) and len(cells) == len(self.rows[0].cells)
        return cells if is_as_wide or _named_columns(cells) else None

    def has_columns(self) -> bool:
        header = self._header
        if header and len(header) > 1:
            return True
        if self._widths == {1}:
            return False
        if self._separator == "\t":
            # A tab that only indents a line makes no column.
            return any(sum(map(bool, row.cells)) > 1 for row in self.rows)
        for row in self.rows:
            line = self._source.lines[row.line - 1].lstrip()
            if len(row.cells) > 1 and not _is_url(line):  # a cell or a quote comes before the URL
                return True
        if header or len(self._widths) > 1:
            return False
        rests = [cell for row in self.rows for cell in row.cells[1:]]
        return self._is_csv and any(not cell or " " in cell or _is_url(cell) for cell in rests)

    def fit(self) -> tuple[bool, bool, bool, int]:
        """Ranks the separators that give columns."""
        header = self._header or []
        is_regular = len(self._widths) == 1
        return bool(_named_columns(header)), len(header) > 1, is_regular, -self._longest_url()

    def refuse_if_unclear(self) -> None:
        """Refuse rows that are split alike, with nothing to say that these are columns."""
        if self._header or min(self._widths) == 1 or self._separator == "\t":
            return
        lines = [self._source.lines[row.line - 1].strip() for row in self.rows]
        has_spaces = any(re.search(rf"[{self._separator}].*\s", line) for line in lines)
        if self._is_csv or has_spaces:
            message = f"{self._separator!r} may separate columns here, or be part of the URL"
            hint = "add a header row that names each column, and call that of the URLs 'url'"
            raise DefinitionError.at(self._source.position(self.rows[0].line), message, hint)

    def layout(self) -> UrlTableLayout:
        columns = Counter(
            index for row in self.rows for index, cell in enumerate(row.cells) if _is_url(cell)
        )
        header = self._header
        named = [index for index in _named_columns(header or []) if index in columns]
        choices = named or sorted(columns)
        if len(choices) > 1:
            numbers = " and ".join(str(index + 1) for index in choices)
            hint = "add a header row that calls one of them 'url', or remove the others"
            position = self._source.position(self._first_line)
            raise DefinitionError.at(position, f"columns {numbers} hold URLs", hint)
        return UrlTableLayout(self._separator, choices[0], self._first_line, header)

    @property
    def _is_csv(self) -> bool:
        return self._source.name.lower().endswith(".csv")

    def _longest_url(self) -> int:
        """A wrong separator leaves other cells attached to the URL."""
        return max(len(cell) for row in self.rows for cell in row.cells if _is_url(cell))


def _first_data_row(rows: list[UrlRow], with_url: list[int]) -> int:
    """The index of the first row below the titles and the header."""
    if not with_url:
        return len(rows)
    first = with_url[0]
    second = with_url[1] if len(with_url) > 1 else first
    # A title may hold a URL too, such as the site's. It then stands alone above the header.
    for index in range(second):
        is_header = index != first and _named_columns(rows[index].cells)
        if is_header and (index < first or not _is_url(rows[first].cells[0])):
            return index + 1
    # An address that lacks its scheme is an error to report, and must not pass for a title.
    column = next(index for index, cell in enumerate(rows[first].cells) if _is_url(cell))
    for index, row in enumerate(rows[:first]):
        if any(map(_looks_like_address, row.cells[column : column + 1])):
            return index
    return first


def _is_url(cell: str) -> bool:
    return cell[:8].lower().startswith(WEB_SCHEMES)


def _looks_like_address(cell: str) -> bool:
    """Whether a cell is meant as a URL, be it whole or not."""
    return _is_url(cell) or bool(_ADDRESS.fullmatch(cell))


def _named_columns(cells: list[str]) -> list[int]:
    return [index for index, cell in enumerate(cells) if _URL_HEADER.fullmatch(cell)]
