"""Scrapy's downloader, made to wait where a host asks for it, and before a retry."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scrapy import Request, Spider
from scrapy.core.downloader import Slot
from scrapy.core.engine import EngineState
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.httpobj import urlparse_cached
from twisted.internet.defer import Deferred

from scrapekit_suite._scrapy import slot_of, wake_engine
from scrapekit_suite.components import request_held
from scrapekit_suite.exceptions import HostUnavailableError, WithdrawnError
from scrapekit_suite.middlewares.backoff import Backoff
from scrapekit_suite.scheduling import SharedDownloader, is_scheduled

_POLL_SECONDS = 0.2


@dataclass(slots=True)
class HostLimits:
    """What a host has asked for. It holds whichever download slots its requests are in."""

    crawl_delay: float = 0
    # These two are on the monotonic clock.
    last_sent: float = field(default_factory=time.monotonic)
    paused_until: float = 0
    # From a pause until the next good response, requests go one at a time.
    is_probing: bool = False
    # Why nothing more is asked of the host.
    given_up: str = ""
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    def check(self) -> None:
        if self.given_up:
            raise HostUnavailableError(self.given_up)


class Pace(NamedTuple):
    """How fast requests may go to the host, or the download slot, that `key` names."""

    key: str
    concurrency: int
    delay: float


class PoliteDownloader(SharedDownloader):
    """Keeps to each host's limits, and backs off before retries. Ctrl-C ends every wait."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # Only of the hosts that have asked for something.
        self.limits: dict[str, HostLimits] = {}
        # When each request that is being transferred was sent.
        self.sent_at: dict[Request, float] = {}
        self._backoff = Backoff(crawler)
        self._stopping: asyncio.Task[None] | None = None

    @property
    def is_stopping(self) -> bool:
        return self.crawler.engine.state is EngineState.SPIDER_CLOSING

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        result: Deferred[Any] = super().fetch(request)
        result.addCallback(self._hold_if_early, request)
        return result

    async def transfer(
        self, request: Request, slot: Slot, send: Callable[[], Awaitable[Response]]
    ) -> Response:
        self.recount(request)
        limits = self.limits.get(host_name(request)) if self.limits else None
        if limits:
            async with limits.turn:
                await self._wait_for_host(limits, slot)
                if limits.is_probing:
                    return await self._send(request, send)
        return await self._send(request, send)

    def close(self) -> None:
        super().close()
        if self._stopping:
            self._stopping.cancel()

    async def _send(self, request: Request, send: Callable[[], Awaitable[Response]]) -> Response:
        self.sent_at[request] = time.monotonic()
        try:
            response = await send()
        finally:
            self.sent_at.pop(request, None)
        self._backoff.note_response(request, response)
        return response

    async def _wait_for_host(self, limits: HostLimits, slot: Slot) -> None:
        # The slot's delay counts too, or those that a pause has held would go all at once.
        least_slot_delay = slot.delay * (1 - slot.jitter)
        while True:
            limits.check()
            gap = max(limits.crawl_delay, least_slot_delay)
            seconds = max(limits.last_sent + gap, limits.paused_until) - time.monotonic()
            if seconds <= 0:
                break
            if self.is_stopping:
                raise WithdrawnError
            await self._sleep(seconds)
        limits.last_sent = time.monotonic()

    def _hold_if_early(
        self, result: Response | Request, request: Request
    ) -> Response | Request | Deferred[Request]:
        if isinstance(result, Request) and (seconds := self._backoff.seconds(request, result)):
            return deferred_from_coro(self._hold(result, seconds))
        return result

    async def _hold(self, request: Request, seconds: float) -> Request:
        """Keep a retry or a redirect from the scheduler for a while.

        Scrapy's `delay` meta key would keep one of the CONCURRENT_REQUESTS, and outlast Ctrl-C.
        """
        self.crawler.signals.send_catch_log(request_held, request=request)
        wake_engine(self.crawler)
        await self._sleep(seconds)
        if self.is_stopping and not is_scheduled(request):
            raise WithdrawnError
        return request

    async def _sleep(self, seconds: float) -> None:
        if not self._stopping:
            self._stopping = asyncio.create_task(self._wait_until_stopping())
        await asyncio.wait([self._stopping], timeout=seconds)

    async def _wait_until_stopping(self) -> None:
        # A stopping crawl waits for all its requests, and no signal says that it has begun.
        while not self.is_stopping:
            await asyncio.sleep(_POLL_SECONDS)


def host_name(request: Request) -> str:
    return urlparse_cached(request).hostname or ""


def pace_of(crawler: Crawler, request: Request) -> Pace:
    """Return the limits on a request. Past the robots.txt middleware, they include its delay."""
    key, slot = slot_of(crawler, request)
    downloader, host = crawler.engine.downloader, host_name(request)
    if isinstance(downloader, PoliteDownloader) and host in downloader.limits:
        return Pace(host, slot.concurrency, max(slot.delay, downloader.limits[host].crawl_delay))
    return Pace(key, slot.concurrency, slot.delay)
