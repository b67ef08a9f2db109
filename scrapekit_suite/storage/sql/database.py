"""A SQL database, as the crawl sees it: a run's rows arrive together, and only if it is healthy.

Until then they wait in a file, so the crawl holds no lock and no connection.
"""

import logging
import os
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from scrapekit_suite.storage.cells import Declared, cells_of, digest_of
from scrapekit_suite.storage.sql.checks import check_creating, check_writing
from scrapekit_suite.storage.sql.dialect import LOCK_SECONDS as LOCK_SECONDS
from scrapekit_suite.storage.sql.dialect import DatabaseError as DatabaseError
from scrapekit_suite.storage.sql.dialect import TableName
from scrapekit_suite.storage.sql.dialects import dialect_for
from scrapekit_suite.storage.sql.failed import as_failed, clear_failed
from scrapekit_suite.storage.sql.layout import Layout
from scrapekit_suite.storage.sql.partial import PartialFile, StagedRow
from scrapekit_suite.storage.sql.removed import Mark, set_marks
from scrapekit_suite.storage.sql.row_owners import Owner
from scrapekit_suite.storage.sql.tables import Table

logger = logging.getLogger(__name__)

DEFAULT_TABLE = "items"
_TRIAL_ROWS = 20


class SqlRow(NamedTuple):
    """An item's fields, and what identifies it. A field that it lacks keeps its stored value."""

    fields: Mapping[str, Any]
    key: tuple[str, ...] = ()
    # Names the table.
    kind: str | None = None
    # Stands in for a key. It must be unique among all the jobs that write to the table.
    id: str | None = None
    # Tells apart rules that give the same kind and key.
    twin: int = 0

    @property
    def has_key(self) -> bool:
        return bool(self.key) and all(self.fields.get(name) not in (None, "") for name in self.key)

    def identity(self) -> str | None:
        """Rows that share one are versions of one item."""
        if self.has_key:
            return digest_of([self.kind, self.twin, {name: self.fields[name] for name in self.key}])
        return None if self.id is None else digest_of(self.id)


class Database:
    """Saves one run's rows. Its methods block, and raise `DatabaseError`."""

    def __init__(
        self,
        url: str,
        table: str = DEFAULT_TABLE,
        declared: Mapping[str | None, Declared] | None = None,
        *,
        keys: Mapping[str | None, Collection[tuple[str, ...]]] | None = None,
        has_ids: bool = False,
        are_fields_known: bool = True,
        scraper: str = "",
        owner: Owner | None = None,
    ) -> None:
        """Check that the database can be used.

        `declared` and `keys` have the columns and the keys of each kind, and `has_ids` says that
        rows will have an `id`. Unless `are_fields_known`, rows may lack declared columns. A run
        removes only what failed runs of the same `scraper` have left. With an `owner`, it replaces
        no value that another has saved.
        """
        self._dialect = dialect_for(url)
        self._table, self._scraper, self._owner = table, scraper, owner
        declared = declared or {None: {}}
        self._declared = {kind or table: columns for kind, columns in declared.items()}
        self._needs_trial = False
        with self._dialect.transaction(is_trial=True, takes_turn=False):
            for kind, columns in declared.items():
                name = self._dialect.find(kind or table)
                layout = Layout.read(self._dialect, name)
                if not layout:
                    check_creating(self._dialect, name.schema)
                    continue
                fields = columns if are_fields_known else ()
                check_writing(layout, fields, (keys or {}).get(kind) or [()], has_ids=has_ids)
                self._needs_trial |= not layout.is_ours
        file = self._dialect.file
        tag = digest_of([self._dialect.address, table, scraper])[:8]
        folder = file.parent if file else _folder_for_rows()
        self._partial = PartialFile(folder, f"{file.name if file else 'scrapekit'}.{tag}.")

    def write(self, rows: Sequence[SqlRow]) -> None:
        """Keep rows for `commit`. Of rows with one identity, the last counts."""
        records = [self._record_of(row) for row in rows]
        try:
            self._partial.add(records)
        except OSError as error:
            raise DatabaseError(f"the rows cannot be kept until the run ends: {error}") from None
        # A user's table may refuse rows, which is best known long before the crawl ends.
        if self._needs_trial and records:
            self._needs_trial = False
            with self._dialect.transaction(is_trial=True):
                self._save([records[:_TRIAL_ROWS]])

    def commit(self, healthy: bool, marks: Iterable[Mark] = (), mark_field: str = "") -> str | None:
        """Save the rows in one transaction, or else keep them apart and return where they are.

        The `marks` are set in the same transaction, in the column for `mark_field`.
        """
        if not healthy:
            return self._keep_apart()
        try:
            with self._dialect.transaction():
                names = self._save(self._partial.batches())
                set_marks(self._dialect, marks, self._table, mark_field, self._owner)
        except DatabaseError as error:
            notice = self._keep_apart()
            raise DatabaseError(f"{error}; {notice}" if notice else str(error)) from None
        self._partial.remove()
        self._partial.remove_leftovers()
        try:
            with self._dialect.transaction():
                for name in {*names, *map(self._dialect.find, self._declared)}:
                    clear_failed(self._dialect, name, self._scraper)
        except DatabaseError as error:
            logger.warning("The rows of an earlier failed run could not be removed: %s", error)
        return None

    def discard(self) -> None:
        """Drop the rows that were written, and leave the database as it is."""
        self._partial.remove()

    def close(self) -> None:
        """Rows that were not committed stay in their file."""
        self._partial.close()

    def _record_of(self, row: SqlRow) -> StagedRow:
        cells = cells_of(row.fields)
        row = SqlRow(cells, *row[1:])
        key = row.key if row.has_key else ()
        return StagedRow(row.kind or self._table, cells, key, row.identity())

    def _save(
        self, batches: Iterable[list[StagedRow]], *, is_failed: bool = False
    ) -> list[TableName]:
        """Write within a transaction, and return the names of the tables."""
        names: dict[str, TableName] = {}
        failed_names: dict[TableName, TableName] = {}
        tables: dict[TableName, Table] = {}
        for batch in batches:
            by_table: defaultdict[str, list[StagedRow]] = defaultdict(list)
            for record in batch:
                by_table[record.table].append(
                    as_failed(record, self._scraper) if is_failed else record
                )
            for wanted, records in by_table.items():
                if wanted not in names:
                    name = self._dialect.find(wanted)
                    if is_failed and name not in failed_names:
                        failed_names[name] = clear_failed(self._dialect, name, self._scraper)
                    names[wanted] = failed_names.get(name, name)
                name = names[wanted]
                if name not in tables:
                    declared = self._declared.get(wanted, {})
                    tables[name] = Table(self._dialect, name, declared, self._owner)
                tables[name].write(records)
        return list(tables)

    def _keep_apart(self) -> str | None:
        if not self._partial.path:
            return None
        start = "the database's rows were left as they were; this run's are in"
        try:
            with self._dialect.transaction():
                names = self._save(self._partial.batches(), is_failed=True)
        except DatabaseError as error:
            return f"{start} {self._partial.path}, as no table could be made for them: {error}"
        self._partial.remove()
        return f"{start} the table{'s' * (len(names) > 1)} {', '.join(map(str, names))}"


def _folder_for_rows() -> Path:
    """Where rows wait for a database server. A service's user may have no home to write to."""
    from platformdirs import user_state_path

    folder = user_state_path("scrapekit", appauthor=False) / "rows"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else Path(tempfile.gettempdir())
