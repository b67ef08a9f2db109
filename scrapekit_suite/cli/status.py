"""`scrapekit status`."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from scrapekit_suite.cli.common import FAILED, refuse, say, settings_option, warn
from scrapekit_suite.core.errors import DefinitionError, bad_setting, printable
from scrapekit_suite.project.discovery import project_values
from scrapekit_suite.settings import HISTORY, history_folder, ignored_variables, refuse_misspelt
from scrapekit_suite.status import records as stored
from scrapekit_suite.status.records import RunRecord
from scrapekit_suite.status.standing import Standing, run_as_json, standings_of
from scrapekit_suite.status.table import runs_table, standings_table
from scrapekit_suite.storage.history import RUNS_KEPT
from scrapekit_suite.storage.history_file import HISTORY_ERRORS

# Of each spider on a server, where only the table is asked for.
_REPORTS_READ = 60


@click.command(epilog="Example: scrapekit status --html status.html")
@click.argument("name", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each row.")
@click.option("--html", type=Path, metavar="FILE", help="Also write a page with charts.")
@click.option("--scrapyd", metavar="URL", help="Read this server's reports, not the history.")
@click.option("--forget", is_flag=True, help="Take NAME and its runs out of the history.")
@settings_option
def status(
    name: str | None,
    as_json: bool,
    html: Path | None,
    scrapyd: str | None,
    forget: bool,
    settings: dict[str, str],
) -> None:
    """Show how every definition is, or the runs of one.

    The exit status is 1 if any is not well.
    """
    if forget and (scrapyd or not name):
        raise click.UsageError("--forget takes the NAME of a definition in this machine's history")
    if scrapyd:
        records = _from_server(scrapyd, name, RUNS_KEPT if name or html else _REPORTS_READ)
    else:
        records = _from_history(settings, name, bool(html), forget)
    if name and not records:
        raise click.UsageError(f"{name} has no runs: `scrapekit status` lists those that have")
    if forget:
        return
    now = time.time()
    standings = standings_of(records, now)
    if html:
        _write_page(html, standings, now)
    if not standings:
        say("no run is remembered yet")
    else:
        text = "\n".join(_json_lines(standings, name) if as_json else _tables(standings, name, now))
        # The terminal's encoding may lack the bars, or what a cause quotes.
        encoding = sys.stdout.encoding
        click.echo(text.encode(encoding, "replace").decode(encoding))
    raise SystemExit(0 if all(standing.healthy for standing in standings) else FAILED)


def _from_history(
    overrides: dict[str, str], name: str | None, with_fields: bool, forget: bool
) -> list[RunRecord]:
    try:
        refuse_misspelt(overrides)
        settings = {**project_values(), **overrides}
        warn(ignored_variables(settings))
        folder = history_folder(settings)
        if not folder:
            raise bad_setting("the history is turned off", f"leave out {HISTORY.name}")
        records = stored.read_history(folder, name, with_fields)
        if forget and records:
            stored.forget(folder, records)
            say("\n".join(printable(f"forgot {record.scraper.title}") for record in records))
    except DefinitionError as error:
        refuse(error)
    except HISTORY_ERRORS as error:
        refuse(OSError(f"error: the history cannot be used: {error}"))
    return records


def _from_server(url: str, name: str | None, most: int) -> list[RunRecord]:
    from scrapekit_suite.status.scrapyd import ServerError, ServerReports

    if not url.lower().startswith(("http://", "https://")):
        raise click.UsageError("--scrapyd takes a whole address, such as http://localhost:6800")
    try:
        return ServerReports(url, most).records(name)
    except ServerError as error:
        refuse(ServerError(f"error: {error}"))


def _write_page(file: Path, standings: Sequence[Standing], now: float) -> None:
    from scrapekit_suite.status.page import page_of

    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(page_of(standings, now), encoding="utf-8")
    except OSError as error:
        refuse(OSError(f"error: {file} cannot be written: {error.strerror}"))


def _json_lines(standings: Sequence[Standing], name: str | None) -> Iterator[str]:
    for standing in standings:
        if name:
            record = standing.record
            yield from (json.dumps(run_as_json(record, run)) for run in record.runs)
        else:
            yield json.dumps(standing.as_json())


def _tables(standings: Sequence[Standing], name: str | None, now: float) -> Iterator[str]:
    for standing in standings if name else ():
        yield f"{printable(standing.title)}\n{runs_table(standing.record.runs)}\n"
    yield standings_table(standings, now)
