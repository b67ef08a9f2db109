"""When a scraper's next run is due, by the times at which its earlier ones began."""

from collections.abc import Sequence
from itertools import pairwise

_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_WEEK = 7 * _DAY
_GAPS_WEIGHED = 30
# Gaps that differ by this share are the same.
_TOLERANCE = 0.03
_LEAST_GRACE = 5 * _MINUTE


def overdue_after(starts: Sequence[float]) -> float | None:
    """Return the time by which another run should have begun, or None if there is no rhythm."""
    period = _period(starts)
    if not period:
        return None
    usual_gap = max(period, _gap_at_this_time(starts, period))
    return starts[-1] + usual_gap + max(period / 2, _LEAST_GRACE)


def _period(starts: Sequence[float]) -> float | None:
    """Return the commonest gap, if it is too regular for runs that were started by hand."""
    gaps = (later - earlier for earlier, later in pairwise(starts[-_GAPS_WEIGHED - 1 :]))
    ordered = sorted(gap for gap in gaps if gap > 0.9 * _MINUTE)
    best_count, best_gap, first = 0, 0.0, 0
    for last, gap in enumerate(ordered):
        while ordered[first] < gap * (1 - 2 * _TOLERANCE):
            first += 1
        count = last - first + 1
        # Someone who edits a definition runs it every few minutes, and some of those gaps agree.
        is_enough = count >= (3 if gap > 0.9 * _HOUR else max(8, len(ordered) / 2))
        if is_enough and count >= best_count:
            best_count, best_gap = count, ordered[(first + last) // 2]
    # Short gaps are of runs by hand between the scheduled ones.
    rivals = sum(gap > best_gap / 10 for gap in ordered)
    return best_gap if best_count and best_count >= rivals / 3 else None


def _gap_at_this_time(starts: Sequence[float], period: float) -> float:
    """Return the gap that usually follows a run at this time of the week, or else of the day.

    A schedule may rest at weekends, or at night.
    """
    # Clocks go forward and back by an hour.
    nearness = min(period / 2, 1.5 * _HOUR)
    for cycle in _WEEK, _DAY:
        gaps = sorted(
            later - earlier
            for earlier, later in pairwise(starts)
            if (starts[-1] - earlier + nearness) % cycle < 2 * nearness
            and starts[-1] - earlier > nearness
        )
        if gaps:
            return gaps[len(gaps) // 2]
    return 0
