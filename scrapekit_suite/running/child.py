"""The process in which `run` crawls. It sends the items to its parent, no faster than it reads."""

import asyncio
import pickle
import socket
import threading
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler

from scrapekit_suite._scrapy import wake_engine
from scrapekit_suite.core.errors import CrawlError, DefinitionError, described
from scrapekit_suite.core.model import KeyedItem
from scrapekit_suite.core.report import failed_report
from scrapekit_suite.core.worker_process import LENGTH, connect_to_parent
from scrapekit_suite.extensions.feedexport import pipe_closed
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.extensions.saving import saving_of
from scrapekit_suite.running.crawling import crawl, project_settings
from scrapekit_suite.running.protocol import CrawlOrder
from scrapekit_suite.spiders import SuiteSpider
from scrapekit_suite.storage.sink import Envelope

_BATCH_ITEMS = 50
_BATCH_SECONDS = 0.02
# With this many batches unread, the crawl waits.
_BATCHES_AHEAD = 4
_PRIORITY = 100


def serve(descriptor: int) -> None:
    connection = connect_to_parent(descriptor)
    sink = ParentSink(connection)
    try:
        with connection.makefile("rb") as incoming:
            order: CrawlOrder = pickle.load(incoming)
        sink.send_last(_crawl(order, sink))
    except DefinitionError as error:
        sink.send_last(error)
    except Exception as error:
        sink.send_last(CrawlError(f"the crawl could not start: {described(error)}"))


def _crawl(order: CrawlOrder, sink: "ParentSink") -> dict[str, Any]:
    class PacedSpider(SuiteSpider):
        async def start(self) -> AsyncIterator[Any]:
            # A flow's items come from here, even while the engine is paused.
            async for output in super().start():
                yield output
                await sink.has_room.wait()

    # As on the command line, a project's own feeds are not written.
    settings = project_settings({"FEEDS": {}, **order.settings})
    definition = order.definition if isinstance(order.definition, str) else order.definition()
    crawler = crawl(settings, {**order.args, "definition": definition}, sink.watch, PacedSpider)
    if not crawler:
        return failed_report([("shutdown", "the crawl was stopped before its end")])
    return health_of(crawler).collector.report()


class ParentSink:
    """The sink that is the parent process. Threads use the socket, so the crawl never blocks."""

    def __init__(self, connection: socket.socket) -> None:
        self.has_room = asyncio.Event()
        self.has_room.set()
        self._connection = connection
        self._sending = ThreadPoolExecutor(1)
        self._batch: list[bytes] = []
        self._timer: asyncio.TimerHandle | None = None
        self._unread = 0
        self._has_reader = True
        self._is_committed = False

    def watch(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self._on_opened, signals.spider_opened)

    async def write(self, batch: Sequence[Envelope]) -> None:
        for envelope in batch:
            item = envelope.item
            # Now, since a later sink or a signal's handler may change it.
            self._batch.append(pickle.dumps(dict(item) if type(item) is KeyedItem else item))
        if len(self._batch) >= _BATCH_ITEMS:
            self._send_batch()
        elif not self._timer:
            self._timer = self._loop.call_later(_BATCH_SECONDS, self._send_batch)
        await self.has_room.wait()

    async def commit(self, healthy: bool) -> None:
        self._is_committed = True
        self._send_batch()

    def send_last(self, message: object) -> None:
        self._sending.submit(self._send, message)
        self._sending.shutdown()

    def _on_opened(self) -> None:
        self._loop = asyncio.get_running_loop()
        saving_of(self._crawler).add(self, _PRIORITY, "sink", name=None)
        threading.Thread(target=self._listen, daemon=True).start()

    def _send_batch(self) -> None:
        if self._timer:
            self._timer.cancel()
        batch, self._batch, self._timer = self._batch, [], None
        if batch and self._has_reader:
            self._sending.submit(self._send, batch)
            self._count_unread(1)

    def _count_unread(self, change: int) -> None:
        self._unread += change
        engine = self._crawler.engine
        if self._has_reader and self._unread >= _BATCHES_AHEAD:
            self.has_room.clear()
            engine.pause()
        elif not self.has_room.is_set():
            self.has_room.set()
            engine.unpause()
            wake_engine(self._crawler)

    def _on_reader_gone(self) -> None:
        self._has_reader = False
        if not self._is_committed:
            self._crawler.signals.send_catch_log(pipe_closed)
            health_of(self._crawler).health.is_given_up = True
            # As a failure, so that a part of the items replaces no whole file.
            health_of(self._crawler).stop("shutdown", "the reader of the items has gone")
        self._count_unread(0)

    def _listen(self) -> None:
        with suppress(RuntimeError):  # the event loop has closed
            with suppress(OSError):
                while marks := self._connection.recv(1024):
                    self._loop.call_soon_threadsafe(self._count_unread, -len(marks))
            self._loop.call_soon_threadsafe(self._on_reader_gone)

    def _send(self, message: object) -> None:
        data = pickle.dumps(message)
        with suppress(OSError):  # the reader has gone, which `_listen` hears of
            self._connection.sendall(LENGTH.pack(len(data)) + data)
