"""Parquet, with each column's type settled over all of its values."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import IO, Any

import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]
import pyarrow.parquet as pq  # type: ignore[import-untyped, unused-ignore]

from scrapekit_suite.exporters.spool import Spool, ValueProfile
from scrapekit_suite.storage.cells import KINDS, Cells, Declared, Kind, cells_of, text_of

_MOST_DIGITS = 38
_TYPES: dict[Kind, Any] = {
    "boolean": pa.bool_(),
    "integer": pa.int64(),
    "float": pa.float64(),
    "date": pa.date32(),
    "datetime": pa.timestamp("us"),
    "zoned": pa.timestamp("us", "UTC"),
    "bytes": pa.binary(),
}


def write_parquet(spool: Spool, file: IO[bytes], declared: Declared) -> None:
    columns = {
        name: _settled(profile, KINDS.get(declared.get(name)))
        for name, profile in spool.columns.items()
    }
    schema = pa.schema([(text_of(name), type_) for name, (type_, _) in columns.items()])
    with pq.ParquetWriter(file, schema) as writer:
        for batch in spool.batches():
            arrays = []
            for name, (arrow_type, convert) in columns.items():
                cells = (row.get(name) for row in batch)
                values = [None if cell is None else convert(cell) for cell in cells]
                arrays.append(pa.array(values, arrow_type))
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))


def column_names(file: IO[bytes]) -> list[str]:
    """The columns of a Parquet file. Raises ValueError for any other file."""
    try:
        return list(pq.ParquetFile(file).schema_arrow.names)
    except (pa.ArrowException, OSError):
        raise ValueError("it is not a Parquet file") from None


def read_parquet(file: IO[bytes]) -> Iterator[Cells]:
    for batch in pq.ParquetFile(file).iter_batches(batch_size=1000):
        yield from map(cells_of, batch.to_pylist())


def _settled(profile: ValueProfile, declared: Kind | None) -> tuple[Any, Callable[[Any], Any]]:
    """The column's type, and how a value becomes one. Text holds what nothing else can."""
    kinds = set(profile.kinds)
    # So that the files of different days agree, though one has only whole prices, or none.
    if declared and (not kinds or declared == "float"):
        kinds.add(declared)
    if len(kinds) == 1 and kinds <= _TYPES.keys():
        return _TYPES[kinds.pop()], lambda cell: cell
    if kinds and kinds <= {"integer", "float", "decimal"}:
        if "float" in kinds and profile.fits_float:
            return pa.float64(), float
        if "float" not in profile.kinds and profile.digits + profile.scale <= _MOST_DIGITS:
            return pa.decimal128(_MOST_DIGITS, profile.scale), Decimal
    return pa.string(), text_of
