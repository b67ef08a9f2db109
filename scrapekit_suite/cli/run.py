"""`scrapekit run`."""

from tempfile import TemporaryDirectory

import click

from scrapekit_suite.cli.common import FAILED, args_option, refuse, say, settings_option
from scrapekit_suite.core.errors import DefinitionError


@click.command(
    epilog="Example: scrapekit run shop.yaml 'https://example.com/{1..5}' -O items.jsonl"
)
@click.argument("definition")
@click.argument("urls", nargs=-1, metavar="[URL]...")
@args_option
@settings_option
@click.option("-o", "append_to", multiple=True, metavar="FILE", help="Add the items to a file.")
@click.option("-O", "write_to", multiple=True, metavar="FILE", help="Write the items to a file.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    help="Show the first N items as a table, and save nothing.",
)
@click.option(
    "--changes", metavar="FILE", help="Write what was added, changed and removed to a file."
)
@click.option("--accept", is_flag=True, help="Take a change of the site as the new normal.")
def run(
    definition: str,
    urls: tuple[str, ...],
    args: dict[str, str],
    settings: dict[str, str],
    append_to: tuple[str, ...],
    write_to: tuple[str, ...],
    limit: int | None,
    changes: str | None,
    accept: bool,
) -> None:
    """Crawl with a definition. URLs replace its start URLs.

    Items go to standard output as JSON Lines, unless a file is named; its extension picks the
    format. Add -s LOG_LEVEL=INFO to see Scrapy's log.
    """
    # Scrapy takes half a second to import, which the other commands do without.
    from scrapekit_suite.cli.crawl import crawl, crawl_settings

    if "crawler" in args:
        raise click.UsageError("Scrapy reserves the argument name 'crawler'")
    if changes:
        settings = {**settings, "SCRAPEKIT_CHANGES": changes}
    if accept:
        settings = {**settings, "SCRAPEKIT_ACCEPT": "True"}
    given = [*urls, args["url"]] if "url" in args else list(urls)
    spider_args = {**args, "definition": definition, "url": given}
    try:
        if limit is None:
            is_healthy = crawl(crawl_settings(settings, append_to, write_to), spider_args)
        else:
            from scrapekit_suite.cli.preview import Preview

            for file in filter(None, (*append_to, *write_to, changes)):
                say(f"warning: a preview saves nothing, so {file} is left as it is")
            # For the screenshots and other files of a flow.
            with TemporaryDirectory() as folder:
                own = crawl_settings({**settings, "SCRAPEKIT_OUTPUT_FOLDER": folder}, (), ())
                is_healthy = crawl(own, spider_args, Preview(limit))
    except DefinitionError as error:
        refuse(error)
    raise SystemExit(0 if is_healthy else FAILED)
