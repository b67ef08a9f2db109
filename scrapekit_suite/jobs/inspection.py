"""A stored job as seen from outside, without its definition."""

import os
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from scrapekit_suite.core.errors import StoreError, bad_setting, install_hint, printable
from scrapekit_suite.core.expect import Expect
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.report import report_lines, report_of
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.tally import counted
from scrapekit_suite.jobs.log import Header, JobLog
from scrapekit_suite.jobs.store import Store
from scrapekit_suite.jobs.stores.sqlite import FILE_NAME, SqliteStore

if TYPE_CHECKING:
    from scrapekit_suite.jobs.stores.redis import RedisServer


def require_redis() -> None:
    if not find_spec("redis"):
        raise bad_setting("a shared run needs the package redis", install_hint("redis"))


def server_at(url: str) -> "RedisServer":
    require_redis()
    from scrapekit_suite.jobs.stores.redis import RedisServer

    return RedisServer(url)


def stored_run(name: str, redis_url: str | None, only_reads: bool = True) -> JobLog:
    """Open a job folder, or else a run in Redis."""
    store: Store
    if (Path(name) / FILE_NAME).is_file():
        store = SqliteStore(Path(name), only_reads)
    elif redis_url:
        store = server_at(redis_url).run(name)
    else:
        raise StoreError(f"{name} is not a job folder, and no Redis is named with --redis")
    text = store.note("header")
    if not text:
        raise StoreError(f"there is no run {name}")
    header = Header.read(text)
    values = {variable: os.environ.get(variable, "") for variable in header.secrets}
    return JobLog(store, header, Secrets(values))


def state_of(log: JobLog) -> str:
    left = log.store.unsettled()
    return f"unfinished, with {counted(left, 'task')} queued or under way" if left else "finished"


def summary_of(log: JobLog) -> list[str]:
    header = log.header
    health = Health(Expect(*header.expect))
    state = state_of(log)
    for entry in log.entries():
        entry.count_into(health, header.declares_fields)
    title = printable(f"{header.definition}, begun {header.began}: {state}")
    return [title, *report_lines(report_of(health, log.secrets))]


def failed_urls(log: JobLog) -> Iterator[str]:
    for entry in log.entries():
        urls = [fact[2] for fact in entry.facts if fact[0] == "failed" and fact[2]]
        if entry.redo:
            yield from (printable(log.secrets.mask(url)) for url in urls or [entry.url] if url)
