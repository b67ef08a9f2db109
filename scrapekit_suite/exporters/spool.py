"""Rows that wait in a temporary file until their columns are known."""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from scrapekit_suite.storage.cells import Cells, Kind, exact_float, kind_of

_BATCH_ROWS = 20_000
_BATCH_BYTES = 8 * 2**20


@dataclass(slots=True)
class ValueProfile:
    """What the values of a column have been."""

    kinds: set[Kind] = field(default_factory=set)
    # Of whole and decimal numbers: digits before and after the point.
    digits: int = 0
    scale: int = 0
    fits_float: bool = True

    def add(self, cell: Any) -> None:
        kind = kind_of(cell)
        self.kinds.add(kind)
        if kind in ("integer", "decimal"):
            number = Decimal(cell)
            self.digits = max(self.digits, number.adjusted() + 1)
            self.scale = max(self.scale, -int(number.as_tuple().exponent))
            self.fits_float = self.fits_float and exact_float(cell) is not None


class Spool:
    def __init__(self) -> None:
        self.columns: defaultdict[str, ValueProfile] = defaultdict(ValueProfile)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._count = 0

    def declare(self, names: Iterable[str]) -> None:
        for name in names:
            self.columns.setdefault(name, ValueProfile())

    def add(self, cells: Cells) -> None:
        self._file.write(pickle.dumps(cells))
        self._count += 1
        for name, cell in cells.items():
            profile = self.columns[name]
            if cell is not None:
                profile.add(cell)

    def rows(self) -> Iterator[Cells]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))

    def batches(self) -> Iterator[list[Cells]]:
        batch, start = [], 0
        for row in self.rows():
            batch.append(row)
            if len(batch) >= _BATCH_ROWS or self._file.tell() - start >= _BATCH_BYTES:
                yield batch
                batch, start = [], self._file.tell()
        if batch:
            yield batch

    def close(self) -> None:
        self._file.close()
