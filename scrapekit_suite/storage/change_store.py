"""Which version of each item earlier runs have delivered, in a SQLite file."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path

from scrapekit_suite.storage.sql.database import LOCK_SECONDS

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"SKcs")


class Versions:
    """What a run notes counts only after `advance`. Raises `sqlite3.Error` and `OSError`."""

    def __init__(self, path: Path, notes: Path | None = None) -> None:
        """Notes outlive the process only if they have a file."""
        for file in filter(None, (path, notes)):
            file.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(path, LOCK_SECONDS, isolation_level=None)
        try:
            self._prepare(notes)
        except sqlite3.Error:
            self.close()
            raise

    def has(self, identity: str, version: str) -> bool:
        query = "SELECT 1 FROM versions WHERE identity = ? AND version = ?"
        return bool(self._db.execute(query, (identity, version)).fetchall())

    def note(self, identity: str, version: str, receipt: str = "") -> None:
        """A note with a receipt counts only if that is confirmed."""
        self._db.execute("REPLACE INTO run.notes VALUES (?, ?, ?)", (identity, version, receipt))

    def confirm(self, receipts: Iterable[str]) -> None:
        with self._db:
            self._db.execute("BEGIN")
            self._db.executemany(
                "REPLACE INTO run.notes SELECT identity, version, '' FROM notes WHERE receipt = ?",
                zip(receipts),
            )

    def advance(self) -> None:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self._db.execute(
                "REPLACE INTO versions SELECT identity, version FROM run.notes WHERE receipt = ''"
            )
            self._db.execute("DELETE FROM run.notes")

    def close(self) -> None:
        self._db.close()

    def _prepare(self, notes: Path | None) -> None:
        run = self._db.execute
        with self._db:
            run("BEGIN IMMEDIATE")
            if not run("SELECT 1 FROM sqlite_master").fetchall():
                run("CREATE TABLE versions (identity TEXT PRIMARY KEY, version TEXT) WITHOUT ROWID")
            elif run("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
                raise sqlite3.DatabaseError("it is another kind of database")
            elif run("PRAGMA user_version").fetchone() != (FORMAT_VERSION,):
                raise sqlite3.DatabaseError("another release of scrapekit_suite made it")
            # Always, so that a file which cannot be written is found out now.
            run(f"PRAGMA application_id = {_APPLICATION_ID}")
            run(f"PRAGMA user_version = {FORMAT_VERSION}")
        run("ATTACH ? AS run", (str(notes or ""),))
        # A note that a power cut takes only makes the next run give that item again.
        run("PRAGMA run.journal_mode = WAL")
        run("PRAGMA run.synchronous = NORMAL")
        run(
            "CREATE TABLE IF NOT EXISTS run.notes"
            " (identity TEXT, version TEXT, receipt TEXT, PRIMARY KEY (receipt, identity))"
            " WITHOUT ROWID"
        )
        run("DELETE FROM run.notes WHERE receipt = ''")
