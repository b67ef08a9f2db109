"""Tells a run that is still going from one that was killed.

A run holds the lock of an empty SQLite file. The system lets go of it when the process ends in
any way, and SQLite makes that work between threads and on every platform.
"""

import os
import sqlite3
from contextlib import closing
from pathlib import Path


class RunLock:
    """The lock of one run in the history, or of whichever run has a name."""

    def __init__(self, folder: Path, run: int | str) -> None:
        self._path = folder / "running" / f"{run}.lock"
        self._held: sqlite3.Connection | None = None

    def acquire(self) -> None:
        self._path.parent.mkdir(exist_ok=True)
        self._held = self._connect()
        self._held.execute("PRAGMA journal_mode = OFF")
        self._held.execute("BEGIN EXCLUSIVE")
        # A killed run may have left the file.
        os.utime(self._path)

    def taken_at(self) -> float:
        """Return when it was acquired, in seconds since 1970."""
        return self._path.stat().st_mtime

    def is_held(self) -> bool:
        if not self._path.exists():
            return False
        try:
            with closing(self._connect()) as db:
                db.execute("SELECT 1 FROM sqlite_master")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        return False

    def remove(self) -> None:
        if self._held:
            self._held.close()
        self._path.unlink(missing_ok=True)

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._path, 0, isolation_level=None, check_same_thread=False)
