"""`scrapekit runs`."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from scrapekit_suite.cli.common import FAILED, NOT_STARTED, refuse, say
from scrapekit_suite.core.errors import DefinitionError, StoreError

if TYPE_CHECKING:
    from scrapekit_suite.jobs.log import JobLog

_redis_option = click.option(
    "--redis",
    metavar="URL",
    envvar="SCRAPEKIT_REDIS_URL",
    show_envvar=True,
    help="The Redis that workers share.",
)


@click.group(epilog="Example: scrapekit runs show shop/monday --redis redis://localhost")
def runs() -> None:
    """Inspect, export and remove jobs.

    A RUN is a JOBDIR, or DEFINITION/NAME in Redis, as `list` prints it.
    """


@runs.command("list", epilog="Example: scrapekit runs list --redis redis://localhost")
@_redis_option
def list_runs(redis: str | None) -> None:
    """List the runs in Redis."""
    if not redis:
        raise click.UsageError("name the server with --redis URL")
    from scrapekit_suite.jobs.inspection import server_at, state_of, stored_run

    with _told_plainly():
        for name in server_at(redis).run_names():
            log = stored_run(name, redis)
            with closing(log.store):
                click.echo(f"{name}\t{log.header.began}\t{state_of(log)}")


@runs.command(epilog="Example: scrapekit runs show jobs/shop")
@click.argument("run")
@_redis_option
@click.option("--failed", is_flag=True, help="Print only the URL of each page that failed.")
def show(run: str, redis: str | None, failed: bool) -> None:
    """Show how far a run is, and its report so far."""
    from scrapekit_suite.jobs.inspection import failed_urls, summary_of

    with _opened(run, redis) as log:
        for line in failed_urls(log) if failed else summary_of(log):
            click.echo(line)


@runs.command(epilog="Example: scrapekit runs export jobs/shop -O items.csv")
@click.argument("run")
@_redis_option
@click.option("-O", "file", type=Path, help="Write a file; its extension picks the format.")
def export(run: str, redis: str | None, file: Path | None) -> None:
    """Write out the items so far.

    They go to standard output as JSON Lines, unless a file is named.
    """
    from scrapekit_suite.exporters.standalone import export_file, export_items
    from scrapekit_suite.jobs.inspection import state_of

    with _opened(run, redis) as log:
        # Version 1 kept references to secrets in items too.
        unset = set(log.header.secrets) - os.environ.keys() if log.header.version == 1 else set()
        for name in sorted(unset):
            say(f"warning: {name} is not set, so *** stands for it wherever an item holds it")
        envelopes = (found for entry in log.entries() for found in entry.envelopes(log.header.id))
        items = (envelope.item for envelope in envelopes)
        state = state_of(log)
        try:
            count = export_file(items, file) if file else export_items(items, sys.stdout.buffer)
        except (OSError, ValueError) as error:
            say(f"error: {error}")
            raise SystemExit(FAILED) from None
        say(f"{count:,} exported; the run is {state}")


@runs.command(epilog="Example: scrapekit runs remove shop/monday --redis redis://localhost")
@click.argument("run")
@_redis_option
@click.option("--force", is_flag=True, help="Remove it even if it is not finished.")
def remove(run: str, redis: str | None, force: bool) -> None:
    """Remove a run, with its items."""
    with _opened(run, redis, only_reads=False) as log:
        if log.store.unsettled() and not force:
            raise click.UsageError(f"{run} is not finished: add --force to remove it all the same")
        log.store.remove()


@contextmanager
def _opened(run: str, redis: str | None, only_reads: bool = True) -> Iterator["JobLog"]:
    from scrapekit_suite.jobs.inspection import stored_run

    with _told_plainly():
        log = stored_run(run, redis, only_reads)
        with closing(log.store):
            yield log


@contextmanager
def _told_plainly() -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        say(f"error: {error}")
        raise SystemExit(NOT_STARTED) from None
    except DefinitionError as error:
        refuse(error)
