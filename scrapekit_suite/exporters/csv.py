"""CSV with every column, which a spreadsheet can open without running anything."""

import csv
import re
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from io import TextIOWrapper
from typing import IO, Any

from scrapekit_suite.exporters.csv_form import CsvForm, fold, form_of
from scrapekit_suite.exporters.spool import Spool
from scrapekit_suite.storage.cells import text_of

# LibreOffice drops NUL, and runs what follows.
_FORMULA = re.compile(r"[\t\r\n]|[\s\0]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_HARMLESS = re.compile(r"[+-](?:[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?%?|\.[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"-?[0-9][0-9.]*,[0-9]+")


def plain_cell(cell: Any) -> str:
    return "" if cell is None else text_of(cell)


def csv_cell(cell: Any) -> str:
    text = plain_cell(cell)
    is_formula = isinstance(cell, str | bytes) and _FORMULA.match(text)
    return "'" + text if is_formula and not _HARMLESS.fullmatch(text) else text


@dataclass(frozen=True, slots=True)
class Csv:
    """Writes a CSV file, which may go on from an earlier one."""

    # The form of a new file.
    form: CsvForm
    errors: str
    has_header: bool
    # Writes a value as text.
    cell: Callable[[Any], str] = csv_cell

    def write(self, spool: Spool, file: IO[bytes], earlier: IO[bytes] | None) -> None:
        """Write the rows of `earlier`, whose form and columns stay, and then the new ones."""
        form = self._form_of(earlier, spool.columns) if earlier else self.form
        stream = TextIOWrapper(file, form.encoding, self.errors, newline="")
        stream.writelines(form.preamble)
        writer = csv.writer(stream, **form.dialect)
        old_rows = (row for _, row in form.rows(earlier)) if earlier else iter(())
        old_header = next(old_rows, []) if self.has_header else []
        names = _fields_under(old_header, spool.columns)
        placed = set(names)
        added = [name for name in spool.columns if name not in placed]
        names += added
        if self.has_header and names:
            writer.writerow(old_header + [self.cell(name) for name in added])
        for row in old_rows:
            if self.has_header:
                row += [""] * (len(names) - len(row))
                while len(row) > len(names) and not row[-1]:
                    row.pop()
            writer.writerow(row)
        for cells in spool.rows():
            writer.writerow(["" if name is None else self.cell(cells.get(name)) for name in names])
        stream.detach()

    def check(self, earlier: IO[bytes], fields: Iterable[str]) -> None:
        """Raise ValueError if rows with these fields cannot be added to a file."""
        form = self._form_of(earlier, fields)
        own = self.form.dialect.get("delimiter", ",")
        is_regional = form.dialect.get("delimiter", own) != own
        with closing(form.rows(earlier)) as rows:
            _, header = next(rows, (0, []))
            for line, row in rows:
                if self.has_header and any(row[len(header) :]):
                    raise ValueError(f"line {line} has more cells than the header")
                for cell in filter(_DECIMAL_COMMA.fullmatch, row if is_regional else ()):
                    message = f"line {line} has the number {cell} with a comma"
                    raise ValueError(f"{message}, and new rows would have a decimal point")

    def _form_of(self, earlier: IO[bytes], fields: Iterable[str]) -> CsvForm:
        return form_of(
            earlier, self.form, list(map(self.cell, fields)) if self.has_header else None
        )


def _fields_under(header: list[str], fields: Iterable[str]) -> list[str | None]:
    """The field of each heading, which a person may have typed with other case and spaces."""
    found: list[str | None] = [None] * len(header)
    left = list(fields)
    spellings: list[Callable[[str], str]] = [str, fold]
    for spelt in spellings:
        known = {spelt(csv_cell(name)): name for name in left}
        for index, heading in enumerate(header):
            if found[index] is None:
                found[index] = known.pop(spelt(csv_cell(heading)), None)
        placed = set(found)
        left = [name for name in left if name not in placed]
    return found
