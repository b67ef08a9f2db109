"""Standings and runs as plain text."""

from collections.abc import Sequence
from datetime import datetime

from click import style

from scrapekit_suite.core.errors import printable
from scrapekit_suite.status.records import PastRun
from scrapekit_suite.status.standing import Standing, span

HEADINGS = ("definition", "last run", "verdict", "items", "usual", "took", "trend", "cause")
_RUN_HEADINGS = ("started", "verdict", "items", "took", "cause")
_NUMBERS = ("items", "usual", "took")
_COLOURS = {"healthy": "green", "running": "cyan", "overdue": "yellow"}
# A full block would touch the row above.
_BARS = "▁▂▃▄▅▆▇"
_RUNS_IN_TREND = 14


def standings_table(standings: Sequence[Standing], now: float) -> str:
    return _table(HEADINGS, [cells_of(standing, now) for standing in standings])


def runs_table(runs: Sequence[PastRun]) -> str:
    rows = [
        [minute_of(run.started), run.verdict, _count(run.items), _took(run), run.cause or ""]
        for run in runs
    ]
    return _table(_RUN_HEADINGS, rows)


def cells_of(standing: Standing, now: float) -> list[str]:
    runs, ended = standing.record.runs, standing.ended
    return [
        standing.title,
        f"{span(max(now - runs[-1].started, 0))} ago",
        standing.verdict,
        _count(ended.items if ended else None),
        _count(standing.usual_items),
        _took(ended) if ended else "",
        sparkline(runs[-_RUNS_IN_TREND:]),
        standing.cause or "",
    ]


def sparkline(runs: Sequence[PastRun]) -> str:
    """Draw the items of each run from zero up, with an x for a run that was not healthy."""
    ended = [run for run in runs if run.verdict != "running"]
    counts = [(run.items or 0) if run.verdict == "healthy" else None for run in ended]
    step = max(filter(None, counts), default=1) / (len(_BARS) - 1)
    return "".join("x" if count is None else _BARS[round(count / step)] for count in counts)


def minute_of(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}"


def _count(number: int | None) -> str:
    return "" if number is None else f"{number:,}"


def _took(run: PastRun) -> str:
    return "" if run.duration is None else span(run.duration)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    # A cause may quote what a site sent.
    texts = [list(map(printable, row)) for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    lines = []
    for row in texts:
        cells = []
        for heading, width, text in zip(headings, widths, row, strict=True):
            cell = text.rjust(width) if heading in _NUMBERS else text.ljust(width)
            is_verdict = heading == "verdict" and text != heading
            cells.append(style(cell, fg=_COLOURS.get(text, "red")) if is_verdict else cell)
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)
