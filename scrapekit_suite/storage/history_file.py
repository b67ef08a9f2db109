"""The SQLite file of the history, which all runs on a machine share."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

FORMAT_VERSION = 1
FILE_NAME = "history.sqlite"
# What using the history may raise.
HISTORY_ERRORS = (sqlite3.Error, OSError)

_APPLICATION_ID = int.from_bytes(b"SKhs")
_LOCK_SECONDS = 30
_TABLES = (
    """CREATE TABLE scrapers (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        definition TEXT NOT NULL,
        file TEXT NOT NULL,
        arguments TEXT NOT NULL,
        arguments_digest TEXT NOT NULL,
        series TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        told_broken INTEGER NOT NULL DEFAULT 0,
        checked_urls TEXT
    )""",
    """CREATE TABLE runs (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        scraper INTEGER NOT NULL REFERENCES scrapers ON DELETE CASCADE,
        series TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        job TEXT,
        output TEXT,
        started REAL NOT NULL,
        duration REAL,
        healthy INTEGER,
        accepted INTEGER NOT NULL DEFAULT 0,
        cause TEXT,
        items INTEGER
    )""",
    # Apart from the runs, so that listing those reads little.
    """CREATE TABLE profiles (
        run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
        profile TEXT NOT NULL
    )""",
    """CREATE TABLE outbox (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        scraper INTEGER NOT NULL REFERENCES scrapers ON DELETE CASCADE,
        url_digest TEXT NOT NULL,
        kind TEXT NOT NULL,
        title TEXT NOT NULL,
        body TEXT NOT NULL,
        taken_until REAL NOT NULL DEFAULT 0
    )""",
    "CREATE INDEX runs_of_series ON runs (series, number)",
    "CREATE INDEX runs_of_scraper ON runs (scraper, number)",
)


@contextmanager
def transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """Open the file for one step, so that a long crawl holds neither it nor its lock."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, _LOCK_SECONDS, isolation_level=None)) as db, db:
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("BEGIN IMMEDIATE")
        _prepare(db)
        yield db


def storable(text: str) -> str:
    """Escape what SQLite would refuse: the lone surrogates of a file name or of broken JSON."""
    return text.encode(errors="backslashreplace").decode()


def _prepare(db: sqlite3.Connection) -> None:
    if not db.execute("SELECT 1 FROM sqlite_master").fetchall():
        for statement in _TABLES:
            db.execute(statement)
        db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    elif db.execute("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
        raise sqlite3.DatabaseError("it is another kind of database")
    elif db.execute("PRAGMA user_version").fetchone() != (FORMAT_VERSION,):
        raise sqlite3.DatabaseError("a newer release of scrapekit_suite made it")
