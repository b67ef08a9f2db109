"""The settings that make a crawl a job, and opening the job that they name."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from scrapekit_suite.core.errors import bad_setting
from scrapekit_suite.core.model import Definition
from scrapekit_suite.jobs.codec import digest
from scrapekit_suite.jobs.inspection import server_at
from scrapekit_suite.jobs.log import Ledger
from scrapekit_suite.jobs.store import Store, StoreError
from scrapekit_suite.jobs.store_client import when_there
from scrapekit_suite.jobs.stores.sqlite import FolderStore
from scrapekit_suite.settings import JOBDIR, LEASE, REDIS_URL, REDIS_WAIT, RETRY_FAILED, RUN


class JobSettings(NamedTuple):
    folder: Path | None
    redis_url: str | None
    run: str | None
    retries_failed: bool
    lease_seconds: float
    # How long to wait for Redis.
    patience: float
    # Shorter, unless it is set: at the start, a mistake in the URL is as likely as a restart.
    patience_at_start: float

    @classmethod
    def read(cls, settings: Mapping[str, Any]) -> "JobSettings":
        wait = REDIS_WAIT.read(settings)
        return cls(
            JOBDIR.read(settings),
            REDIS_URL.read(settings),
            RUN.read(settings),
            RETRY_FAILED.read(settings),
            LEASE.read(settings) or LEASE.default,
            wait,
            wait if REDIS_WAIT.is_set(settings) else 30,
        )


def open_ledger(settings: JobSettings, definition: Definition, fingerprint: str) -> Ledger:
    """Raises `DefinitionError` for a job that cannot go on as it was begun."""
    other = "SCRAPEKIT_RUN" if settings.redis_url else "JOBDIR"
    try:
        with ExitStack() as on_error:
            on_error.callback((store := _store(settings, definition)).close)
            patience = settings.patience_at_start
            ledger = when_there(store, patience, Ledger.begin, store, definition, fingerprint)
            if ledger.header.fingerprint != fingerprint:
                refuse(
                    f"the definition or its arguments have changed since {store.place} was begun",
                    f"restore them as of {ledger.header.began}, or begin anew with another {other}",
                )
            when_there(store, patience, ledger.reopen, settings.retries_failed)
            on_error.pop_all()
    except StoreError as error:
        if settings.redis_url:
            refuse(f"SCRAPEKIT_REDIS_URL cannot be used: {error}", "check the server and its URL")
        refuse(f"the job in {settings.folder} cannot be used: {error}", "name another JOBDIR")
    return ledger


def fingerprint_of(definition: Definition, texts: Sequence[str], args: Mapping[str, Any]) -> str:
    """Of contents and not of paths, which differ between machines."""
    given = {name: value for name, value in args.items() if name != "url_file" and value != []}
    if isinstance(given.get("url"), str):
        given["url"] = [given["url"]]
    # A definition that was made in Python has no text.
    made = texts or [visit.url for visit in definition.starts()]
    return digest(
        json.dumps([definition.name, list(map(digest, made)), given], default=str, sort_keys=True)
    )


def _store(settings: JobSettings, definition: Definition) -> Store:
    if not settings.redis_url:
        assert settings.folder
        return FolderStore(settings.folder)
    if not settings.run:
        hint = "give all the workers of one crawl the same name, and the next crawl another"
        refuse("SCRAPEKIT_REDIS_URL needs SCRAPEKIT_RUN", hint)
    if definition.flow:
        reason = "its tasks work in one browser session, and its limits count across all its pages"
        refuse(f"a Skrapr definition cannot be shared: {reason}", "run it with JOBDIR")
    return server_at(settings.redis_url).run(
        f"{definition.name}/{settings.run}", settings.lease_seconds
    )


def refuse(message: str, hint: str) -> NoReturn:
    raise bad_setting(message, hint) from None
