"""`scrapekit draft`."""

import json
import sys
from pathlib import Path

import click

from scrapekit_suite.cli.common import FAILED, as_mapping, refuse, say, settings_option, warn
from scrapekit_suite.core.errors import DefinitionError, ExtractionError, printable
from scrapekit_suite.core.page import Download, Page
from scrapekit_suite.core.urls import WEB_SCHEMES, web_url
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.project.discovery import project_values
from scrapekit_suite.settings import ignored_variables


@click.command(epilog="Example: scrapekit draft https://example.com/shop -o shop.yaml")
@click.argument("sources", nargs=-1, required=True, metavar="URL_OR_FILE...")
@click.option(
    "-e",
    "examples",
    multiple=True,
    metavar="NAME=VALUE",
    callback=as_mapping,
    help="A field to find, and its value in one row of the first page.",
)
@click.option("-o", "output", type=Path, metavar="FILE", help="A new .yaml file to write.")
@click.option("--url", type=web_url, metavar="URL", help="Where the files were saved from.")
@click.option("--list/--single", "many", default=None, help="Whether the page is a list.")
@settings_option
def draft(
    sources: tuple[str, ...],
    examples: dict[str, str],
    output: Path | None,
    url: str | None,
    many: bool | None,
    settings: dict[str, str],
) -> None:
    """Write a crawl file for a page, and show its first items.

    Several URLs or files are pages of one kind, and a file of - is standard input. Without -o,
    the crawl file goes to standard output.
    """
    from scrapekit_suite.cli.live_site import LiveSite
    from scrapekit_suite.drafting.sites import draft_site
    from scrapekit_suite.testing.errors import FetchError

    if output and output.suffix.lower() not in (".yaml", ".yml"):
        raise click.UsageError("a draft is YAML: end the name after -o with .yaml")
    if output and output.exists():
        raise click.UsageError(f"{output} is there already, and a draft never overwrites a file")
    site = LiveSite(settings)
    try:
        warn(ignored_variables({**project_values(), **settings}))
        pages = [site.first_page(name) if _is_url(name) else _saved(name, url) for name in sources]
        drafted = draft_site(pages, examples, many, site if _is_url(sources[0]) else None)
        if output:
            with output.open("x", encoding="utf-8") as file:
                file.write(drafted.text)
    except (DefinitionError, OSError) as error:
        refuse(error)
    except (ExtractionError, FetchError) as error:
        say(printable(str(error)))
        raise SystemExit(FAILED) from None
    if not output:
        click.echo(drafted.text.encode(), nl=False)
    say(f"wrote {output}, whose first items are:" if output else "its first items are:")
    for item in drafted.first_items:
        say(printable(json.dumps(item, ensure_ascii=False)))


def _is_url(source: str) -> bool:
    return source.lower().startswith(WEB_SCHEMES)


def _saved(name: str, url: str | None) -> Page:
    if name != "-" and not Path(name).exists():
        raise click.UsageError(f"{name} is neither a file nor a URL that starts with https://")
    body = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    return Download(body, url, visit=Visit(url or "")).page()
