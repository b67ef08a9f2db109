"""The settings that make a crawl a job, and opening the job that they name."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from scrapy.settings import BaseSettings, default_settings

from scrapekit_suite.core.errors import StoreError, bad_setting
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.jobs.inspection import require_redis, server_at
from scrapekit_suite.jobs.log import JobLog
from scrapekit_suite.jobs.store import Store
from scrapekit_suite.jobs.store_client import call_when_there
from scrapekit_suite.jobs.stores.sqlite import SqliteStore
from scrapekit_suite.settings import JOBDIR, LEASE, REDIS_URL, REDIS_WAIT, RETRY_FAILED, RUN

# At the start, a mistake in the URL is as likely as a restart of Redis.
_TIMEOUT_AT_START = 30


class JobSettings(NamedTuple):
    folder: Path | None
    redis_url: str | None
    run: str | None
    retries_failed: bool
    lease_seconds: float
    # How long to wait for Redis.
    timeout: float
    timeout_at_start: float

    @classmethod
    def read(cls, settings: Mapping[str, Any]) -> "JobSettings":
        timeout = REDIS_WAIT.read(settings)
        return cls(
            JOBDIR.read(settings),
            REDIS_URL.read(settings),
            RUN.read(settings),
            RETRY_FAILED.read(settings),
            LEASE.read(settings) or LEASE.default,
            timeout,
            timeout if REDIS_WAIT.is_set(settings) else _TIMEOUT_AT_START,
        )


def asks_for_a_job(settings: BaseSettings) -> bool:
    """Return whether the suite is to keep the job, which a SCHEDULER of the user's may do."""
    asked = JobSettings.read(settings)
    if asked.run and not asked.redis_url:
        _refuse(
            "SCRAPEKIT_RUN needs SCRAPEKIT_REDIS_URL", "set it to the server that workers share"
        )
    if settings.getpriority("SCHEDULER"):
        if asked.redis_url:
            message = "your own SCHEDULER is set, and a shared run needs the suite's"
            _refuse(message, "leave out SCHEDULER or SCRAPEKIT_REDIS_URL")
        return False
    if asked.redis_url:
        require_redis()
    if settings["TWISTED_REACTOR"] != default_settings.TWISTED_REACTOR:
        _refuse("a job needs the asyncio reactor", "leave out TWISTED_REACTOR")
    return True


def open_log(
    settings: JobSettings, definition: Definition, fingerprint: str, secrets: Secrets
) -> JobLog:
    """Open or begin the job. One that cannot go on as it was begun is a `DefinitionError`."""
    other = "SCRAPEKIT_RUN" if settings.redis_url else "JOBDIR"
    timeout = settings.timeout_at_start
    try:
        with ExitStack() as on_error:
            store = _store(settings, definition)
            on_error.callback(store.close)
            log = call_when_there(
                store, timeout, JobLog.begin, store, definition, fingerprint, secrets
            )
            if log.header.fingerprint != fingerprint:
                _refuse(
                    f"the definition or its arguments have changed since {store.place} was begun",
                    f"restore them as of {log.header.began}, or begin anew with another {other}",
                )
            call_when_there(store, timeout, log.upgrade)
            call_when_there(store, timeout, log.reopen, settings.retries_failed)
            on_error.pop_all()
    except StoreError as error:
        if settings.redis_url:
            _refuse(f"SCRAPEKIT_REDIS_URL cannot be used: {error}", "check the server and its URL")
        _refuse(f"the job in {settings.folder} cannot be used: {error}", "name another JOBDIR")
    return log


def _store(settings: JobSettings, definition: Definition) -> Store:
    if not settings.redis_url:
        assert settings.folder
        return SqliteStore(settings.folder)
    if not settings.run:
        hint = "give all the workers of one crawl the same name, and the next crawl another"
        _refuse("SCRAPEKIT_REDIS_URL needs SCRAPEKIT_RUN", hint)
    if definition.flow:
        reason = "its tasks work in one browser session, and its limits count across all its pages"
        _refuse(f"a Skrapr definition cannot be shared: {reason}", "run it with JOBDIR")
    name = f"{definition.name}/{settings.run}"
    return server_at(settings.redis_url).run(name, settings.lease_seconds)


def _refuse(message: str, hint: str) -> NoReturn:
    raise bad_setting(message, hint) from None
