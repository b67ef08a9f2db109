"""The `scrapekit` command. Items go to standard output, everything else to standard error."""

import click

from scrapekit_suite import __version__
from scrapekit_suite.cli.check import check
from scrapekit_suite.cli.extract import extract
from scrapekit_suite.cli.run import run
from scrapekit_suite.cli.schema import schema


@click.group(
    commands=[run, extract, check, schema], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="scrapekit")
def main() -> None:
    """Write a definition, not a spider."""
