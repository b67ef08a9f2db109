"""The crawl behind `scrapekit run`: the suite spider, with a terminal in place of a log."""

import logging
import os
import sys
import traceback
from collections.abc import Mapping, Sequence
from typing import Any

import click
from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.exceptions import UsageError
from scrapy.settings import Settings
from scrapy.utils.conf import feed_process_params_from_cli
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.project import get_project_settings

from scrapekit_suite.addon import Addon
from scrapekit_suite.cli.common import FAILED, NOT_STARTED, refuse, say
from scrapekit_suite.cli.project import add_current_folder
from scrapekit_suite.cli.terminal import Terminal
from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.spiders import SuiteSpider

_ERRORS_SHOWN = 5
# The closing report already counts what these log.
_REPORTED = ("scrapekit_suite", "scrapy.downloadermiddlewares", "asyncio")


def crawl_settings(
    overrides: Mapping[str, str], append_to: Sequence[str], write_to: Sequence[str]
) -> Settings:
    settings = get_project_settings()
    add_current_folder()
    if not any(name.startswith("LOG_") for name in overrides) and not settings["LOG_FILE"]:
        settings.setdict({"LOG_ENABLED": False, "LOG_LEVEL": "ERROR"}, "cmdline")
    settings.set("LOG_LEVEL", "INFO", "command")
    settings.setdict(dict(overrides), "cmdline")
    settings.setdefault_in_component_priority_dict("ADDONS", Addon, 100)
    if not append_to and not write_to:
        append_to = ["-:jsonlines"]
    try:
        feeds = feed_process_params_from_cli(
            settings, list(append_to), overwrite_output=list(write_to)
        )
    except UsageError as error:
        raise click.UsageError(str(error)) from None
    if "stdout:" in feeds:
        feeds["stdout:"]["mode"] = "append"  # whatever the project's FEED_MODE
    settings.set("FEEDS", feeds, "cmdline")
    return settings


def crawl(settings: Settings, args: Mapping[str, Any]) -> int:
    """Run the crawl, and return the exit status."""
    logs_here = settings.getbool("LOG_ENABLED") and not settings["LOG_FILE"]
    terminal = Terminal(live=not logs_here)
    terminal.carry_items(settings)
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(SuiteSpider)
    errors = _Errors(crawler, terminal, show=not logs_here)
    logging.root.addHandler(errors)
    crawler.signals.connect(terminal.open, signals.spider_opened)
    task = process.crawl(crawler, **args)
    try:
        process.start()
    finally:
        terminal.close()
        logging.root.removeHandler(errors)
    error = task.exception() if task.done() else None
    if isinstance(error, DefinitionError):
        refuse(error)
    if error:
        traceback.print_exception(error)
        return NOT_STARTED
    if errors.reader_left or not isinstance(crawler.spider, SuiteSpider):
        return FAILED
    health = crawler.spider.health
    if not logs_here:
        first, *rest = health.report()
        say("\n".join([f"{first} in {terminal.seconds:.1f} s", *rest]))
    return FAILED if not task.done() or any(health.faults()) else 0


class _Errors(logging.Handler):
    """Shows the first errors that the closing report would not explain, such as a full disk."""

    def __init__(self, crawler: Crawler, terminal: Terminal, show: bool) -> None:
        super().__init__(logging.ERROR)
        self._crawler = crawler
        self._terminal = terminal
        self._show = show
        self._shown: set[str] = set()
        self.reader_left = False

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, BrokenPipeError) and record.name == "scrapy.utils.signal":
            self._stop()
        elif self._show and not record.name.startswith(_REPORTED):
            text = f"{type(error).__name__}: {error}" if error else record.getMessage()
            if text not in self._shown and len(self._shown) < _ERRORS_SHOWN:
                self._shown.add(text)
                self._terminal.say(f"error: {text}")

    def _stop(self) -> None:
        """The items' reader has gone, as in `scrapekit run ... | head`."""
        self.reader_left = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        deferred_from_coro(self._crawler.stop_async(mode="fast"))
