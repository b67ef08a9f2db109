"""`scrapekit schema`."""

import json

import click

from scrapekit_suite.languages.loader import language_module


@click.command(epilog="Example: scrapekit schema > crawl.schema.json")
@click.argument("language", type=click.Choice(["crawl", "skrapr"]), default="crawl")
def schema(language: str) -> None:
    """Print a JSON Schema for editors.

    With it, they complete and check crawl files (the default) or Skrapr definitions.
    """
    click.echo(json.dumps(language_module(language).json_schema(), indent=2))
