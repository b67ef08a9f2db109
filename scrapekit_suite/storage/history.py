"""What is remembered of each definition's runs, in one SQLite file that runs can share."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from scrapekit_suite.core.profile import Profile

FORMAT_VERSION = 1
FILE_NAME = "history.sqlite"
# How many healthy runs a new one is compared with.
RUNS_COMPARED = 30
RUNS_KEPT = 400
ALL_RUNS_KEPT = 100_000

_APPLICATION_ID = int.from_bytes(b"SKhs")
_LOCK_SECONDS = 30
_TABLES = (
    """CREATE TABLE runs (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        series TEXT NOT NULL,
        id TEXT NOT NULL,
        definition TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        started REAL NOT NULL,
        duration REAL,
        healthy INTEGER,
        accepted INTEGER NOT NULL DEFAULT 0,
        cause TEXT,
        items INTEGER,
        profile TEXT,
        UNIQUE (series, id)
    )""",
    "CREATE INDEX in_order ON runs (series, number)",
)


class Run(NamedTuple):
    """One run. The processes of a job, which share its `id`, are one run."""

    # A digest of the definition's name, arguments and start. Only runs of one series compare.
    series: str
    id: str
    definition: str
    # A digest of the definition's files.
    fingerprint: str
    # In seconds since 1970.
    started: float


class Outcome(NamedTuple):
    """How a run ended."""

    duration: float
    healthy: bool
    # Whether it is a new normal, so that runs before it no longer count.
    accepted: bool
    # The first check that failed, with its message.
    cause: str | None
    items: int
    # None for a run that says nothing of what is usual.
    profile: Profile | None


class History:
    """Reads and writes the history in a folder. Raises `sqlite3.Error` and `OSError`."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME

    def begin(self, run: Run) -> None:
        """Note that a run has begun. Without an outcome it is still going, or was killed."""
        with self._transaction() as db:
            columns = ", ".join(Run._fields)
            db.execute(f"INSERT OR IGNORE INTO runs ({columns}) VALUES (?, ?, ?, ?, ?)", run)

    def end(self, run: Run, outcome: Outcome) -> None:
        values = *outcome[:-1], outcome.profile and json.dumps(outcome.profile), *run[:2]
        with self._transaction() as db:
            # A finished job that is run again takes no time, and stays accepted.
            db.execute(
                """UPDATE runs SET duration = max(coalesce(duration, 0), ?), healthy = ?,
                accepted = max(accepted, ?), cause = ?, items = ?, profile = ?
                WHERE series = ? AND id = ?""",
                values,
            )
            db.execute(
                """DELETE FROM runs WHERE series = ?1 AND number <= (
                    SELECT number FROM runs WHERE series = ?1 ORDER BY number DESC LIMIT ?2, 1
                ) AND number IS NOT (
                    SELECT max(number) FROM runs WHERE series = ?1 AND healthy AND profile NOT NULL
                )""",
                [run.series, RUNS_KEPT],
            )
            oldest = "(SELECT max(number) FROM runs) - ?"
            db.execute(f"DELETE FROM runs WHERE number <= {oldest}", [ALL_RUNS_KEPT])

    def forget(self, run: Run) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM runs WHERE series = ? AND id = ?", run[:2])

    def healthy_before(self, run: Run) -> list[Profile]:
        """Return the profiles that a run is compared with, oldest first."""
        profiles = []
        for profile, accepted in self._healthy(run, "fingerprint = :fingerprint", RUNS_COMPARED):
            profiles.append(profile)
            if accepted:
                break
        return profiles[::-1]

    def last_of_another_version(self, run: Run) -> Profile | None:
        """Return the last healthy run from before the definition was changed."""
        found = self._healthy(run, "fingerprint != :fingerprint", 1)
        return found[0][0] if found else None

    def _healthy(self, run: Run, condition: str, most: int) -> list[tuple[Profile, bool]]:
        query = f"""SELECT profile, accepted FROM runs
            WHERE series = :series AND id != :id AND healthy AND profile NOT NULL AND {condition}
            ORDER BY number DESC LIMIT {most}"""
        with self._transaction() as db:
            rows = db.execute(query, run._asdict()).fetchall()
        return [(Profile.from_json(json.loads(text)), accepted) for text, accepted in rows]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """Open the file for one step, so that a long crawl holds neither it nor a lock."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, _LOCK_SECONDS, isolation_level=None)) as db, db:
            db.execute("BEGIN IMMEDIATE")
            _prepare(db)
            yield db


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
