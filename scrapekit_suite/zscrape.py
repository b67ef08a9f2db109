"""ZScrape in one call: download a URL, and hand the page to a JavaScript function."""

import asyncio
import logging
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from typing import Any

from scrapekit_suite.core.errors import DefinitionError, ExtractionError, Position, Problem
from scrapekit_suite.core.expect import Expect
from scrapekit_suite.core.flow import offline_settings
from scrapekit_suite.core.model import Definition, Item
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.starts import Starts
from scrapekit_suite.core.urls import host_of, web_url
from scrapekit_suite.core.visit import START_STEP, Visit
from scrapekit_suite.languages.zscrape import compile_definition
from scrapekit_suite.settings import flow_settings

__all__ = ["OPEN_GRAPH", "scrape", "scrape_async"]

OPEN_GRAPH = "zscrape.scraper.openGraph"

_SETTINGS = {
    # A Twisted reactor can be started only once in a process.
    "TWISTED_REACTOR_ENABLED": False,
    # The process is the caller's, and so are its log and its garbage collector.
    "LOG_INSTALL_ROOT_HANDLER": False,
    "SCRAPEKIT_HISTORY": "off",
    "SCRAPEKIT_NOTIFY": "off",
    "EXTENSIONS": {"scrapekit_suite.speedups.garbage.GarbageTuning": None},
}


def scrape(
    url: str,
    parser: str = "",
    *,
    headers: Mapping[str, str] | None = None,
    maxlength: int | None = None,
    timeout: float | None = None,
    hosts: Iterable[str] = (),
    settings: Mapping[str, Any] | None = None,
) -> list[Item]:
    """Return the items that `parser`, the text of a parser file, makes of one URL.

    `timeout` is in milliseconds, and `settings` are Scrapy's. Raises `DefinitionError` for a bad
    parser or option, and `ExtractionError` for a page that cannot be had or read.
    """
    settings = settings or {}
    options = {"headers": headers, "maxlength": maxlength, "timeout": timeout, "hosts": hosts}
    definition = _with_options(parser, options)
    # On a thread of its own, since the caller's may already be running an event loop.
    with ThreadPoolExecutor(1) as thread:
        page = thread.submit(asyncio.run, _download(definition, url, settings)).result()
    token = offline_settings.set(flow_settings(settings))
    try:
        return [found for found in definition.read(page) if isinstance(found, dict)]
    finally:
        offline_settings.reset(token)


async def scrape_async(url: str, parser: str = "", **options: Any) -> list[Item]:
    """`scrape`, with the event loop left free meanwhile."""
    return await asyncio.to_thread(scrape, url, parser, **options)


def _with_options(parser: str, options: Mapping[str, Any]) -> Definition:
    bare = compile_definition(Source.of("", "<parser>"), options)
    return replace(bare, steps=_compiled(parser, options["timeout"]).steps)


@lru_cache(32)
def _compiled(parser: str, timeout: float | None) -> Definition:
    """A parser that is used again keeps its warm tab."""
    return compile_definition(Source.of(parser, "<parser>"), {"timeout": timeout})


class _Keeper(list[Page]):
    def extract(self, page: Page) -> list[Item]:
        self.append(page)
        return []


async def _download(definition: Definition, url: str, settings: Mapping[str, Any]) -> Page:
    from scrapy.crawler import AsyncCrawlerRunner

    from scrapekit_suite.spiders import SuiteSpider

    try:
        url = web_url(url).partition("#")[0]
    except ValueError as error:
        hint = "give a whole address, such as https://example.com/"
        raise DefinitionError(Problem(Position("<url>"), str(error), hint)) from None
    for name in ("scrapy", "scrapekit_suite"):
        if not (logger := logging.getLogger(name)).handlers:
            logger.addHandler(logging.NullHandler())
    pages = _Keeper()
    start = Starts(lambda: iter([Visit(url)]), frozenset([host_of(url)]))
    fetch = replace(definition, steps={START_STEP: pages}, start=start, expect=Expect(0, 1))
    runner = AsyncCrawlerRunner({**_SETTINGS, **settings})
    crawler = runner.create_crawler(SuiteSpider)
    await runner.crawl(crawler, definition=fetch)
    if pages:
        return pages[0]
    assert isinstance(crawler.spider, SuiteSpider)
    health = crawler.spider.health
    reasons = [*health.failed.reasons, *health.refused.reasons, "no page came"]
    raise ExtractionError(reasons[0], url)
