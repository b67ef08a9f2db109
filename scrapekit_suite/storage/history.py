"""What is remembered of each scraper's runs, for comparing them and for `scrapekit status`."""

import json
import sqlite3
import time
from pathlib import Path
from typing import NamedTuple

from scrapekit_suite.core.profile import Profile
from scrapekit_suite.storage.history_file import FILE_NAME, storable, transaction
from scrapekit_suite.storage.run_lock import RunLock
from scrapekit_suite.storage.scrapers import Scraper, enter_scraper, find_scraper

# How many healthy runs a new one is compared with.
RUNS_COMPARED = 30
RUNS_KEPT = 400
ALL_RUNS_KEPT = 100_000
KILLED = "the run was killed, or crashed"


class Run(NamedTuple):
    """One process's run, from when it has begun."""

    number: int
    scraper: int
    # In seconds since 1970.
    started: float
    lock: RunLock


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


class OverlapError(Exception):
    """An earlier run of the same scraper is still going."""

    def __init__(self, started: float) -> None:
        self.started = started


class History:
    """Reads and writes the history in a folder. Its methods raise the `HISTORY_ERRORS`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / FILE_NAME

    def knows(self, scraper: Scraper) -> bool:
        with transaction(self.path) as db:
            return find_scraper(db, scraper) is not None

    def shown_arguments(self, run: Run) -> str:
        """Return a run's arguments as they were shown when its definition last loaded."""
        with transaction(self.path) as db:
            query = "SELECT arguments FROM scrapers WHERE number = ?"
            row = db.execute(query, [run.scraper]).fetchone()
        return str(row[0]) if row else ""

    def begin(self, scraper: Scraper, output: str | None = None, rules_digest: str = "") -> Run:
        """Note that a run has begun. Raises `OverlapError` if one with its `output` is going.

        Runs with one `rules_digest` are compared, even if their fingerprints differ.
        """
        with transaction(self.path) as db:
            owner, started = enter_scraper(db, scraper), time.time()
            for other_output, other_start in self._sweep(db, owner):
                if output and output == other_output:
                    raise OverlapError(other_start)
            insert = """INSERT INTO runs (scraper, series, fingerprint, output, started)
                VALUES (?, ?, ?, ?, ?) RETURNING number"""
            values = owner, scraper.series, rules_digest or scraper.fingerprint, output, started
            [(number,)] = db.execute(insert, values).fetchall()
            lock = RunLock(self.folder, number)
            lock.acquire()
        return Run(number, owner, started, lock)

    def join(self, run: Run, job: str) -> None:
        """Make a run part of a job, all of whose processes are remembered as one run."""
        with transaction(self.path) as db:
            db.execute("UPDATE runs SET job = ? WHERE number = ?", [job, run.number])

    def end(self, run: Run, outcome: Outcome) -> None:
        cause = outcome.cause and storable(outcome.cause)
        with transaction(self.path) as db:
            self._sweep(db, run.scraper)
            update = """UPDATE runs SET (duration, healthy, accepted, cause, items, output)
                = (?, ?, ?, ?, ?, NULL) WHERE number = ?"""
            db.execute(update, [*outcome[:3], cause, outcome.items, run.number])
            if outcome.profile:
                insert = "INSERT INTO profiles SELECT number, ? FROM runs WHERE number = ?"
                db.execute(insert, [json.dumps(outcome.profile), run.number])
            _absorb_job(db, run)
            _remove_old_runs(db, run)
        run.lock.remove()

    def forget(self, run: Run) -> None:
        with transaction(self.path) as db:
            db.execute("DELETE FROM runs WHERE number = ?", [run.number])
        run.lock.remove()

    def killed_before(self, run: Run) -> float | None:
        """If the run before this one was killed, and is not resumed by it: when that began."""
        query = """SELECT earlier.started, earlier.cause, earlier.job = this.job
            FROM runs AS this JOIN runs AS earlier USING (scraper)
            WHERE this.number = ? AND earlier.number < this.number
            ORDER BY earlier.number DESC LIMIT 1"""
        with transaction(self.path) as db:
            started, cause, is_resumed = db.execute(query, [run.number]).fetchone() or (0, "", 0)
        return started if cause == KILLED and not is_resumed else None

    def healthy_before(self, run: Run) -> list[Profile]:
        """Return the profiles that a run is compared with, oldest first."""
        profiles = []
        for profile, accepted in self._healthy(run, "=", RUNS_COMPARED):
            profiles.append(profile)
            if accepted:
                break
        return profiles[::-1]

    def last_of_another_version(self, run: Run) -> Profile | None:
        """Return the last healthy run from before the definition was changed."""
        found = self._healthy(run, "!=", 1)
        return found[0][0] if found else None

    def _healthy(self, run: Run, comparison: str, most: int) -> list[tuple[Profile, bool]]:
        query = f"""SELECT profile, earlier.accepted
            FROM runs AS this JOIN runs AS earlier USING (series)
            JOIN profiles ON run = earlier.number
            WHERE this.number = ? AND earlier.healthy
            AND earlier.fingerprint {comparison} this.fingerprint
            ORDER BY earlier.number DESC LIMIT {most}"""
        with transaction(self.path) as db:
            rows = db.execute(query, [run.number]).fetchall()
        return [(Profile.from_json(json.loads(text)), accepted) for text, accepted in rows]

    def _sweep(self, db: sqlite3.Connection, scraper: int) -> list[tuple[str | None, float]]:
        """Mark the runs that were killed. Return the output and start of those still going."""
        going = []
        query = "SELECT number, output, started FROM runs WHERE scraper = ? AND healthy IS NULL"
        for number, output, started in db.execute(query, [scraper]).fetchall():
            lock = RunLock(self.folder, number)
            if lock.is_held():
                going.append((output, started))
            else:
                update = "UPDATE runs SET healthy = 0, cause = ? WHERE number = ?"
                db.execute(update, [KILLED, number])
                lock.remove()
        return going


def _absorb_job(db: sqlite3.Connection, run: Run) -> None:
    """Put a run in the place of the ended runs of its job."""
    others = """FROM runs WHERE scraper = ?2 AND number != ?1 AND healthy NOT NULL
        AND job = (SELECT job FROM runs WHERE number = ?1)"""
    # A finished job that is run again is no newer, takes no time, and stays accepted.
    query = f"SELECT started, duration, accepted {others} AND healthy"
    for finished in db.execute(query, run[:2]).fetchall():
        update = """UPDATE runs SET started = min(started, ?), duration = max(duration, ?),
            accepted = max(accepted, ?) WHERE number = ?"""
        db.execute(update, [*finished, run.number])
    db.execute(f"DELETE {others}", run[:2])


def _remove_old_runs(db: sqlite3.Connection, run: Run) -> None:
    db.execute(
        """DELETE FROM runs WHERE scraper = ?1 AND number <= (
            SELECT number FROM runs WHERE scraper = ?1 ORDER BY number DESC LIMIT ?2, 1
        ) AND number IS NOT (
            SELECT max(number) FROM runs JOIN profiles ON run = number
            WHERE scraper = ?1 AND healthy
        )""",
        [run.scraper, RUNS_KEPT],
    )
    if db.execute("DELETE FROM runs WHERE number <= ?", [run.number - ALL_RUNS_KEPT]).rowcount:
        used = "SELECT 1 FROM runs WHERE scraper = scrapers.number"
        db.execute(f"DELETE FROM scrapers WHERE NOT EXISTS ({used})")
