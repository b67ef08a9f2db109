"""A job in a folder: one SQLite file, which one process runs and others may read."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from scrapekit_suite.core.errors import StoreError
from scrapekit_suite.jobs.store import Commit, Lease, Logged, Task

FILE_NAME = "job.sqlite"
_LOCK_NAME = "job.lock"

_TABLES = (
    "TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    # An id is a receipt, which a copy of an old request may still carry: it is never used twice.
    "TABLE queue (id INTEGER PRIMARY KEY AUTOINCREMENT, priority INTEGER, data BLOB NOT NULL)",
    "INDEX next ON queue (priority DESC, id)",
    "TABLE seen (key TEXT PRIMARY KEY, depth INTEGER NOT NULL) WITHOUT ROWID",
    "TABLE claims (name TEXT PRIMARY KEY) WITHOUT ROWID",
    "TABLE log (position INTEGER PRIMARY KEY AUTOINCREMENT, lost TEXT, data BLOB NOT NULL)",
)
_SEE = """INSERT INTO seen VALUES (?, ?)
    ON CONFLICT DO UPDATE SET depth = excluded.depth WHERE excluded.depth < depth"""
_CLAIM = "INSERT OR IGNORE INTO claims VALUES (?)"
_QUEUE = "INSERT INTO queue (priority, data) VALUES (?, ?)"


class SqliteStore:
    """Keeps a job in SQLite. Leases are in memory, so a killed process's tasks are just queued."""

    is_shared = False

    def __init__(self, folder: Path, only_reads: bool = False) -> None:
        self.place = f"the job in {folder}"
        self._folder = folder
        self._leased: set[int] = set()
        self._files = ExitStack()
        try:
            if not only_reads:
                folder.mkdir(parents=True, exist_ok=True)
                # SQLite's lock works on every system, and ends with the process, however that ends.
                lock = self._connect(_LOCK_NAME, 1)
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            self._db = self._connect(FILE_NAME, 30)
            if not only_reads:
                self._db.execute("PRAGMA journal_mode = WAL")
                # A power cut may then undo the last pages, but never part of one.
                self._db.execute("PRAGMA synchronous = NORMAL")
        except (OSError, sqlite3.Error) as error:
            self.close()
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise StoreError("another process is running this job") from None
            raise StoreError(str(error)) from None

    def begin(self, header: str, first: Task) -> str:
        with self._transaction() as db:
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                db.execute("BEGIN")
                for table in _TABLES:
                    db.execute(f"CREATE {table}")
                db.execute("INSERT INTO notes VALUES ('header', ?)", [header])
                db.execute(_QUEUE, first[2:])
        return self.note("header") or ""

    def lease(self, count: int, takes_suspect: bool) -> list[Lease]:
        query = "SELECT id, data FROM queue ORDER BY priority DESC, id LIMIT ?"
        with self._transaction() as db:
            rows = db.execute(query, [count + len(self._leased)]).fetchall()
        free = [row for row in rows if row[0] not in self._leased][:count]
        self._leased.update(number for number, _ in free)
        return [Lease(str(number), data) for number, data in free]

    def renew(self, receipts: Sequence[str]) -> None:
        """Do nothing, since these leases do not run out."""

    def release(self, receipts: Sequence[str]) -> None:
        self._leased.difference_update(map(int, receipts))

    def commit(self, commits: Sequence[Commit]) -> bool:
        with self._transaction() as db:
            for receipt, tasks, data, claims in commits:
                if receipt:
                    db.execute("DELETE FROM queue WHERE id = ?", [receipt])
                for task in tasks:
                    if db.execute(_SEE, task[:2]).rowcount:
                        db.execute(_QUEUE, task[2:])
                if data:
                    lost = self._claim(claims)
                    row = json.dumps(lost) if lost else None, data
                    db.execute("INSERT INTO log (lost, data) VALUES (?, ?)", row)
        self.release([commit.receipt for commit in commits if commit.receipt])
        return True

    def _claim(self, claims: Sequence[str]) -> list[int]:
        lost = []
        for index, name in enumerate(claims):
            if name and not self._db.execute(_CLAIM, [name]).rowcount:
                lost.append(index)
                if not index:
                    break
        return lost

    def unsettled(self) -> int:
        with self._transaction() as db:
            return int(db.execute("SELECT count(*) FROM queue").fetchone()[0])

    def log(self, after: int, count: int) -> list[Logged]:
        query = "SELECT * FROM log WHERE position > ? ORDER BY position LIMIT ?"
        with self._transaction() as db:
            rows = db.execute(query, [after, count]).fetchall()
        return [Logged(position, json.loads(lost or "[]"), data) for position, lost, data in rows]

    def reopen(self, position: int, task: Task, claims: Sequence[str]) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM log WHERE position = ?", [position])
            db.executemany("DELETE FROM claims WHERE name = ?", zip(claims))
            db.execute(_QUEUE, task[2:])

    def note(self, name: str) -> str | None:
        with self._transaction() as db:
            row = db.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        return str(row[0]) if row else None

    def set_note(self, name: str, value: str) -> None:
        with self._transaction() as db:
            db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [name, value])

    def set_note_once(self, name: str, value: str) -> str:
        with self._transaction() as db:
            db.execute("INSERT OR IGNORE INTO notes VALUES (?, ?)", [name, value])
        return self.note(name) or ""

    def take_turn(self) -> bool:
        return True

    def end_turn(self) -> None:
        """There is no other worker to wait for it."""

    def remove(self) -> None:
        self.close()
        for name in FILE_NAME, f"{FILE_NAME}-wal", f"{FILE_NAME}-shm", _LOCK_NAME:
            (self._folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # the user keeps other things there
            self._folder.rmdir()

    def close(self) -> None:
        self._files.close()

    def _connect(self, name: str, timeout: float) -> sqlite3.Connection:
        connection = sqlite3.connect(self._folder / name, timeout, check_same_thread=False)
        return self._files.enter_context(closing(connection))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._db:
                yield self._db
        except sqlite3.Error as error:
            raise StoreError(str(error)) from None
