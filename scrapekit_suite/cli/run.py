"""`scrapekit run`."""

import click

from scrapekit_suite.cli.common import FAILED, args_option, refuse, settings_option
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
def run(
    definition: str,
    urls: tuple[str, ...],
    args: dict[str, str],
    settings: dict[str, str],
    append_to: tuple[str, ...],
    write_to: tuple[str, ...],
) -> None:
    """Crawl with a definition. URLs replace its start URLs.

    Items go to standard output as JSON Lines, unless a file is named; its extension picks the
    format. Add -s LOG_LEVEL=INFO to see Scrapy's log.
    """
    # Scrapy takes half a second to import, which the other commands do without.
    from scrapekit_suite.cli.crawl import crawl, crawl_settings

    if "crawler" in args:
        raise click.UsageError("Scrapy reserves the argument name 'crawler'")
    given = [*urls, args["url"]] if "url" in args else list(urls)
    spider_args = {**args, "definition": definition, "url": given}
    try:
        faults = crawl(crawl_settings(settings, append_to, write_to), spider_args)
    except DefinitionError as error:
        refuse(error)
    raise SystemExit(FAILED if faults else 0)
