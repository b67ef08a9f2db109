"""Runs one crawl of the suite's spider to its end, in this process."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings
from scrapy.utils.project import get_project_settings

from scrapekit_suite.addon import Addon
from scrapekit_suite.exporters import offer_formats
from scrapekit_suite.project import current_project
from scrapekit_suite.spiders import SuiteSpider


def project_settings(overrides: Mapping[str, Any]) -> Settings:
    """Return the settings of the project around the current folder, if any, with overrides."""
    # It puts this folder on the path, and says so plainly if the settings cannot be imported.
    current_project({})
    settings = with_overrides(get_project_settings(), overrides)
    offer_formats(settings)
    return settings


def with_overrides(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    """Add the add-on and the overrides. There is no log unless one of them is about it."""
    if not any(name.startswith("LOG_") for name in overrides):
        settings.set("LOG_ENABLED", False, "cmdline")
    settings.set("LOG_LEVEL", "INFO", "command")
    settings.setdict(dict(overrides), "cmdline")
    settings.setdefault_in_component_priority_dict("ADDONS", Addon, 100)
    return settings


def crawl(
    settings: Settings,
    args: Mapping[str, Any],
    watch: Callable[[Crawler], None],
    spider: type[SuiteSpider] = SuiteSpider,
) -> Crawler | None:
    """Crawl, and return the crawler, or None if it was forced to stop before it had a report.

    `watch` gets the crawler before it starts. What keeps the crawl from starting is raised.
    """
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(spider)
    watch(crawler)
    task = process.crawl(crawler, **args)
    process.start(install_signal_handlers=in_main_thread())
    if not task.done() or task.cancelled():
        return None
    task.result()
    return crawler


def in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
