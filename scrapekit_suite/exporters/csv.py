"""CSV with every column, which a spreadsheet can open without running anything."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from io import TextIOWrapper
from typing import IO, Any

from scrapekit_suite.exporters.spool import Spool
from scrapekit_suite.storage.cells import text_of

# LibreOffice drops NUL, and runs what follows.
_FORMULA = re.compile(r"[\t\r\n]|[\s\0]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_HARMLESS = re.compile(r"[+-](?:[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?%?|\.[0-9]+)?")


def csv_cell(cell: Any) -> str:
    text = "" if cell is None else text_of(cell)
    is_formula = isinstance(cell, str | bytes) and _FORMULA.match(text)
    return "'" + text if is_formula and not _HARMLESS.fullmatch(text) else text


@dataclass(frozen=True, slots=True)
class Csv:
    encoding: str
    errors: str
    has_header: bool
    # What Python's `csv.writer` takes.
    dialect: Mapping[str, Any]

    def write(self, spool: Spool, file: IO[bytes], earlier: IO[bytes] | None) -> None:
        """After the rows of `earlier`, whose columns stay where they are."""
        encoding = self._encoding_of(earlier) if earlier else self.encoding
        stream = TextIOWrapper(file, encoding, self.errors, newline="")
        writer = csv.writer(stream, **self.dialect)
        old_rows = self.read(earlier) if earlier else iter(())
        old_header = next(old_rows, []) if self.has_header else []
        names = _fields_under(old_header, spool.columns)
        placed = set(names)
        added = [name for name in spool.columns if name not in placed]
        names += added
        if self.has_header and names:
            writer.writerow(old_header + [csv_cell(name) for name in added])
        for row in old_rows:
            writer.writerow(row + [""] * (len(names) - len(row)) if self.has_header else row)
        for cells in spool.rows():
            writer.writerow(["" if name is None else csv_cell(cells.get(name)) for name in names])
        stream.detach()

    def read(self, file: IO[bytes]) -> Iterator[list[str]]:
        """Raises ValueError."""
        stream = TextIOWrapper(file, self._encoding_of(file), newline="")
        try:
            with _long_cells():
                rows = filter(None, csv.reader(stream, **{**self.dialect, "strict": True}))
                if first := next(rows, None):
                    if self.has_header and len(first) == 1 and self._is_several(first[0]):
                        raise ValueError("its columns are separated by another character")
                    yield first
                    for row in rows:
                        if self.has_header and len(row) > len(first):
                            raise ValueError("a row has more cells than its first line")
                        yield row
        except csv.Error as error:
            raise ValueError(f"it is not valid CSV: {error}") from None
        except UnicodeError:
            raise ValueError(f"it is not in {self.encoding}") from None
        finally:
            stream.detach()

    def _is_several(self, heading: str) -> bool:
        """One that holds our own separator was in quotes, and so is one name."""
        own = self.dialect.get("delimiter", ",")
        return own not in heading and bool(re.search("[,;\t]", heading))

    def _encoding_of(self, file: IO[bytes]) -> str:
        """Spreadsheets save UTF-8 with a byte-order mark, and need it to read the file again."""
        file.seek(0)
        has_mark = file.read(3) == codecs.BOM_UTF8
        file.seek(0)
        return "utf-8-sig" if has_mark else self.encoding


def _fields_under(header: list[str], fields: Iterable[str]) -> list[str | None]:
    """A header that a person has typed may differ in case and spaces."""
    found: list[str | None] = [None] * len(header)
    left = list(fields)
    spellings: list[Callable[[str], str]] = [str, lambda text: text.strip().casefold()]
    for spelt in spellings:
        known = {spelt(csv_cell(name)): name for name in left}
        for index, heading in enumerate(header):
            if found[index] is None:
                found[index] = known.pop(spelt(csv_cell(heading)), None)
        placed = set(found)
        left = [name for name in left if name not in placed]
    return found


@contextmanager
def _long_cells() -> Iterator[None]:
    before = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(before)
