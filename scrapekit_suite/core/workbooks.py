"""Reads the sheets of an XLSX workbook as text, with openpyxl."""

import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import closing
from datetime import date, datetime, time
from decimal import Decimal
from importlib.util import find_spec
from typing import Any

from scrapekit_suite.core.sheets import (
    MAX_CELLS,
    DecimalText,
    Sheet,
    SheetError,
    SheetRow,
    sheet_of,
    too_many_cells,
)

MAX_UNPACKED_BYTES = 256 * 2**20
# A sheet may have formats, and so blank cells, far beyond its data.
_MAX_POSITIONS = 10 * MAX_CELLS
_ZEROS = re.compile("0{2,}")
_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f])_")


def read_workbook(body: bytes, wanted: Collection[str] = ()) -> list[Sheet]:
    """Return the sheets that hold anything, hidden ones last. Raises `SheetError`."""
    if not find_spec("openpyxl"):
        raise SheetError("reading XLSX needs the xlsx extra", "pip install 'scrapekit-suite[xlsx]'")
    try:
        # It warns of styles and extensions that it would lose in saving.
        with warnings.catch_warnings(action="ignore"):
            return _sheets(body, wanted)
    except SheetError:
        raise
    # What openpyxl, its XML parser and zipfile raise for a damaged file has no common base.
    except (zipfile.BadZipFile, OSError, LookupError, ValueError, TypeError, SyntaxError) as error:
        raise SheetError("a workbook that is cut or broken", "save it again as XLSX") from error


def _sheets(body: bytes, wanted: Collection[str]) -> list[Sheet]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            message = f"a workbook of more than {MAX_UNPACKED_BYTES // 2**20} MiB, unpacked"
            raise SheetError(message, "split the file")
    sheets: list[Sheet] = []
    with closing(load_workbook(io.BytesIO(body), read_only=True, data_only=True)) as workbook:
        for tab in sorted(workbook.worksheets, key=lambda tab: tab.sheet_state != "visible"):
            sheets.append(sheet_of(tab.title, _rows(tab), wanted))
            if sum(len(row.cells) for sheet in sheets for row in sheet.rows) > MAX_CELLS:
                raise too_many_cells()
    return [sheet for sheet in sheets if sheet.header]


def _rows(tab: Any) -> Iterator[SheetRow]:
    # Some programs state a wrong size, and the rows beyond it would be left out.
    tab.reset_dimensions()
    positions = 0
    for line, cells in enumerate(tab.iter_rows(), 1):
        positions += len(cells) + 1
        if positions > _MAX_POSITIONS:
            raise too_many_cells()
        yield SheetRow(line, ["" if cell.value is None else _text_of(cell) for cell in cells])


def _text_of(cell: Any) -> str:
    value = cell.value
    match value:
        case bool():
            return str(value).lower()
        case int() | float():
            # Spreadsheets show 15 digits, which hides the error of a sum such as 0.1 + 0.2.
            text = format(Decimal(value if isinstance(value, int) else f"{value:.15g}"), "f")
            if "." in text:
                return DecimalText(text)
            # A code such as 00123 is often a number that its format pads.
            pattern = cell.number_format or ""
            return text.zfill(len(pattern)) if _ZEROS.fullmatch(pattern) else text
        case datetime() if value.time() == time() and "h" not in cell.number_format.lower():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), str(value))
