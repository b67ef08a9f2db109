"""The crawl behind `scrapekit run`: the suite spider, with a terminal in place of a log."""

import logging
import signal
import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click
from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.exceptions import UsageError
from scrapy.settings import Settings, default_settings
from scrapy.utils.project import get_project_settings

from scrapekit_suite._scrapy import feed_process_params_from_cli
from scrapekit_suite.addon import Addon
from scrapekit_suite.cli.common import say
from scrapekit_suite.cli.terminal import Terminal
from scrapekit_suite.components import definition_of
from scrapekit_suite.core.errors import CrawlError
from scrapekit_suite.core.expect import FailedCheck
from scrapekit_suite.core.model import Definition
from scrapekit_suite.exporters import offer_formats
from scrapekit_suite.extensions.feedexport import pipe_closed
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.middlewares import throttling
from scrapekit_suite.project import current_project
from scrapekit_suite.spiders import SuiteSpider

if TYPE_CHECKING:
    from scrapekit_suite.cli.preview import Preview

_ERRORS_SHOWN = 5
# The closing report already counts what these log.
_REPORTED = ("scrapekit_suite", "scrapy.downloadermiddlewares", "asyncio")


def crawl_settings(
    overrides: Mapping[str, str], append_to: Sequence[str], write_to: Sequence[str]
) -> Settings:
    checked = {name: _checked(name, text) for name, text in overrides.items()}
    # It puts this folder on the path, and says so plainly if the settings cannot be imported.
    current_project({})
    settings = _with_overrides(get_project_settings(), checked)
    offer_formats(settings)
    # Also with a database or a shared run: only a file takes the place of standard output.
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


def _checked(name: str, text: str) -> str:
    """Scrapy would meet a mistyped value deep in its start-up, with a traceback."""
    default, probe = getattr(default_settings, name, None), Settings({name: text})
    try:
        if name == "LOG_LEVEL":
            return logging.getLevelName(logging.getLevelNamesMapping()[text.upper()])
        if isinstance(default, bool) or (name.endswith("_ENABLED") and default in (0, 1)):
            probe.getbool(name)
        elif isinstance(default, int | float):
            probe.getfloat(name)
        elif isinstance(default, dict):
            probe.getdict(name)
    except (ValueError, TypeError, KeyError):
        example = "{}" if isinstance(default, dict) else default
        raise click.UsageError(f"{name} cannot be {text!r}: write it like {example}") from None
    return text


def _with_overrides(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    if not any(name.startswith("LOG_") for name in overrides):
        settings.set("LOG_ENABLED", False, "cmdline")
    settings.set("LOG_LEVEL", "INFO", "command")
    settings.setdict(dict(overrides), "cmdline")
    settings.setdefault_in_component_priority_dict("ADDONS", Addon, 100)
    return settings


def crawl_from_script(definition: Definition, overrides: Mapping[str, Any]) -> None:
    """Crawl, and leave the process as it was, so that a script can go on or crawl again."""
    # A Twisted reactor can be started only once.
    base = Settings({"TWISTED_REACTOR_ENABLED": False})
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    level = logging.root.level
    try:
        failed = crawl(_with_overrides(base, overrides), {"definition": definition})
    finally:
        logging.root.setLevel(level)
        for number, handler in handlers.items() if _in_main_thread() else ():
            signal.signal(number, handler)
    if failed:
        raise CrawlError("; ".join(check.message for check in failed))


def crawl(
    settings: Settings, args: Mapping[str, Any], preview: "Preview | None" = None
) -> list[FailedCheck]:
    """Run the crawl and show its report. What keeps it from starting is raised."""
    if preview:
        args = {"definition": preview.load(settings, args)}
    logs_here = settings.getbool("LOG_ENABLED") and not settings["LOG_FILE"]
    terminal = Terminal(live=not logs_here)
    terminal.carry_items(settings)
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(SuiteSpider)
    errors = _Errors(crawler, terminal, show=not logs_here)
    logging.root.addHandler(errors)
    crawler.signals.connect(terminal.open, signals.spider_opened)
    crawler.signals.connect(terminal.on_pipe_closed, pipe_closed)
    if preview:
        preview.watch(crawler)
    task = process.crawl(crawler, **args)
    try:
        process.start(install_signal_handlers=_in_main_thread())
    finally:
        terminal.close()
        logging.root.removeHandler(errors)
    if terminal.is_pipe_closed or not task.done() or task.cancelled():
        return [FailedCheck("shutdown", "the crawl was stopped before its end")]
    task.result()
    collector = health_of(crawler).collector
    if preview:
        preview.show()
    full = preview if preview and preview.is_full else None
    if not logs_here:
        first, *rest = (full or collector).report_lines()
        say("\n".join([f"{first} in {terminal.seconds:.1f} s", *rest]))
    return [] if full else list(collector.health.failed_checks())


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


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
                definition = definition_of(self._crawler)
                if definition:
                    text = definition.secrets.mask(text)
                self._terminal.say(f"error: {text}")
