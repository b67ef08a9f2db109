"""The file in which a run's rows wait until it ends. If the run is killed, the file stays."""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import IO, Any, NamedTuple

from scrapekit_suite.storage.cells import KINDS, JsonText

FORMAT_VERSION = 1
_SUFFIX = ".partial"
_BATCH_ROWS = 1000
_BATCH_BYTES = 2**21
# The types that JSON lacks, which are written as text.
_WRITERS: dict[type, Callable[[Any], str]] = {
    Decimal: str,
    date: date.isoformat,
    datetime: datetime.isoformat,
    bytes: bytes.hex,
    JsonText: str,
}
_READERS: dict[str, Callable[[str], Any]] = {
    "decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "bytes": bytes.fromhex,
    "json": JsonText,
}


class StagedRow(NamedTuple):
    """A row on its way to its table."""

    table: str
    # Each value is a cell.
    fields: dict[str, Any]
    # The fields of its key, if it has a value for each.
    key: tuple[str, ...] = ()
    identity: str | None = None


class PartialFile:
    """JSON Lines, made at the first row. A lock on it shows that its run is still going."""

    def __init__(self, folder: Path, prefix: str) -> None:
        """Runs that share a `prefix` are runs of one scraper on one database."""
        self._folder, self._prefix = folder, prefix
        self._file: IO[bytes] | None = None
        self._size = 0
        self.path: Path | None = None

    def add(self, records: Iterable[StagedRow]) -> None:
        lines = "".join(map(_line_of, records)).encode()
        if not lines:
            return
        if not self._file:
            handle, name = tempfile.mkstemp(_SUFFIX, self._prefix, self._folder)
            self._file, self.path = os.fdopen(handle, "r+b"), Path(name)
            _lock(self._file, may_wait=True)
        # After a full disk, this overwrites the line that was torn.
        self._file.seek(self._size)
        self._file.write(lines)
        self._file.flush()
        self._size += len(lines)

    def batches(self) -> Iterator[list[StagedRow]]:
        """Every record, in order, and few enough at a time for memory to stay level."""
        if not self.path:
            return
        with self.path.open("rb") as file:
            while file.tell() < self._size:
                end = min(file.tell() + _BATCH_BYTES, self._size)
                batch: list[StagedRow] = []
                while file.tell() < end and len(batch) < _BATCH_ROWS:
                    batch.append(_record_of(file.readline()))
                yield batch

    def close(self) -> None:
        if self._file:
            # Closing flushes again what a full disk has already refused.
            with suppress(OSError):
                self._file.close()
        self._file, self._size, self.path = None, 0, None

    def remove(self) -> None:
        path = self.path
        self.close()
        if path:
            path.unlink(missing_ok=True)

    def remove_leftovers(self) -> None:
        """Remove the files of this scraper's runs that have ended."""
        for path in self._folder.glob(f"*{_SUFFIX}"):
            if path.name.startswith(self._prefix):
                with suppress(OSError):
                    with path.open("r+b") as file:
                        _lock(file, may_wait=False)
                        # An empty one may be so new that its run has not locked it yet.
                        has_rows = bool(file.read(1))
                    if has_rows:
                        path.unlink()


def _lock(file: IO[bytes], *, may_wait: bool) -> None:
    # Windows needs no lock, as it does not remove a file that is open.
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX if may_wait else fcntl.LOCK_EX | fcntl.LOCK_NB)


def _line_of(record: StagedRow) -> str:
    fields, types = dict(record.fields), {}
    for name, cell in record.fields.items():
        if type(cell) in _WRITERS:
            fields[name], types[name] = _WRITERS[type(cell)](cell), KINDS[type(cell)]
    line = {**record._asdict(), "fields": fields, "types": types, "version": FORMAT_VERSION}
    return json.dumps(line) + "\n"


def _record_of(text: bytes) -> StagedRow:
    line = json.loads(text.decode())
    fields = line["fields"]
    for name, kind in line["types"].items():
        fields[name] = _READERS[kind](fields[name])
    return StagedRow(line["table"], fields, tuple(line["key"]), line["identity"])
