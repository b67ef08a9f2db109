"""A stored job as seen from outside, without its definition."""

import os
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from scrapekit_suite.core.errors import bad_setting, install_hint, printable
from scrapekit_suite.core.health import Expect, Health, counted
from scrapekit_suite.core.report import report_lines, report_of
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.jobs.log import Header, Ledger
from scrapekit_suite.jobs.store import Store, StoreError
from scrapekit_suite.jobs.stores.sqlite import FILE_NAME, FolderStore

if TYPE_CHECKING:
    from scrapekit_suite.jobs.stores.redis import Server


def server_at(url: str) -> "Server":
    if not find_spec("redis"):
        raise bad_setting("a shared run needs the package redis", install_hint("redis"))
    from scrapekit_suite.jobs.stores.redis import Server

    return Server(url)


def stored_run(name: str, redis_url: str | None, only_reads: bool = True) -> Ledger:
    """A job folder, or else a run in Redis."""
    store: Store
    if (Path(name) / FILE_NAME).is_file():
        store = FolderStore(Path(name), only_reads)
    elif redis_url:
        store = server_at(redis_url).run(name)
    else:
        raise StoreError(f"{name} is not a job folder, and no Redis is named with --redis")
    if not (text := store.note("header")):
        raise StoreError(f"there is no run {name}")
    header = Header.read(text)
    return Ledger(store, header, Secrets({at: os.environ.get(at, "") for at in header.secrets}))


def state_of(ledger: Ledger) -> str:
    left = ledger.store.unsettled()
    return f"unfinished, with {counted(left, 'task')} queued or under way" if left else "finished"


def summary_of(ledger: Ledger) -> list[str]:
    header = ledger.header
    health = Health(Expect(*header.expect))
    state = state_of(ledger)
    for entry in ledger.entries():
        entry.count_into(health, header.declares_fields)
    title = printable(f"{header.definition}, begun {header.began}: {state}")
    return [title, *report_lines(report_of(health, ledger.secrets))]


def failed_urls(ledger: Ledger) -> Iterator[str]:
    for entry in ledger.entries():
        urls = [fact[2] for fact in entry.facts if fact[0] == "failed" and fact[2]]
        if entry.redo:
            yield from (printable(ledger.secrets.mask(url)) for url in urls or [entry.url] if url)
