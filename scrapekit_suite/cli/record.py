"""`scrapekit record`."""

import click

from scrapekit_suite.cli.common import FAILED, args_option, refuse, say, settings_option, warn
from scrapekit_suite.core.errors import DefinitionError, printable
from scrapekit_suite.core.tally import counted
from scrapekit_suite.testing.errors import SavedTestError


@click.command(epilog="Example: scrapekit record shop.yaml https://example.com/books --follow 2")
@click.argument("definition")
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option(
    "--follow",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Also record N pages of each detail and next step that the page leads to.",
)
@args_option
@settings_option
def record(
    definition: str,
    urls: tuple[str, ...],
    follow: int,
    args: dict[str, str],
    settings: dict[str, str],
) -> None:
    """Save pages and what they give, for `scrapekit test`.

    With no URL, the first start URL is recorded. The files go into the folder DEFINITION.tests,
    without cookies or secrets. Recording a page again replaces its test.
    """
    from scrapekit_suite.testing.loading import LoadedDefinition
    from scrapekit_suite.testing.record_urls import record_urls

    has_failed = False
    try:
        loaded = LoadedDefinition.load(definition, args, settings)
        warn(loaded.definition.warnings)
        for done in record_urls(loaded, urls, follow):
            if isinstance(done, SavedTestError):
                has_failed = True
                say(printable(f"error: {done}"))
                continue
            path, outcome = done
            items, links = counted(len(outcome.items), "item"), counted(len(outcome.links), "link")
            say(f"recorded {path}: {items}, {links}")
            if not outcome.items and not outcome.links:
                say("warning: it gave nothing. If it is a detail page, record its list first")
    except (DefinitionError, SavedTestError) as error:
        refuse(error)
    raise SystemExit(FAILED if has_failed else 0)
