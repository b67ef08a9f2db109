"""A SQL database, as the crawl sees it.

The work is done by a child process, because SQLAlchemy's import alone would cost a short crawl a
tenth of its time.
"""

import pickle
import re
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from scrapekit_suite.core.children import child_command, child_environment
from scrapekit_suite.storage.cells import Declared, cells_of, digest_of

DEFAULT_TABLE = "items"
# How long to wait for another writer.
LOCK_SECONDS = 60
_PLAIN_SQLITE = re.compile(r"sqlite:///([^?%:]+)")


class DatabaseError(Exception):
    """Its message holds no password."""


class Row(NamedTuple):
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
    """Raises `DatabaseError`, at once if the database cannot be reached."""

    def __init__(
        self,
        url: str,
        table: str = DEFAULT_TABLE,
        declared: Mapping[str | None, Declared] | None = None,
    ) -> None:
        """`declared` has the columns of each kind."""
        url = re.sub(r"(?<=^sqlite:///)~(?=/)", lambda _: str(Path.home()), url)
        is_checked = _check_sqlite(url)
        self._lock = threading.Lock()
        self._answers_due = 0
        self._child = subprocess.Popen(
            child_command(f"{__package__}.writer"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=child_environment(),
            # Ctrl-C must not reach it before the last rows do. It ends when we do.
            process_group=0,
        )
        try:
            self._send((url, table, declared or {}))
            if not is_checked:
                self._wait()
        except DatabaseError:
            self.close()
            raise

    def write(self, rows: Sequence[Row]) -> None:
        """One transaction, from any thread. Of rows with one identity, the last counts."""
        plain = [(cells_of(row.fields), *row[1:]) for row in rows]
        with self._lock:
            self._wait()
            self._send(plain)
            self._wait()

    def close(self) -> None:
        with self._lock, suppress(OSError), self._child:
            if self._answers_due:  # It is still starting, and has been given no row.
                self._child.kill()

    def _send(self, message: object) -> None:
        assert self._child.stdin
        data = pickle.dumps(message)
        try:
            self._child.stdin.write(data)
            self._child.stdin.flush()
        except (OSError, ValueError):
            raise DatabaseError("the process that writes to it has ended") from None
        self._answers_due += 1

    def _wait(self) -> None:
        assert self._child.stdout
        while self._answers_due:
            self._answers_due -= 1
            try:
                fault = pickle.load(self._child.stdout)
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                fault = "the process that writes to it has ended"
            if fault:
                raise DatabaseError(fault)


def _check_sqlite(url: str) -> bool:
    """Try the usual kind of SQLite URL here, so that the crawl need not wait for the child."""
    if not (plain := _PLAIN_SQLITE.fullmatch(url)):
        return False
    import sqlite3

    try:
        Path(plain[1]).parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(plain[1], LOCK_SECONDS, isolation_level=None)) as probe:
            probe.execute("BEGIN IMMEDIATE")
            probe.execute("CREATE TABLE scrapekit_probe (never_committed)")
    except (OSError, sqlite3.Error) as error:
        raise DatabaseError(str(error)) from None
    return True
