"""Holds all the workers that share a Redis to one pace for each host."""

import asyncio
import math
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any
from uuid import uuid4

import orjson
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from scrapekit_suite.components import Component
from scrapekit_suite.convert import NAVIGATION, RENDER
from scrapekit_suite.core.errors import StoreError
from scrapekit_suite.jobs.job import job_of
from scrapekit_suite.jobs.stores import redis_scripts
from scrapekit_suite.jobs.stores.redis import RedisStore
from scrapekit_suite.middlewares.slots import Pace, pace_of
from scrapekit_suite.middlewares.throttling import host_paused

# How often to ask whether another worker has left a place, and whether the crawl is stopping.
_POLL_SECONDS = 0.02
_LONGEST_SLEEP = 0.5


@dataclass(slots=True)
class _HostQueue:
    """The requests that wait for one host, and the tokens of those that are done with it."""

    pace: Pace
    waiting: deque[tuple[str, Request, asyncio.Future[None]]] = field(default_factory=deque)
    finished: list[str] = field(default_factory=list)
    changed: asyncio.Event = field(default_factory=asyncio.Event)


class SharedPaceMiddleware(Component):
    """Makes each request wait for one of its host's places, which are kept in Redis."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._job = job_of(crawler)
        store = self._job.log.store
        assert isinstance(store, RedisStore)
        self._server = store.server
        self._lease_milliseconds = math.ceil(store.lease_seconds * 1000)
        # Each request that has a place, with its token in Redis.
        self._places: dict[Request, tuple[Pace, str]] = {}
        self._queues: dict[str, _HostQueue] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        crawler.signals.connect(self._on_opened, signals.spider_opened)
        crawler.signals.connect(self._on_closed, signals.spider_closed)
        crawler.signals.connect(self._leave, signals.request_left_downloader)
        crawler.signals.connect(self._on_paused, host_paused)

    async def process_request(self, request: Request) -> None:
        # A rendered page's navigation passes here by itself.
        if RENDER in request.meta and NAVIGATION not in request.meta:
            return
        pace = pace_of(self.crawler, request)
        turn = asyncio.get_running_loop().create_future()
        queue = self._queue_for(pace)
        queue.pace = pace
        queue.waiting.append((uuid4().hex, request, turn))
        await turn

    def process_response(self, request: Request, response: Response) -> Response:
        self._leave(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._leave(request)

    def _leave(self, request: Request) -> None:
        if request in self._places:
            pace, token = self._places.pop(request)
            self._queue_for(pace).finished.append(token)

    def _queue_for(self, pace: Pace) -> _HostQueue:
        queue = self._queues.get(pace.key)
        if not queue:
            queue = self._queues[pace.key] = _HostQueue(pace)
            self._run_in_background(self._serve(queue))
        queue.changed.set()
        return queue

    async def _serve(self, queue: _HostQueue) -> None:
        """Trade one host's places, in one call for all requests since the last call."""
        try:
            while queue.finished or (queue.waiting and self.crawler.engine.running):
                queue.changed.clear()
                seconds = await self._trade(queue)
                if queue.waiting:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(queue.changed.wait(), seconds)
        except StoreError as error:
            # Places run out by themselves.
            if queue.waiting:
                self._job.fail(error)
        finally:
            del self._queues[queue.pace.key]
            for _, _, turn in queue.waiting:
                if not turn.done():
                    turn.set_exception(IgnoreRequest("the crawl is stopping"))

    async def _trade(self, queue: _HostQueue) -> float:
        """Give back the finished places and ask for new ones. Return when to ask again."""
        pace = queue.pace
        finished, queue.finished = queue.finished, []
        wanted = [token for token, _, _ in islice(queue.waiting, pace.concurrency)]
        terms = orjson.dumps(
            [
                finished,
                wanted,
                pace.concurrency,
                math.ceil(pace.delay * 1000),
                self._lease_milliseconds,
            ]
        )
        granted, wait = await self._job.client.call(
            self._server.call, redis_scripts.TRADE_PLACES, _keys(pace.key), terms
        )
        for _ in range(granted):
            token, request, turn = queue.waiting.popleft()
            if turn.done():
                queue.finished.append(token)
            else:
                self._places[request] = pace, token
                turn.set_result(None)
        return float(min(wait / 1000, _LONGEST_SLEEP) or _POLL_SECONDS)

    def _on_paused(self, key: str, seconds: float) -> None:
        self._tell_redis(
            self._server.call, redis_scripts.PAUSE, _keys(key)[1:], math.ceil(seconds * 1000)
        )

    def _tell_redis(self, function: Callable[..., Any], *args: Any) -> None:
        async def tell() -> None:
            with suppress(StoreError):  # places run out by themselves
                await self._job.client.call(function, *args)

        self._run_in_background(tell())

    def _run_in_background(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _on_opened(self) -> None:
        self._renewal = asyncio.create_task(self._renew_places())

    async def _renew_places(self) -> None:
        while True:
            await asyncio.sleep(self._lease_milliseconds / 5000)
            if self._places:
                paces, tokens = zip(*self._places.values(), strict=True)
                keys = [_keys(pace.key)[0] for pace in paces]
                self._tell_redis(
                    self._server.call,
                    redis_scripts.KEEP_PLACES,
                    keys,
                    self._lease_milliseconds,
                    *tokens,
                )

    async def _on_closed(self) -> None:
        self._renewal.cancel()
        await asyncio.wait([self._renewal, *self._tasks])


def _keys(host: str) -> list[str]:
    """Name a host's keys. They are shared, so two runs on one site together keep to its pace."""
    return [f"scrapekit-host:{{{host}}}:{name}" for name in ("places", "turn")]
