"""`scrapekit workbench`."""

import sys
from importlib.util import find_spec

import click

from scrapekit_suite.cli.common import NOT_STARTED, args_option, refuse, say, settings_option
from scrapekit_suite.core.errors import DefinitionError, install_hint


@click.command(epilog="Example: scrapekit workbench shop.yaml https://shop.example/books")
@click.argument("definition")
@click.argument("url", required=False)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Any free one by default.")
@click.option("--no-open", is_flag=True, help="Only print the address; start no browser.")
@args_option
@settings_option
def workbench(
    definition: str,
    url: str | None,
    port: int,
    no_open: bool,
    args: dict[str, str],
    settings: dict[str, str],
) -> None:
    """Edit a definition in a web page, with its items in view.

    A new crawl file starts as a draft. URL is the page to work on, by default the first start URL.
    """
    if not all(map(find_spec, ("aiohttp", "django_mirror", "starlette", "uvicorn"))):
        say(f"the workbench's packages are missing: {install_hint('workbench')}")
        raise SystemExit(NOT_STARTED)
    from scrapekit_suite.cli.live_site import LiveSite
    from scrapekit_suite.core.urls import web_url
    from scrapekit_suite.workbench.errors import WorkbenchError
    from scrapekit_suite.workbench.server import listen, serve
    from scrapekit_suite.workbench.sessions import Sessions

    try:
        url = url and web_url(url)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="URL") from None
    try:
        sessions = Sessions(definition, url, args, settings, LiveSite(settings))
    except DefinitionError as error:
        refuse(error)
    except WorkbenchError as error:
        raise click.BadParameter(str(error), param_hint="DEFINITION") from None
    try:
        listener = listen(port)
    except OSError as error:
        raise click.BadParameter(error.strerror or "", param_hint="--port") from None

    def announce(address: str) -> None:
        say(f"The workbench is at {address}\nPress Ctrl-C to end it.")

    serve(sessions, listener, announce, opens=not no_open and sys.stderr.isatty())
