"""Reads CSV and TSV as spreadsheets save it and as people type it."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from scrapekit_suite.core.sheets import (
    TOP_ROWS,
    Sheet,
    SheetError,
    SheetRow,
    count_wanted,
    header_index,
    is_number_or_date,
    sheet_of,
)

# Of two that fit alike, the first wins: a comma is the likeliest to be part of a cell.
_SEPARATORS = "\t;|,"
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE_LENGTH = 200_000


def read_delimited(text: str, wanted: Collection[str] = ()) -> Sheet:
    """Raises `SheetError`. For `wanted`, see `sheet_of`."""
    # Old programs end a file with Ctrl-Z.
    text = text.lstrip("\ufeff").rstrip("\x1a")
    declared = _DECLARATION.match(text)
    if declared:
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda each: _fit(text[:_SAMPLE_LENGTH], each, wanted))
    try:
        return _checked(text, separator, wanted)
    except _QuoteError:
        # In much TSV, a quote is a character like any other.
        if separator == "\t":
            return _checked(text, separator, wanted, has_quotes=False)
        # A space after a closing quote is a slip of the hand, and no part of the cell.
        ends = re.escape(f"{separator}\n\r")
        return _checked(re.sub(rf'(?<=[^{ends}])" +(?![^{ends}])', '"', text), separator, wanted)


class _QuoteError(SheetError):
    """A quote is left open, or text follows one that closes a cell."""


def _checked(text: str, separator: str, wanted: Collection[str], has_quotes: bool = True) -> Sheet:
    widths: dict[int, int] = {}

    def measured() -> Iterator[SheetRow]:
        for row in _rows(text, separator, has_quotes):
            widths[row.line] = len(row.cells)
            yield row

    sheet = sheet_of("", measured(), wanted)
    # Columns with no name are whole columns only if the header's line has their separators too.
    first = sheet.rows[0].line if sheet.rows else 0
    room = max((width for line, width in widths.items() if line < first), default=0)
    for row in sheet.rows:
        if len(row.cells) > room:
            hint = f"put quotes around a cell that has {separator!r}, or name every column"
            raise SheetError("a row is wider than the header", hint, row.line)
    return sheet


def _rows(text: str, separator: str, has_quotes: bool, strict: bool = True) -> Iterator[SheetRow]:
    reader = csv.reader(
        io.StringIO(text, newline=None),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            yield SheetRow(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        hint = 'close each quote, and write a quote inside a cell twice: ""'
        raise _QuoteError(f"a row cannot be read ({error})", hint, line) from None


def _fit(sample: str, separator: str, wanted: Collection[str]) -> tuple[int, bool, float]:
    """Rank a separator: by the wanted columns that it finds, then by how even its rows are."""
    top: list[SheetRow] = []
    with suppress(SheetError):  # the rows so far will do
        rows = _rows(sample, separator, has_quotes=True, strict=False)
        top.extend(islice((row for row in rows if "".join(row.cells).strip()), TOP_ROWS))
    if not top:
        return 0, False, 0
    header = top[header_index(top, wanted)].cells
    has_columns = len(header) > 1 and not all(map(is_number_or_date, header))
    alike = sum(len(row.cells) == len(header) for row in top)
    return count_wanted(header, wanted), has_columns, alike / len(top)
