"""Decides which runs of one scraper may not go on at the same time."""

import json
import os
from collections.abc import Iterator
from urllib.parse import urlsplit

from scrapy.settings import BaseSettings

from scrapekit_suite.core.digest import digest
from scrapekit_suite.core.errors import DefinitionError, Position, Problem, bad_setting
from scrapekit_suite.core.messages import local_time
from scrapekit_suite.settings import (
    CHANGES,
    DATABASE_TABLE,
    DATABASE_URL,
    HISTORY,
    OVERLAP,
    REDIS_URL,
    history_folder,
)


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
    if not history_folder(settings):
        raise bad_setting(f"{OVERLAP.name}=False needs the history", f"leave out {HISTORY.name}")
    return "any"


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
