"""The `scrapekit` command. Items go to standard output, everything else to standard error."""

from importlib import import_module

import click

from scrapekit_suite import __version__

# Each is the function of that name in the module of that name.
_COMMANDS = (
    "draft",
    "run",
    "extract",
    "check",
    "schema",
    "record",
    "test",
    "workbench",
    "init",
    "deploy",
    "cron",
    "status",
    "runs",
)


class _Commands(click.Group):
    """Imports only the command that is asked for, so that the quick ones start quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="scrapekit")
def main() -> None:
    """Write a definition, not a spider."""
