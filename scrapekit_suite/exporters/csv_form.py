"""Works out how an existing CSV file was saved, so that rows can be added in the same form."""

import codecs
import csv
import re
from collections.abc import Collection, Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import TextIOWrapper
from itertools import islice
from typing import IO, Any

from scrapekit_suite.core.cells import count_filled

_SEPARATORS = ",;\t|"
# The form is judged on this many lines.
_SAMPLE_LINES = 50
# Spreadsheets write these marks, and need them to read the file again.
_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*')


@dataclass(frozen=True, slots=True)
class CsvForm:
    encoding: str
    # What Python's `csv.writer` takes.
    dialect: Mapping[str, Any]
    # The lines above the header, such as a title, as they are.
    preamble: tuple[str, ...] = ()

    def rows(self, file: IO[bytes]) -> Generator[tuple[int, list[str]]]:
        """Yield the header and the rows, each with its last line's number. Raises ValueError."""
        above = len(self.preamble)
        with _text_of(file, self.encoding) as stream:
            reader = csv.reader(islice(stream, above, None), **{**self.dialect, "strict": True})
            try:
                for row in filter(None, reader):
                    yield above + reader.line_num, row
            except csv.Error as error:
                line = above + reader.line_num
                raise ValueError(f"line {line} is not valid CSV: {error}") from None


def form_of(file: IO[bytes], usual: CsvForm, names: Collection[str] | None) -> CsvForm:
    """`names` are those that its header may have, or None if it has no header."""
    file.seek(0)
    start = file.read(3)
    marked = [encoding for mark, encoding in _ENCODINGS.items() if start.startswith(mark)]
    encoding = marked[0] if marked else usual.encoding
    if names is None:
        return CsvForm(encoding, usual.dialect)
    with _text_of(file, encoding) as stream:
        lines = list(islice(stream, _SAMPLE_LINES))
    own = usual.dialect.get("delimiter", ",")
    told = _SEPARATOR_LINE.fullmatch(lines[0]) if lines else None
    skipped = 1 if told else 0
    folded = {fold(name) for name in names}
    readings = [
        _Reading(lines[skipped:], {**usual.dialect, "delimiter": separator}, folded)
        for separator in ([told[1]] if told else dict.fromkeys(own + _SEPARATORS))
    ]
    # Of equals, the first is taken, which has our own separator.
    best = max(readings, key=_Reading.fit)
    dialect = dict(best.dialect)
    if len(best.header) > 1 and all(cell.startswith(" ") for cell in best.header[1:]):
        dialect["skipinitialspace"] = True
    return CsvForm(encoding, dialect, tuple(lines[: skipped + best.lines_above]))


def fold(heading: str) -> str:
    """A heading without what typing it may change: case, spaces and their stand-ins."""
    return re.sub(r"[\s_]+", " ", heading).strip().casefold()


class _Reading:
    """The top of a file, as one separator splits it."""

    def __init__(self, lines: list[str], dialect: Mapping[str, Any], names: set[str]) -> None:
        self.dialect = dialect
        self._names = names
        rows: list[tuple[int, list[str]]] = []
        reader, lines_read = csv.reader(lines, **dialect), 0
        with _long_cells(), suppress(csv.Error):
            for row in reader:
                if count_filled(row) or (row and "" in names):
                    rows.append((lines_read, row))
                lines_read = reader.line_num
        index = self._header_index([row for _, row in rows])
        self.lines_above, self.header = rows[index] if rows else (0, [])
        self._is_first = index == 0
        self._below = [row for _, row in rows[index + 1 :]]

    def fit(self) -> tuple[int, bool, bool, int]:
        width = len(self.header)
        alike = sum(len(row) == width for row in self._below)
        # In a file of one column, a few values may hold another separator.
        has_columns = width > 1 and (self._is_first or alike == len(self._below) > 0)
        return self._named(self.header), has_columns, width == 1, alike

    def _header_index(self, rows: list[list[str]]) -> int:
        """The first row that names fields, or else the first that is more than a title."""
        counts = list(map(self._named, rows))
        # A spreadsheet pads a title with empty cells. A field may have an empty name too.
        is_wide = [count_filled(row) > 1 or (len(row) > 1 and "" in self._names) for row in rows]
        first_wide = is_wide.index(True) if any(is_wide) else 0
        # Further down, one name alone may well be a value.
        for index, count in enumerate(counts):
            if count > 1 or (count and index == first_wide):
                return index
        return first_wide

    def _named(self, row: list[str]) -> int:
        return len(self._names.intersection(map(fold, row)))


@contextmanager
def _text_of(file: IO[bytes], encoding: str) -> Iterator[IO[str]]:
    """Read a file from its start, and leave it open."""
    file.seek(0)
    stream = TextIOWrapper(file, encoding, newline="")
    try:
        with _long_cells():
            yield stream
    except UnicodeError:
        raise ValueError(f"it is not in {encoding} (see FEED_EXPORT_ENCODING)") from None
    finally:
        stream.detach()


@contextmanager
def _long_cells() -> Iterator[None]:
    before = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(before)
