"""Which version of each item earlier runs have delivered, in a SQLite file."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"SKcs")
_LOCK_SECONDS = 60


class ChangeStore:
    """What a run notes counts only after `advance`. Raises `sqlite3.Error` and `OSError`."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(path, _LOCK_SECONDS, isolation_level=None)
        try:
            self._prepare()
        except sqlite3.Error:
            self.close()
            raise

    def has(self, identity: str, version: str | None) -> bool:
        """Return whether an item was delivered in this version, or with None, in any."""
        rows = self._db.execute("SELECT version FROM versions WHERE identity = ?", [identity])
        return any(version in (None, stored) for (stored,) in rows.fetchall())

    def note(self, versions: Iterable[tuple[str, str]]) -> None:
        """Note the identity and the version of items that this run delivers."""
        self._db.executemany("REPLACE INTO temp.notes VALUES (?, ?)", versions)

    def advance(self) -> None:
        self._db.execute("REPLACE INTO versions SELECT identity, version FROM temp.notes")

    def close(self) -> None:
        self._db.close()

    def _prepare(self) -> None:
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
        run("CREATE TEMP TABLE notes (identity TEXT PRIMARY KEY, version TEXT) WITHOUT ROWID")
