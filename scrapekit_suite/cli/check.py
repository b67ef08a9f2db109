"""`scrapekit check`."""

import click

from scrapekit_suite.cli.common import FAILED, args_option, say, settings_option, warn
from scrapekit_suite.cli.project import project_options
from scrapekit_suite.core.errors import DefinitionError


@click.command(epilog="Example: scrapekit check shop.yaml houses.sk")
@click.argument("definitions", nargs=-1, required=True, metavar="DEFINITION...")
@args_option
@settings_option
def check(definitions: tuple[str, ...], args: dict[str, str], settings: dict[str, str]) -> None:
    """Report every problem in definitions, as file:line:column."""
    options = project_options(settings)
    failed = False
    for name in definitions:
        try:
            warn(options.load(name, args).warnings)
            say(f"{name}: ok")
        except DefinitionError as error:
            say(error)
            failed = True
    raise SystemExit(FAILED if failed else 0)
