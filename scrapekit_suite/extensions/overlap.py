"""Decides which runs of one scraper may not go on at the same time."""

import json
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from scrapy.settings import BaseSettings

from scrapekit_suite.core.digest import digest
from scrapekit_suite.core.errors import DefinitionError, Position, Problem
from scrapekit_suite.core.messages import local_time
from scrapekit_suite.settings import (
    CHANGES,
    DATABASE_TABLE,
    DATABASE_URL,
    OVERLAP,
    REDIS_URL,
)
from scrapekit_suite.storage.history import OverlapError
from scrapekit_suite.storage.run_lock import RunLock
from scrapekit_suite.storage.scrapers import Scraper


class StillRunningError(DefinitionError):
    """A run does not start, since an earlier one is still going. That is no failure of either."""

    @classmethod
    def since(cls, started: float, name: str) -> "StillRunningError":
        message = f"the run of {local_time(started)} is still going, so this one does not start"
        hint = f"wait for it, or let both run with -s {OVERLAP.name}=True"
        return cls(Problem(Position(name), message, hint))


def output_of(settings: BaseSettings) -> str | None:
    """Return a name that two runs share if they must not overlap, or None if this one may."""
    may_overlap = OVERLAP.read(settings)
    if may_overlap or REDIS_URL.is_set(settings):
        return None
    if may_overlap is None:
        places = sorted(_places(settings))
        return digest(json.dumps(places)) if places else None
    return "any"


def lock_without_history(scraper: Scraper, output: str) -> RunLock | None:
    """Take a lock in the temporary folder, if that can be used. Raises `OverlapError`."""
    user = os.getuid() if os.name == "posix" else 0
    with suppress(OSError, sqlite3.Error):
        folder = Path(tempfile.gettempdir(), f"scrapekit-{user}")
        folder.mkdir(0o700, exist_ok=True)
        # Another user may have made it first.
        if folder.lstat().st_uid != user:
            return None
        lock = RunLock(folder, digest(scraper.series + output))
        if lock.is_held():
            raise OverlapError(lock.taken_at())
        lock.acquire()
        return lock
    return None


def _places(settings: BaseSettings) -> Iterator[str]:
    """Yield where the items are saved."""
    for uri in map(str, filter(None, [*settings.getdict("FEEDS"), CHANGES.read(settings)])):
        scheme = urlsplit(uri).scheme
        if len(scheme) <= 1 and uri not in ("-", os.devnull, "/dev/stdout"):
            yield os.path.realpath(uri)
        elif len(scheme) > 1 and scheme != "stdout":
            yield uri
    if DATABASE_URL.is_set(settings):
        yield f"{DATABASE_URL.read(settings)} {DATABASE_TABLE.read(settings)}"
