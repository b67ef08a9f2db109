"""Holds all the workers that share a Redis to one pace for each host."""

import asyncio
import math
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Self
from uuid import uuid4

import orjson
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from scrapekit_suite.convert import NAVIGATION, RENDER
from scrapekit_suite.core.errors import StoreError
from scrapekit_suite.jobs.job import job_of
from scrapekit_suite.jobs.stores import redis_scripts
from scrapekit_suite.jobs.stores.redis import RedisStore
from scrapekit_suite.middlewares.throttling import Pace, host_paused, pace_of

# How often to ask whether another worker has left a place, and whether the crawl is stopping.
_POLL_SECONDS = 0.02
_LONGEST_SLEEP = 0.5


@dataclass(slots=True)
class _Line:
    """The requests that wait for one host, and the tokens of those that are done with it."""

    pace: Pace
    waiting: deque[tuple[str, Request, asyncio.Future[None]]] = field(default_factory=deque)
    left: list[str] = field(default_factory=list)
    news: asyncio.Event = field(default_factory=asyncio.Event)


class SharedPace:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._job = job_of(crawler)
        store = self._job.log.store
        assert isinstance(store, RedisStore)
        self._server = store.server
        self._life = math.ceil(store.lease_seconds * 1000)
        # Each request that has a place, with its token in Redis.
        self._places: dict[Request, tuple[Pace, str]] = {}
        self._lines: dict[str, _Line] = {}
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
        if RENDER in request.meta and NAVIGATION not in request.meta:
            return
        pace, turn = pace_of(self._crawler, request), asyncio.get_running_loop().create_future()
        line = self._line_for(pace)
        line.pace = pace
        line.waiting.append((uuid4().hex, request, turn))
        await turn

    def process_response(self, request: Request, response: Response) -> Response:
        self._leave(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._leave(request)

    def _leave(self, request: Request) -> None:
        if place := self._places.pop(request, None):
            pace, token = place
            self._line_for(pace).left.append(token)

    def _line_for(self, pace: Pace) -> _Line:
        if not (line := self._lines.get(pace.key)):
            line = self._lines[pace.key] = _Line(pace)
            self._begin(self._serve(line))
        line.news.set()
        return line

    async def _serve(self, line: _Line) -> None:
        """One call at a time for each host, for all who have come and gone since the last."""
        try:
            while line.left or (line.waiting and self._crawler.engine.running):
                line.news.clear()
                seconds = await self._trade(line)
                if line.waiting:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(line.news.wait(), seconds)
        except StoreError as error:
            # Places run out by themselves.
            if line.waiting:
                self._job.fail(error)
        finally:
            del self._lines[line.pace.key]
            for _, _, turn in line.waiting:
                if not turn.done():
                    turn.set_exception(IgnoreRequest("the crawl is stopping"))

    async def _trade(self, line: _Line) -> float:
        """Return how long to wait before the next."""
        pace, left, line.left = line.pace, line.left, []
        wanted = [token for token, _, _ in islice(line.waiting, pace.concurrency)]
        terms = orjson.dumps(
            [left, wanted, pace.concurrency, math.ceil(pace.delay * 1000), self._life]
        )
        got, wait = await self._job.client.call(
            self._server.call, redis_scripts.TRADE_PLACES, _keys(pace.key), terms
        )
        for _ in range(got):
            token, request, turn = line.waiting.popleft()
            if turn.done():
                line.left.append(token)
            else:
                self._places[request] = pace, token
                turn.set_result(None)
        return float(min(wait / 1000, _LONGEST_SLEEP) or _POLL_SECONDS)

    def _on_paused(self, key: str, seconds: float) -> None:
        self._tell(
            self._server.call, redis_scripts.PAUSE, _keys(key)[1:], math.ceil(seconds * 1000)
        )

    def _tell(self, function: Callable[..., Any], *args: Any) -> None:
        async def tell() -> None:
            with suppress(StoreError):  # places run out by themselves
                await self._job.client.call(function, *args)

        self._begin(tell())

    def _begin(self, work: Coroutine[Any, Any, None]) -> None:
        self._errands.add(errand := asyncio.create_task(work))
        errand.add_done_callback(self._errands.discard)

    def _on_opened(self) -> None:
        self._keeper = asyncio.create_task(self._keep_places())

    async def _keep_places(self) -> None:
        while True:
            await asyncio.sleep(self._life / 5000)
            if self._places:
                paces, tokens = zip(*self._places.values(), strict=True)
                keys = [_keys(pace.key)[0] for pace in paces]
                self._tell(self._server.call, redis_scripts.KEEP_PLACES, keys, self._life, *tokens)

    async def _on_closed(self) -> None:
        self._keeper.cancel()
        await asyncio.wait([self._keeper, *self._errands])


def _keys(host: str) -> list[str]:
    """Not the run's own: two runs on one site together keep to its pace."""
    return [f"scrapekit-host:{{{host}}}:{name}" for name in ("places", "turn")]
