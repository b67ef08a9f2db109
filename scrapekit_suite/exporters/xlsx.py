"""Excel workbooks. What is too large for a sheet or a cell goes on in the next one."""

import math
import tempfile
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from typing import IO, Any, NamedTuple

from xlsxwriter import Workbook  # type: ignore[import-untyped, unused-ignore]

from scrapekit_suite.exporters.spool import Spool
from scrapekit_suite.storage.cells import kind_of, text_of

_MOST_DIGITS = 15
# Excel believes in 29 February 1900, and knows no year before.
_FIRST_YEAR = 1901


class Limits(NamedTuple):
    rows: int = 1_048_576
    columns: int = 16_384
    # In UTF-16 units.
    text: int = 32_767


def write_xlsx(spool: Spool, file: IO[bytes], limits: Limits = Limits()) -> None:  # noqa: B008
    widths = dict.fromkeys(spool.columns, 1)
    for row in spool.rows():
        for name, cell in row.items():
            widths[name] = max(widths[name], len(_parts(cell, limits.text)))
    header = [
        next(_pieces(text_of(name) + (f" ({part + 1})" if part else ""), limits.text), "")
        for name, width in widths.items()
        for part in range(width)
    ]
    with tempfile.TemporaryDirectory() as folder:
        book = _Book(file, folder, header, limits)
        for row in spool.rows():
            values: list[Any] = []
            for name, width in widths.items():
                parts = _parts(row.get(name), limits.text)
                values += parts + [None] * (width - len(parts))
            book.add(values)
        book.close()


class _Book:
    def __init__(self, file: IO[bytes], folder: str, header: list[str], limits: Limits) -> None:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": folder}
        self._book = Workbook(file, options)
        self._header, self._limits = header, limits
        self._bold = self._book.add_format({"bold": True})
        self._formats = {
            date: self._book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime: self._book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        self._begin_sheets()

    def add(self, values: list[Any]) -> None:
        if self._row == self._limits.rows:
            self._begin_sheets()
        self._write(values)

    def close(self) -> None:
        self._book.close()

    def _begin_sheets(self) -> None:
        self._sheets, self._row = [], 0
        for first in range(0, len(self._header) or 1, self._limits.columns):
            before = len(self._book.worksheets())
            sheet = self._book.add_worksheet(f"items {before + 1}" if before else "items")
            sheet.freeze_panes(1, 0)
            # In a column of the default width, a date shows as ####.
            sheet.set_column(0, len(self._header[first : first + self._limits.columns]) - 1, 19)
            self._sheets.append(sheet)
        self._write(self._header, self._bold)

    def _write(self, values: list[Any], style: Any = None) -> None:
        """Write a value by its type. The library's `write` would make formulas of text."""
        for index, value in enumerate(values):
            number, column = divmod(index, self._limits.columns)
            sheet, row = self._sheets[number], self._row
            match value:
                case None:
                    pass
                case str():
                    sheet.write_string(row, column, value, style)
                case bool():
                    sheet.write_boolean(row, column, value)
                case date():
                    sheet.write_datetime(row, column, value, self._formats[type(value)])
                case _:
                    sheet.write_number(row, column, value)
        self._row += 1


def _parts(cell: Any, most: int) -> list[Any]:
    return [cell] if cell is None or _has_own_type(cell) else list(_pieces(text_of(cell), most))


def _has_own_type(cell: Any) -> bool:
    match kind_of(cell):
        case "boolean":
            return True
        case "float":
            return math.isfinite(cell)
        case "integer" | "decimal":
            number = Decimal(cell)
            return len(number.as_tuple().digits) <= _MOST_DIGITS and abs(number.adjusted()) < 300
        case "date" | "datetime":
            return bool(cell.year >= _FIRST_YEAR)
    return False


def _pieces(text: str, most: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        piece = text[start : start + most]
        # An emoji counts twice.
        if not piece.isascii() and len(piece.encode("utf-16-le")) > 2 * most:
            piece = piece.encode("utf-16-le")[: 2 * most].decode("utf-16-le", "ignore")
        yield piece
        start += len(piece)
