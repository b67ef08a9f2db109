"""How a scraper is now, by its runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from scrapekit_suite.status.records import PastRun, RunRecord
from scrapekit_suite.status.rhythm import overdue_after

FORMAT_VERSION = 1
_RUNS_FOR_USUAL = 30


@dataclass(frozen=True)
class Standing:
    """One row of the table."""

    record: RunRecord
    # It differs from every other row's.
    title: str
    # The last run's verdict, or overdue.
    verdict: str
    cause: str | None
    healthy: bool
    # The last run that has ended, if one has.
    ended: PastRun | None
    usual_items: int | None

    def as_json(self) -> dict[str, Any]:
        shown = self.ended or self.record.runs[-1]
        return run_as_json(self.record, shown) | {
            "healthy": self.healthy,
            "verdict": self.verdict,
            "cause": self.cause,
            "started": _iso_time(self.record.runs[-1].started),
            "usual_items": self.usual_items,
            "runs": len(self.record.runs),
        }


def standings_of(records: Sequence[RunRecord], now: float) -> list[Standing]:
    """Return them by name, with those that are not well first."""
    times_used = Counter(record.scraper.title for record in records)
    standings = []
    for record in records:
        scraper = record.scraper
        if times_used[scraper.title] > 1:
            scraper = scraper._replace(definition=scraper.file)
        standings.append(_standing(record, scraper.title, now))
    return sorted(standings, key=lambda standing: (standing.healthy, standing.title))


def run_as_json(record: RunRecord, run: PastRun) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "definition": record.scraper.definition,
        "arguments": record.scraper.arguments,
        "file": record.scraper.file,
        "healthy": None if run.verdict == "running" else run.verdict == "healthy",
        "verdict": run.verdict,
        "cause": run.cause,
        "started": _iso_time(run.started),
        "duration": run.duration and round(run.duration, 3),
        "items": run.items,
    }


def _standing(record: RunRecord, title: str, now: float) -> Standing:
    last = record.runs[-1]
    ended = next((run for run in reversed(record.runs) if run.verdict != "running"), None)
    # While a run is going, a scraper is as well as the one before left it.
    healthy = not ended or ended.verdict == "healthy"
    verdict, cause = last.verdict, ended.cause if ended else None
    due = overdue_after([run.started for run in record.runs])
    if due and now > due:
        what = "its run has gone on" if verdict == "running" else "it has not run"
        late = f"{what} for {span(now - last.started)}"
        verdict, cause, healthy = "overdue", f"{late}; {cause}" if cause else late, False
    earlier = [run for run in record.runs if run.verdict == "healthy" and run is not ended]
    counts = sorted(run.items or 0 for run in earlier[-_RUNS_FOR_USUAL:])
    usual = counts[len(counts) // 2] if counts else None
    return Standing(record, title, verdict, cause, healthy, ended, usual)


def span(seconds: float) -> str:
    """Write a length of time briefly.

    >>> span(0.42), span(95), span(7200), span(300_000)
    ('0.4 s', '95 s', '2 h', '3 days')
    """
    for unit, length in ("days", 86_400), ("h", 3600), ("min", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.{int(seconds < 10)}f} s"


def _iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
