"""The SQLite file that holds what one crawl's last healthy run gave.

Each crawl has a file of its own, so that its commit, however long, holds up no other crawl.
"""

import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

FORMAT_VERSION = 2
# The file of a crawl that has not run for this long is removed.
DAYS_KEPT = 400

_FOLDER = "state"
_APPLICATION_ID = int.from_bytes(b"SKcs")
# Only another run of the same crawl can hold the lock.
_LOCK_SECONDS = 1800
_WAL_TRIES = 100
_STAGED_ROWS = 500
_STAGED_BYTES = 2**21
_TABLES = (
    # The items. Where only versions are kept, the other columns are null.
    "CREATE TABLE items (identity TEXT UNIQUE, version TEXT, page TEXT, shape TEXT, item BLOB)",
    # The rows of `items` that the last run changed, as they were. An added one has no item.
    "CREATE TABLE undo (identity TEXT, version TEXT, page TEXT, shape TEXT, item BLOB, removed)",
    "CREATE TABLE runs (number INTEGER PRIMARY KEY, id TEXT, fingerprint TEXT)",
    # Which page led the crawl to which.
    "CREATE TABLE links (page TEXT, target TEXT, PRIMARY KEY (page, target)) WITHOUT ROWID",
    # What each page gave.
    "CREATE TABLE results (visit TEXT UNIQUE, result BLOB)",
)


class StateFile:
    """A base for the stores in that file. Its methods raise `sqlite3.Error` and `OSError`.

    A run's own rows wait in temporary tables, so until its end it holds no lock, and a kill
    leaves the file as it was.
    """

    # The statements that make those tables.
    STAGING: Sequence[str] = ()

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        # Long steps run on another thread, though never two at once.
        self._db = sqlite3.connect(
            path, _LOCK_SECONDS, isolation_level=None, check_same_thread=False
        )
        self._staged: defaultdict[str, list[Sequence[Any]]] = defaultdict(list)
        self._staged_rows = self._staged_bytes = 0
        try:
            self._prepare()
        except (sqlite3.Error, OSError):
            self.close()
            raise

    def close(self) -> None:
        """Close the file. What was not committed is dropped."""
        self._db.close()

    def _stage(self, statement: str, row: Sequence[Any], size: int = 0) -> None:
        """Run a statement on a temporary table, in a batch with others."""
        self._staged[statement].append(row)
        self._staged_rows += 1
        self._staged_bytes += size
        if self._staged_rows >= _STAGED_ROWS or self._staged_bytes >= _STAGED_BYTES:
            self._write_staged()

    def _write_staged(self) -> None:
        staged, self._staged = self._staged, defaultdict(list)
        self._staged_rows = self._staged_bytes = 0
        with self._db:
            self._db.execute("BEGIN")
            for statement, rows in staged.items():
                self._db.executemany(statement, rows)

    def _lock(self) -> None:
        """Begin the one transaction in which a run changes the file."""
        self._write_staged()
        self._db.execute("BEGIN IMMEDIATE")

    def _prepare(self) -> None:
        if self._version() < FORMAT_VERSION:
            self._let_readers_pass()
            with self._db:
                self._lock()
                self._upgrade(self._version())
        if not os.access(self.path, os.W_OK):
            raise PermissionError("it cannot be written")
        # Its time shows that it is in use.
        os.utime(self.path)
        for statement in self.STAGING:
            self._db.execute(statement)

    def _version(self) -> int:
        """Return the file's format, or 0 if it is empty."""
        tables, application, version = self._db.execute(
            """SELECT (SELECT count(*) FROM sqlite_master), application_id, user_version
            FROM pragma_application_id, pragma_user_version"""
        ).fetchone()
        if not tables:
            return 0
        if application != _APPLICATION_ID:
            raise sqlite3.DatabaseError("it is another kind of database")
        if version > FORMAT_VERSION:
            raise sqlite3.DatabaseError("a newer release of scrapekit_suite made it")
        return int(version)

    def _let_readers_pass(self) -> None:
        """Turn on the write-ahead log, with which a crawl can read while another commits."""
        # For this one statement, SQLite does not wait for a lock.
        for _ in range(_WAL_TRIES):
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                time.sleep(0.05)

    def _upgrade(self, version: int) -> None:
        if version == FORMAT_VERSION:
            return
        run = self._db.execute
        for statement in _TABLES:
            run(statement)
        if version == 1:
            run("INSERT INTO items (identity, version) SELECT identity, version FROM versions")
            run("DROP TABLE versions")
        run(f"PRAGMA application_id = {_APPLICATION_ID}")
        run(f"PRAGMA user_version = {FORMAT_VERSION}")


def state_path(history_folder: Path, crawl: str) -> Path:
    """Return the place of a crawl's file, and remove the files that have long been unused."""
    folder = history_folder / _FOLDER
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    own = folder / f"{crawl}.sqlite"
    oldest = time.time() - DAYS_KEPT * 86_400
    for path in folder.glob("*.sqlite"):
        with suppress(OSError):
            if path != own and path.stat().st_mtime < oldest:
                for ending in "-wal", "-shm", "":
                    path.with_name(path.name + ending).unlink(missing_ok=True)
    return own
