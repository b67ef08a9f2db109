"""`scrapekit cron`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from scrapekit_suite.cli.common import args_option, refuse, say, settings_option
from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.secrets import without_login
from scrapekit_suite.project import current_project
from scrapekit_suite.settings import CHANGES, OVERLAP, history_folder

if TYPE_CHECKING:
    from scrapekit_suite.languages.skrapr.schedules import Schedule

_HOW_TO_PASS_ON = "add a line NAME=VALUE above this one in the crontab"


def _schedules(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list["Schedule"]:
    from scrapekit_suite.languages.skrapr.schedules import Schedule

    try:
        return [Schedule.parse(text) for text in texts]
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command(epilog="Example: scrapekit cron books --scrapyd http://localhost:6800")
@click.argument("definitions", nargs=-1, required=True, metavar="DEFINITION...")
@click.option(
    "--at",
    "given_schedules",
    multiple=True,
    metavar="EXPRESSION",
    callback=_schedules,
    help="When to run, in place of the definition's own schedules.",
)
@click.option("--scrapyd", metavar="URL", help="Post each run to this server.")
@click.option("-p", "--project", help="The project's name there. By default, scrapy.cfg's.")
@click.option("-o", "output", metavar="FILE", help="Where a local run adds items (NAME.jsonl).")
@click.option("-O", "replaced", metavar="FILE", help="A file that each healthy local run replaces.")
@click.option(
    "--changes", metavar="FILE", help="Where each run writes what was added, changed and removed."
)
@args_option
@settings_option
def cron(
    definitions: tuple[str, ...],
    given_schedules: list["Schedule"],
    scrapyd: str | None,
    project: str | None,
    output: str | None,
    replaced: str | None,
    changes: str | None,
    args: dict[str, str],
    settings: dict[str, str],
) -> None:
    """Print crontab lines that run definitions.

    The times are a Skrapr definition's own schedules or, in any language, those of --at.
    """
    from scrapekit_suite.deploy import crontab
    from scrapekit_suite.deploy.egg import DeployError
    from scrapekit_suite.languages.skrapr.definition import schedules_of

    feeds = {flag: file for flag, file in (("-o", output), ("-O", replaced)) if file}
    if scrapyd and feeds:
        flag = next(iter(feeds))
        raise click.UsageError(f"{flag} is for local runs: scrapyd has its own items_dir")
    if len(feeds) > 1:
        raise click.UsageError("give -o or -O, not both")
    if changes:
        settings = {**settings, CHANGES.name: changes}
    lines = []
    try:
        options = current_project(settings)
        url = _server_url(scrapyd) if scrapyd else None
        for given in (args, settings, {**feeds, "--scrapyd": url or ""}):
            crontab.refuse_secrets(given)
        has_history = history_folder(options.settings) is not None
        for name in definitions:
            definition = options.load(name, args)
            crontab.refuse_secrets_of(definition, args)
            schedules = given_schedules or schedules_of(definition)
            if not schedules:
                raise DeployError(f"{name} has no schedules: give one, as in --at '0 3 * * *'")
            if url:
                from scrapekit_suite.deploy.jobs import schedule_fields

                # Each job has a file of its own, so by default jobs may overlap.
                alone = {OVERLAP.name: "False", **settings} if has_history else settings
                command = crontab.post_command(url, schedule_fields(name, project), args, alone)
            else:
                if definition.secrets:
                    variables = ", ".join(sorted(definition.secrets.names))
                    problem = f"{name} reads {variables}, which cron does not pass on"
                    say(f"warning: {problem}: {_HOW_TO_PASS_ON}")
                run = [sys.executable, "-P", "-m", "scrapekit_suite", "run", name]
                run += next(iter(feeds.items()), ("-o", crontab.output_for(name, definition.name)))
                command = crontab.run_command(Path.cwd(), run, args, settings)
            lines += [crontab.line(schedule, command) for schedule in schedules]
    except DefinitionError as error:
        refuse(error)
    except DeployError as error:
        raise click.ClickException(str(error)) from None
    click.echo("\n".join(dict.fromkeys(lines)))


def _server_url(given: str) -> str:
    if not given.lower().startswith(("http://", "https://")):
        raise click.UsageError("--scrapyd takes a whole address, such as http://localhost:6800")
    url = without_login(given)
    if url != given:
        say("warning: the login is left out of the lines: put it in ~/.netrc, where curl finds it")
    return url
