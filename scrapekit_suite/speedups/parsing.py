"""Reads pages, on a second core once that is worth a process."""

import asyncio
import logging
import os
import pickle
import socket
import subprocess
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from scrapekit_suite.core.children import child_command, child_environment
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.settings import TUNING
from scrapekit_suite.speedups import parsing_worker

logger = logging.getLogger(__name__)

# A crawl that mostly waits for its site never starts a helper.
_PAGES_BEFORE_HELP = 50
_BUSY_SHARE = 0.05
# With more than this waiting for the helper, the crawl has time to read a page itself.
_BACKLOG_PAGES = 48
_BACKLOG_BYTES = 3_000_000


class Reader:
    """The results are the same wherever a page is read. If the helper dies, the crawl goes on."""

    def __init__(
        self, crawler: Crawler, definition: Definition, is_seen: Callable[[str, int], bool]
    ) -> None:
        """A link that `is_seen` knows, by its URL and depth, may be left out of the results."""
        self._crawler = crawler
        self._is_seen = is_seen
        self._definition = definition
        is_portable = definition.rebuild is not None and not definition.reads_in_browser
        self._may_start = TUNING.read(crawler.settings) and is_portable and _has_spare_core()
        self._pages = 0
        self._began = self._busy = 0.0
        self._task: asyncio.Task[None] | None = None
        self._helper: asyncio.StreamWriter | None = None
        self._backlog: deque[tuple[asyncio.Future[Any], int]] = deque()
        self._backlog_bytes = 0
        self.pages_helped = 0
        crawler.signals.connect(self._on_closed, signals.spider_closed)
        if self._may_start and _is_in_a_hurry(crawler.settings):
            self._start_helper()

    async def read(self, download: Download) -> list[Any]:
        size = len(download.body)
        has_room = len(self._backlog) < _BACKLOG_PAGES and self._backlog_bytes < _BACKLOG_BYTES
        if self._helper and has_room and not self._helper.is_closing():
            answer = asyncio.get_running_loop().create_future()
            self._backlog.append((answer, size))
            self._backlog_bytes += size
            self._helper.write(pickle.dumps(download))
            if results := await answer:
                self.pages_helped += 1
                others, links = results
                new = (link for link in links if not self._is_seen(*link))
                return [*others, *(Visit(url, depth=depth) for url, depth in new)]
        began = time.perf_counter()
        found = self._definition.read(download.page())
        if self._may_start:
            self._consider_help(began)
        return found

    async def _on_closed(self) -> None:
        self._crawler.stats.set_value("scrapekit/pages_read_by_helper", self.pages_helped)
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def _consider_help(self, began: float) -> None:
        now = time.perf_counter()
        self._began = self._began or began
        self._busy += now - began
        self._pages += 1
        if self._pages >= _PAGES_BEFORE_HELP and self._busy > _BUSY_SHARE * (now - self._began):
            self._start_helper()

    def _start_helper(self) -> None:
        """It is started here and now, so that it loads while this process goes on."""
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:  # `CrawlerProcess` makes its spiders before it has a loop
            return
        self._may_start = False
        try:
            self._task = loop.create_task(self._run_helper(*_spawn(self._definition)))
        except OSError as error:
            logger.warning("Going on without the helper process: %r", error)

    async def _run_helper(self, ours: socket.socket, process: subprocess.Popen[bytes]) -> None:
        try:
            try:
                await self._converse(ours)
            finally:
                process.kill()
                process.wait()
        except (OSError, EOFError) as error:
            logger.warning("Going on without the helper process: %r", error)
        finally:
            self._helper = None
            while self._backlog:
                self._settle(None)

    async def _converse(self, ours: socket.socket) -> None:
        incoming, outgoing = await asyncio.open_unix_connection(sock=ours, limit=2**20)
        try:
            await _receive(incoming)
            self._helper = outgoing
            # A crawl that could not begin sends no signal.
            while self._crawler.crawling:
                self._settle(await _receive(incoming))
        finally:
            outgoing.transport.abort()

    def _settle(self, found: parsing_worker.Sorted | None) -> None:
        answer, size = self._backlog.popleft()
        self._backlog_bytes -= size
        if not answer.done():
            answer.set_result(found)


def _is_in_a_hurry(settings: BaseSettings) -> bool:
    """Whether the user has asked for a pace at which reading pages is what holds a crawl up."""
    limits = map(settings.getint, ("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN"))
    return min(limits) >= 16 and not settings.getfloat("DOWNLOAD_DELAY")


def _has_spare_core() -> bool:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0)) > 1
    return os.name == "posix" and (os.cpu_count() or 1) > 1


def _spawn(definition: Definition) -> tuple[socket.socket, subprocess.Popen[bytes]]:
    ours, theirs = socket.socketpair()
    ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BACKLOG_BYTES)
    with theirs:
        process = subprocess.Popen(
            child_command(parsing_worker.__name__, str(theirs.fileno())),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            env=child_environment(),
        )
    ours.sendall(pickle.dumps(definition.rebuild))
    return ours, process


async def _receive(incoming: asyncio.StreamReader) -> Any:
    (length,) = parsing_worker.LENGTH.unpack(await incoming.readexactly(parsing_worker.LENGTH.size))
    return pickle.loads(await incoming.readexactly(length))
