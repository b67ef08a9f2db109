"""`scrapekit init`."""

from pathlib import Path

import click

from scrapekit_suite.cli.common import say


@click.command(epilog="Example: scrapekit init shops")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Start a Scrapy project for definitions, ready for scrapyd.

    A file that is there already is kept as it is.
    """
    from scrapekit_suite.deploy.egg import DeployError
    from scrapekit_suite.deploy.scaffold import package_for, write_project

    try:
        package = package_for(folder)
        files = dict(write_project(folder, package))
    except (DeployError, OSError) as error:
        raise click.ClickException(str(error)) from None
    for path, is_new in files.items():
        say(f"{'wrote' if is_new else 'kept'} {path}")
    settings = folder / package / "settings.py"
    if b"SCRAPEKIT_DEFINITIONS" not in settings.read_bytes():
        say(f"{settings} lacks the suite's settings: see 'Your project' in the manual")
