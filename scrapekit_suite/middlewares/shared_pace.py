"""Holds all the workers that share a Redis to one pace for each host."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self
from uuid import uuid4
from weakref import WeakValueDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from scrapekit_suite.bridge import PASSAGE, RENDER
from scrapekit_suite.jobs import scripts
from scrapekit_suite.jobs.scheduler import job_of
from scrapekit_suite.jobs.shared import SharedStore
from scrapekit_suite.jobs.store import StoreError
from scrapekit_suite.middlewares.politeness import Pace, host_paused, pace_of

# How often to ask whether another worker has left a place, and whether the crawl is stopping.
_POLL_SECONDS = 0.02
_LONGEST_SLEEP = 0.5


class SharedPace:
    # After the HTTP cache (900), whose answers cost the host nothing.
    PRIORITY = 940

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._job = job_of(crawler)
        store = self._job.ledger.store
        assert isinstance(store, SharedStore)
        self._server = store.server
        self._life = math.ceil(store.lease_seconds * 1000)
        # For each request that has a place: the host's key in Redis, and its token there.
        self._places: dict[Request, tuple[str, str]] = {}
        # Only one request for each host waits on Redis.
        self._lines: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._has_left = asyncio.Event()
        self._errands: set[asyncio.Task[None]] = set()
        crawler.signals.connect(self._on_opened, signals.spider_opened)
        crawler.signals.connect(self._on_closed, signals.spider_closed)
        crawler.signals.connect(self._leave, signals.request_left_downloader)
        crawler.signals.connect(self._on_paused, host_paused)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        # A rendered page's navigation passes here by itself.
        if RENDER in request.meta and PASSAGE not in request.meta:
            return
        pace = pace_of(self._crawler, request)
        async with self._lines.setdefault(pace.key, asyncio.Lock()):
            try:
                self._places[request] = await self._take_place(pace)
            except StoreError as error:
                self._job.fail(error)
                raise IgnoreRequest("the crawl is stopping") from None

    def process_response(self, request: Request, response: Response) -> Response:
        self._leave(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._leave(request)

    async def _take_place(self, pace: Pace) -> tuple[str, str]:
        keys, token = _keys(pace.key), uuid4().hex
        args = token, pace.concurrency, math.ceil(pace.delay * 1000), self._life
        while self._crawler.engine.running:
            self._has_left.clear()
            wait = await self._job.line.call(self._server.call, scripts.TAKE_PLACE, keys, *args)
            if not wait:
                return keys[0], token
            with suppress(TimeoutError):
                async with asyncio.timeout(
                    _POLL_SECONDS if wait < 0 else min(wait / 1000, _LONGEST_SLEEP)
                ):
                    await self._has_left.wait()
        raise IgnoreRequest("the crawl is stopping")

    def _leave(self, request: Request) -> None:
        if place := self._places.pop(request, None):
            self._tell(self._server.call, scripts.LEAVE_PLACE, place[:1], place[1])
            self._has_left.set()

    def _on_paused(self, key: str, seconds: float) -> None:
        self._tell(self._server.call, scripts.PAUSE, _keys(key)[1:], math.ceil(seconds * 1000))

    def _tell(self, function: Callable[..., Any], *args: Any) -> None:
        async def tell() -> None:
            with suppress(StoreError):  # places run out by themselves
                await self._job.line.call(function, *args)

        self._errands.add(errand := asyncio.create_task(tell()))
        errand.add_done_callback(self._errands.discard)

    def _on_opened(self) -> None:
        self._keeper = asyncio.create_task(self._keep_places())

    async def _keep_places(self) -> None:
        while True:
            await asyncio.sleep(self._life / 5000)
            if self._places:
                keys, tokens = zip(*self._places.values(), strict=True)
                self._tell(self._server.call, scripts.KEEP_PLACES, keys, self._life, *tokens)

    async def _on_closed(self) -> None:
        self._keeper.cancel()
        await asyncio.wait([self._keeper, *self._errands])


def _keys(host: str) -> list[str]:
    """Not the run's own: two runs on one site together keep to its pace."""
    return [f"scrapekit-host:{{{host}}}:{name}" for name in ("places", "turn")]
