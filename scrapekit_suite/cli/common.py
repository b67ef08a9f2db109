"""Options and messages that the commands share."""

from collections.abc import Iterable
from typing import NoReturn

import click

from scrapekit_suite.core.errors import Problem

FAILED = 1
NOT_STARTED = 2


def as_mapping(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


args_option = click.option(
    "-a",
    "args",
    multiple=True,
    metavar="NAME=VALUE",
    callback=as_mapping,
    help="An argument for the definition.",
)
settings_option = click.option(
    "-s",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=as_mapping,
    help="A Scrapy or SCRAPEKIT_ setting.",
)


def say(message: object) -> None:
    click.echo(message, err=True)


def warn(problems: Iterable[Problem]) -> None:
    for problem in problems:
        say(problem.render("warning"))


def refuse(error: Exception) -> NoReturn:
    say("\n".join([str(error), *getattr(error, "__notes__", ())]))
    raise SystemExit(NOT_STARTED)
