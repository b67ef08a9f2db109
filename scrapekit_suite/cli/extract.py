"""`scrapekit extract`."""

import json
import sys
import warnings
from pathlib import Path

import click

from scrapekit_suite.cli.common import FAILED, args_option, refuse, say, settings_option, warn
from scrapekit_suite.core.collector import Collector
from scrapekit_suite.core.errors import DefinitionError, ExtractionError
from scrapekit_suite.core.expect import Expect
from scrapekit_suite.core.flow import offline_settings
from scrapekit_suite.core.jsonable import as_json
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.urls import web_url
from scrapekit_suite.project import current_project
from scrapekit_suite.settings import flow_settings


@click.command(epilog="Example: scrapekit extract houses.sk saved/*.html -a each=houses")
@click.argument("definition")
@click.argument("pages", nargs=-1, required=True, metavar="PAGE_FILE...")
@click.option("--url", type=web_url, metavar="URL", help="Where the pages were saved from.")
@click.option("--trace", is_flag=True, help="Show each rule of a ScrapeKit script as it runs.")
@args_option
@settings_option
def extract(
    definition: str,
    pages: tuple[str, ...],
    url: str | None,
    trace: bool,
    args: dict[str, str],
    settings: dict[str, str],
) -> None:
    """Run a definition on saved pages, with no network. A page of - is standard input."""
    debugger = None
    if trace:
        from scrapekit_suite.scrapekit import ConsoleDebugger

        debugger = ConsoleDebugger()
    try:
        project = current_project(settings)
        compiled = project.load(definition, args, debugger=debugger)
        offline_settings.set(flow_settings(project.settings))
    except DefinitionError as error:
        refuse(error)
    warn(compiled.warnings)
    # The report below says the same.
    warnings.filterwarnings("ignore", module=r"scrapekit_suite\.datadef:")
    # A few saved pages cannot meet the expectations of a whole crawl, but none of them may fail.
    expect = Expect(min_items=min(1, compiled.expect.min_items), max_errors=0)
    collector = Collector(compiled, expect)
    health = collector.health
    for name in pages:
        try:
            body = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
            found = compiled.read(Download(body, url, compiled.encoding).page())
        except OSError as error:
            health.failed.add(error.strerror or str(error), name)
        except DefinitionError as error:
            refuse(error)
        except ExtractionError as error:
            health.failed.add(error.reason, name)
        else:
            for item in collector.collect(compiled.with_rescues(found), name)[0]:
                click.echo(json.dumps(as_json(item), ensure_ascii=False).encode())
    failed = any(health.failed_checks())
    if failed or health.skipped.total or health.fallback.total:
        say("\n".join(collector.report_lines()))
    raise SystemExit(FAILED if failed else 0)
