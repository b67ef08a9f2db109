"""Runs the suite spider once, in the worker's process, and keeps nothing of the run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings
from scrapy.utils.project import get_project_settings

from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.starts import Starts
from scrapekit_suite.core.urls import host_of
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.project import add_current_folder
from scrapekit_suite.spiders import SuiteSpider
from scrapekit_suite.testing.isolation import isolate


def settings_with(overrides: Mapping[str, Any]) -> Settings:
    settings = get_project_settings()
    add_current_folder()
    settings.setdict({"HTTPCACHE_ENABLED": False, **overrides}, "cmdline")
    return settings


def starting_at(definition: Definition, visits: Sequence[Visit]) -> Definition:
    """Give a definition other start URLs. Its own hosts stay in scope."""
    hosts = {*getattr(definition.start, "hosts", ()), *(host_of(visit.url) for visit in visits)}
    return replace(definition, start=Starts(lambda: iter(visits), frozenset(hosts)))


def crawl(kind: type[SuiteSpider], definition: Definition, settings: Settings) -> SuiteSpider:
    definition = isolate(settings, definition)
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(kind)
    task = process.crawl(crawler, definition=definition)
    process.start()
    task.result()
    assert isinstance(crawler.spider, SuiteSpider)
    return crawler.spider


def fatal_error_of(spider: SuiteSpider) -> str | None:
    """Tell what stopped the whole crawl, such as a login that was refused."""
    # A lost page stops nothing, and a test's own limit on pages loses some.
    failed_checks = [
        each for each in spider.health.other_failed_checks if each.check != "lost_page"
    ]
    if failed_checks and failed_checks[0].check == "no_browser":
        return "Chromium could not be started: install it, or set SCRAPEKIT_BROWSER to its path"
    return f"{failed_checks[0].check}: {failed_checks[0].message}" if failed_checks else None
