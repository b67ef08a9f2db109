"""Live progress on a terminal, with items and messages scrolling above it."""

import io
import os
import sys
import time
from typing import TYPE_CHECKING, Any

import click
from scrapy import Spider
from scrapy.extensions.feedexport import StdoutFeedStorage
from scrapy.settings import Settings

from scrapekit_suite.core.errors import printable
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.tally import counted
from scrapekit_suite.spiders import SuiteSpider

if TYPE_CHECKING:
    from rich.live import Live


class Terminal:
    """Shows how a crawl is going, in place of Scrapy's log."""

    def __init__(self, live: bool) -> None:
        self._quiet_log = live
        self._is_live = live and sys.stderr.isatty()
        self._live: Live | None = None
        self.is_pipe_closed = False
        self._began = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def carry_items(self, settings: Settings) -> None:
        """Items that share the terminal must go around the progress line, and show at once."""
        if not (self._is_live and sys.stdout.isatty()):
            return
        terminal = self

        class Screen(io.BytesIO):
            def write(self, data: Any) -> int:
                terminal._print(data.decode(errors="replace").rstrip("\r\n"))
                return len(data)

        class Storage(StdoutFeedStorage):
            def open(self, spider: Spider) -> Screen:
                return Screen()

        settings["FEED_STORAGES"]["stdout"] = Storage

    def open(self, spider: SuiteSpider) -> None:
        self._began = time.monotonic()
        if self._quiet_log:
            for problem in spider.compiled.warnings:
                click.echo(problem.render("warning"), err=True)
        if self._is_live:
            from rich.console import Console
            from rich.live import Live

            self._live = Live(
                get_renderable=lambda: self._progress(spider.health),
                console=Console(stderr=True, highlight=False),
                transient=True,
                redirect_stdout=False,
            )
            self._live.start(refresh=True)

    def on_pipe_closed(self) -> None:
        """End quietly when the items' reader has gone, as in `scrapekit run ... | head`."""
        self.is_pipe_closed = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def close(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def say(self, message: str) -> None:
        self._print(printable(message))

    def _print(self, text: str) -> None:
        if self._live:
            self._live.console.out(text)
        else:
            click.echo(text, err=True)

    def _progress(self, health: Health) -> str:
        rate = health.pages / max(self.seconds, 0.001)
        colour = "red" if health.failed.total else "dim"
        return (
            f"{counted(health.pages, 'page')}  [bold]{counted(health.items, 'item')}[/]  "
            f"[{colour}]{counted(health.failed.total, 'error')}[/]  {rate:,.1f} pages/s"
        )
