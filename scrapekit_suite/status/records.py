"""The runs of each scraper, as the history has them."""

import json
import sqlite3
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scrapekit_suite.core.profile import Profile
from scrapekit_suite.storage.history import KILLED
from scrapekit_suite.storage.history_file import FILE_NAME, transaction
from scrapekit_suite.storage.run_lock import RunLock
from scrapekit_suite.storage.scrapers import COLUMNS, Scraper


class PastRun(NamedTuple):
    """One run that has begun."""

    # In seconds since 1970.
    started: float
    # One of healthy, failed, not loaded, killed and running.
    verdict: str
    cause: str | None = None
    items: int | None = None
    duration: float | None = None
    # The share of items that have each field.
    filled: Mapping[str, float] = {}


@dataclass
class RunRecord:
    """A scraper and its runs, oldest first."""

    scraper: Scraper
    runs: list[PastRun]
    # In the history.
    number: int = 0


def verdict_of(healthy: bool, cause: str | None) -> str:
    if healthy:
        return "healthy"
    if cause == KILLED:
        return "killed"
    return "not loaded" if cause and cause.startswith("load: ") else "failed"


def is_named(scraper: Scraper, name: str) -> bool:
    """Whether a name is that of a definition, the path of its file, or what its row begins with."""
    paths = name, str(Path(name).resolve())
    titles = scraper.definition, scraper.title, f"{scraper.file} {scraper.arguments}"
    return name in titles or scraper.file in paths


def read_history(folder: Path, name: str | None, with_fields: bool) -> list[RunRecord]:
    if not (folder / FILE_NAME).exists():
        return []
    records = []
    # In one transaction, no run begins or ends between the look at its row and at its lock.
    with transaction(folder / FILE_NAME) as db:
        for number, *values in db.execute(f"SELECT number, {COLUMNS} FROM scrapers").fetchall():
            scraper = Scraper(*values)
            if name is None or is_named(scraper, name):
                records.append(RunRecord(scraper, _runs(db, folder, number, with_fields), number))
    return [record for record in records if record.runs]


def forget(folder: Path, records: Collection[RunRecord]) -> None:
    with transaction(folder / FILE_NAME) as db:
        db.executemany("DELETE FROM scrapers WHERE number = ?", [[each.number] for each in records])


def _runs(db: sqlite3.Connection, folder: Path, scraper: int, with_fields: bool) -> list[PastRun]:
    profile_column = "(SELECT profile FROM profiles WHERE run = number)" if with_fields else "NULL"
    query = f"""SELECT number, job, started, healthy, cause, items, duration, {profile_column}
        FROM runs WHERE scraper = ? ORDER BY started"""
    runs: dict[int | str, PastRun] = {}
    for number, job, started, healthy, cause, items, duration, profile in db.execute(
        query, [scraper]
    ):
        if healthy is None:
            is_running = RunLock(folder, number).is_held()
            run = PastRun(started, "running") if is_running else PastRun(started, "killed", KILLED)
        else:
            filled = _filled(profile) if profile else {}
            run = PastRun(started, verdict_of(healthy, cause), cause, items, duration, filled)
        # The processes of a job are one run, which goes on if one of them is killed.
        other = runs.get(job)
        if not other or _rank(run) >= _rank(other):
            runs[job or number] = run
    return sorted(runs.values(), key=lambda run: run.started)


def _rank(run: PastRun) -> int:
    return {"killed": 0, "running": 2}.get(run.verdict, 1)


def _filled(profile: str) -> dict[str, float]:
    fields = Profile.from_json(json.loads(profile)).fields
    return {name: field.share for name, field in fields.items()}
