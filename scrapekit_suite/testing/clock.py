"""The moment and the time zone of a recording."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from scrapekit_suite.browser import offline
from scrapekit_suite.browser.test_hooks import Clock

# There is one clock for all of a process's threads.
_lock = threading.RLock()


def now() -> Clock:
    time = datetime.now(UTC).replace(microsecond=0).astimezone()
    return Clock(time, _zone_at(time))


@contextmanager
def stopped_at(clock: Clock) -> Iterator[None]:
    """Stop the clock for Python, and for the scripts that read saved pages in a browser."""
    import time_machine

    token = offline.clock.set(clock)
    try:
        with _lock, time_machine.travel(clock.time.astimezone(ZoneInfo(clock.zone)), tick=False):
            yield
    finally:
        offline.clock.reset(token)


def _zone_at(time: datetime) -> str:
    """Find the system's zone by its name, or else one with the same offset."""

    def fits(name: str) -> bool:
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(name).utcoffset(time.replace(tzinfo=None)) == time.utcoffset()
        return False

    named = os.environ.get("TZ", "").lstrip(":") or str(Path("/etc/localtime").resolve())
    hours = int(time.strftime("%z")[:3])
    likely = (named.rpartition("zoneinfo/")[2], f"Etc/GMT{-hours:+d}" if hours else "UTC")
    for name in likely:
        if fits(name):
            return name
    from zoneinfo import available_timezones

    return next(filter(fits, sorted(available_timezones())), "UTC")
