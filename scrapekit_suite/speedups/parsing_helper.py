"""The crawl's end of the helper process: the pages that wait for it, and its restarts."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from contextlib import aclosing
from functools import partial

from scrapy.crawler import Crawler

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.time_limit import ran_out_of_time
from scrapekit_suite.core.worker import Worker, WorkerEndedError, WorkerError
from scrapekit_suite.speedups.parsing_limit import ReadingLimit, ReadingStoppedError
from scrapekit_suite.speedups.parsing_worker import PageParser, Parsed

logger = logging.getLogger(__name__)

# With more than this waiting for the helper, the crawl has time to read a page itself.
_BACKLOG_PAGES = 48
_BACKLOG_BYTES = 3_000_000


class Helper:
    """Reads pages in a worker, in the order that they are given."""

    def __init__(
        self, crawler: Crawler, rebuild: Callable[[], Definition], limit: ReadingLimit
    ) -> None:
        self._crawler = crawler
        self._limit = limit
        self._worker = Worker(partial(PageParser, rebuild, limit.seconds))
        self._task: asyncio.Task[None] | None = None
        self._backlog: deque[tuple[asyncio.Future[Parsed | None], Download]] = deque()
        self._backlog_bytes = 0
        self._is_ready = self._is_stopped = self._has_failed = False

    @property
    def has_room(self) -> bool:
        is_short = len(self._backlog) < _BACKLOG_PAGES and self._backlog_bytes < _BACKLOG_BYTES
        return self._is_ready and is_short

    def start(self) -> bool:
        """Start the process here and now, so that it loads while this one goes on."""
        if not self._task and not self._has_failed:
            try:
                loop = asyncio.get_running_loop()
                self._worker.start()
            except RuntimeError:  # `CrawlerProcess` makes its spiders before it has a loop
                return False
            except OSError as error:
                self._give_up(error)
            else:
                self._task = loop.create_task(self._run())
                self._task.add_done_callback(lambda _: self._worker.close())
        return not self._has_failed

    async def parse(self, download: Download) -> Parsed | None:
        """Return None if the crawl must read the page itself. Raise if its time has run out."""
        if self._is_stopped:
            raise ReadingStoppedError
        if not self._is_ready and not self.start():
            return None
        result: asyncio.Future[Parsed | None] = asyncio.get_running_loop().create_future()
        self._backlog.append((result, download))
        self._backlog_bytes += len(download.body)
        if self._is_ready:
            self._worker.submit(PageParser.parse, download)
        return await result

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _run(self) -> None:
        watching = asyncio.create_task(self._stop_when_asked())
        try:
            # A crawl that could not begin sends no signal.
            while self._crawler.crawling and not self._is_stopped:
                await self._run_process()
        except (OSError, WorkerError) as error:
            self._give_up(error)
        finally:
            watching.cancel()
            self._has_failed = True
            while self._backlog:
                self._settle(ReadingStoppedError() if self._is_stopped else None)

    async def _run_process(self) -> None:
        try:
            async with aclosing(self._worker.results()) as results:
                await anext(results)
                self._is_ready = True
                for _, download in self._backlog:
                    self._worker.submit(PageParser.parse, download)
                while self._crawler.crawling:
                    self._settle(await anext(results))
        except WorkerEndedError as error:
            if ran_out_of_time(error.status) and self._backlog:
                self._settle(self._limit.timeout_error())
            elif not self._is_stopped:
                raise
        finally:
            self._is_ready = False

    async def _stop_when_asked(self) -> None:
        """Scrapy waits for every page before it closes, so it must not be left waiting for one."""
        while True:
            oldest = self._backlog[0] if self._backlog else None
            await asyncio.sleep(self._limit.GRACE_SECONDS)
            if self._backlog and self._backlog[0] is oldest and self._limit.is_stopping():
                self._is_stopped = True
                self._worker.stop()

    def _settle(self, outcome: Parsed | ExtractionError | None) -> None:
        result, download = self._backlog.popleft()
        self._backlog_bytes -= len(download.body)
        if result.done():
            return
        if isinstance(outcome, ExtractionError):
            result.set_exception(outcome)
        else:
            result.set_result(outcome)

    def _give_up(self, error: Exception) -> None:
        self._has_failed = True
        logger.warning("Going on without the helper process: %r", error)
