"""`scrapekit deploy`."""

from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from scrapekit_suite.cli.common import refuse, say
from scrapekit_suite.core.errors import DefinitionError, install_hint
from scrapekit_suite.core.tally import counted
from scrapekit_suite.project import current_project


@click.command(epilog="Example: scrapekit deploy production --version 42")
@click.argument("target", default="default")
@click.option("-p", "--project", help="The project's name on the server.")
@click.option("-v", "--version", help="The name of this version. By default, the time.")
@click.option("--check/--no-check", default=True, help="Whether a broken definition stops it.")
def deploy(target: str, project: str | None, version: str | None, check: bool) -> None:
    """Check the project's definitions, and upload it to scrapyd.

    TARGET names a [deploy:TARGET] section of scrapy.cfg. If the server refuses the egg, it is
    removed again, and jobs go on with the version before.
    """
    if not find_spec("scrapyd_client"):
        raise click.UsageError(f"deploying needs scrapyd-client: {install_hint('scrapyd')}")
    from scrapekit_suite._scrapy import closest_scrapy_cfg
    from scrapekit_suite.deploy import packing
    from scrapekit_suite.deploy.egg import DeployError
    from scrapekit_suite.deploy.server import Server

    config = closest_scrapy_cfg()
    if not config:
        raise click.ClickException("there is no project here: start one with `scrapekit init`")
    root = Path(config).parent
    try:
        server = Server(target, project)
        version = server.new_version(version)
        with TemporaryDirectory() as folder:
            egg = packing.pack(root, Path(folder))
            if check:
                is_sound, findings = packing.check(egg, root, current_project({}))
                say(findings)
                if not is_sound:
                    raise DeployError("nothing was uploaded: correct that, or pass --no-check")
            spiders = counted(server.upload(egg, version), "spider")
        say(f"{server.project} {version} is on {server.url}, with {spiders}")
        if not server.is_latest(version):
            say("warning: another version sorts after it, and jobs use that one by default")
    except DefinitionError as error:
        refuse(error)
    except DeployError as error:
        raise click.ClickException(str(error)) from None
