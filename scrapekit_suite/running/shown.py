"""A crawl that a person watches, with a terminal in place of a log."""

import logging
import signal
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import Settings

from scrapekit_suite.components import DefinitionSpider
from scrapekit_suite.core.errors import RunFailed
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.report import failed_report, report_lines
from scrapekit_suite.extensions.feedexport import pipe_closed
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.middlewares import throttling
from scrapekit_suite.running.crawling import crawl, in_main_thread, with_overrides
from scrapekit_suite.running.terminal import Terminal

_ERRORS_SHOWN = 5
# The closing report already counts what these log.
_REPORTED = ("scrapekit_suite", "scrapy.downloadermiddlewares", "asyncio")


class ShownCrawl:
    """Shows a crawl's progress and errors, unless Scrapy's log is on the terminal."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._logs_here = settings.getbool("LOG_ENABLED") and not settings["LOG_FILE"]
        self._terminal = Terminal(live=not self._logs_here)
        self._terminal.carry_items(settings)

    def run(
        self, args: Mapping[str, Any], watch: Callable[[Crawler], None] | None = None
    ) -> dict[str, Any] | None:
        """Return the report, or None if the crawl was forced to stop or its reader has gone."""
        terminal = self._terminal

        def connect(crawler: Crawler) -> None:
            errors = _Errors(crawler, terminal, show=not self._logs_here)
            logging.root.addHandler(errors)
            cleanup.callback(logging.root.removeHandler, errors)
            crawler.signals.connect(terminal.open, signals.spider_opened)
            crawler.signals.connect(terminal.on_pipe_closed, pipe_closed)
            if watch:
                watch(crawler)

        with ExitStack() as cleanup:
            cleanup.callback(terminal.close)
            crawler = crawl(self._settings, args, connect)
        if terminal.is_pipe_closed or not crawler:
            return None
        return health_of(crawler).collector.report()

    def show_report(self, lines: list[str]) -> None:
        if not self._logs_here:
            first, *rest = lines
            for line in f"{first} in {self._terminal.seconds:.1f} s", *rest:
                self._terminal.say(line)


def crawl_from_script(definition: Definition, overrides: Mapping[str, Any]) -> None:
    """Crawl in this process, since the definition's functions change the script's own objects.

    The process is left as it was, so that the script can go on or crawl again.
    """
    # A Twisted reactor can be started only once.
    shown = ShownCrawl(with_overrides(Settings({"TWISTED_REACTOR_ENABLED": False}), overrides))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    level = logging.root.level
    try:
        report = shown.run({"definition": definition})
    finally:
        logging.root.setLevel(level)
        for number, handler in handlers.items() if in_main_thread() else ():
            signal.signal(number, handler)
    if not report:
        raise RunFailed(failed_report([("shutdown", "the crawl was stopped before its end")]))
    shown.show_report(report_lines(report))
    if not report["healthy"]:
        raise RunFailed(report)


class _Errors(logging.Handler):
    """Shows the first errors that the closing report would not explain, and long waits."""

    def __init__(self, crawler: Crawler, terminal: Terminal, show: bool) -> None:
        super().__init__(logging.WARNING)
        self._crawler = crawler
        self._terminal = terminal
        self._show = show
        self._shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if record.levelno < logging.ERROR:
            # Without it, a long wait would look like a hang.
            if self._show and record.name == throttling.__name__:
                self._terminal.say(f"warning: {record.getMessage()}")
        elif self._show and not record.name.startswith(_REPORTED):
            text = f"{type(error).__name__}: {error}" if error else record.getMessage()
            if text not in self._shown and len(self._shown) < _ERRORS_SHOWN:
                self._shown.add(text)
                spider = self._crawler.spider
                if isinstance(spider, DefinitionSpider):
                    text = spider.unstored_secrets().mask(text)
                self._terminal.say(f"error: {text}")
