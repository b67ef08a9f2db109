"""`scrapekit check`."""

import click

from scrapekit_suite.cli.common import FAILED, args_option, refuse, say, settings_option, warn
from scrapekit_suite.core.errors import DefinitionError, SeveralDefinitionsError
from scrapekit_suite.project import current_project


@click.command(epilog="Example: scrapekit check shop.yaml houses.sk")
@click.argument("definitions", nargs=-1, required=True, metavar="DEFINITION...")
@args_option
@settings_option
def check(definitions: tuple[str, ...], args: dict[str, str], settings: dict[str, str]) -> None:
    """Report every problem in definitions, as file:line:column."""
    try:
        project = current_project(settings)
    except DefinitionError as error:
        refuse(error)

    def failures(name: str) -> int:
        try:
            warn(project.load(name, args).warnings)
        except SeveralDefinitionsError as error:
            return sum(failures(f"{name}#{member}") for member in error.members)
        except DefinitionError as error:
            say(error)
            return 1
        say(f"{name}: ok")
        return 0

    raise SystemExit(FAILED if sum(map(failures, definitions)) else 0)
