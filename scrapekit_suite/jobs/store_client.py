"""Calls to a store from the event loop."""

import asyncio
import logging
import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TypeVar, TypeVarTuple

from scrapekit_suite.jobs.store import Store, StoreAwayError

logger = logging.getLogger("scrapekit.job")

_T = TypeVar("_T")
_Args = TypeVarTuple("_Args")
_RETRY_SECONDS = 0.25


def call_when_there(
    store: Store, timeout: float, function: Callable[[*_Args], _T], *args: *_Args
) -> _T:
    """Call a store, and wait for it if it is away. It blocks, so it is for before the crawl."""
    with suppress(StoreAwayError):
        return function(*args)
    deadline, is_told = time.monotonic() + timeout, False
    with _stop_signals() as heard:
        while True:
            try:
                return function(*args)
            except StoreAwayError as error:
                if heard or time.monotonic() >= deadline:
                    raise
                if not is_told:
                    logger.error("Waiting to join %s: %s", store.place, error)
                    is_told = True
            time.sleep(_RETRY_SECONDS)


@contextmanager
def _stop_signals() -> Iterator[list[int]]:
    """Collect the signals to stop, which Scrapy hears only once its event loop runs."""
    heard: list[int] = []
    with ExitStack() as restore:
        with suppress(ValueError):  # it is not the main thread
            for number in signal.SIGINT, signal.SIGTERM:
                before = signal.signal(number, lambda number, _: heard.append(number))
                restore.callback(signal.signal, number, before)
        yield heard


class StoreClient:
    """Calls a store. A shared one is called from a thread, and is waited for when it is away."""

    def __init__(self, store: Store, timeout: Callable[[], float]) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1, "job") if store.is_shared else None
        self._timeout = timeout
        # A store that has been away may have lost its last commits.
        self.outages = 0
        self._away_since: float | None = None
        self._given_up = ""

    async def call(self, function: Callable[[*_Args], _T], *args: *_Args) -> _T:
        if not self._thread:
            return function(*args)
        attempt = partial(self._try, lambda: function(*args))
        while True:
            try:
                return await asyncio.wrap_future(self._thread.submit(attempt))
            except StoreAwayError:
                if self._given_up:
                    raise
                await asyncio.sleep(_RETRY_SECONDS)

    def _try(self, function: Callable[[], _T]) -> _T:
        # Of a store that does not answer, each queued call would wait out its own timeout.
        if self._given_up:
            raise StoreAwayError(self._given_up)
        try:
            result = function()
        except StoreAwayError as error:
            self.outages += 1
            if self._away_since is None:
                self._away_since = time.monotonic()
                logger.error("Waiting for %s: %s", self._store.place, error)
            if time.monotonic() - self._away_since >= self._timeout():
                self._given_up = str(error) or "it does not answer"
            raise
        self._away_since = None
        return result

    def close(self) -> None:
        if self._thread:
            self._thread.shutdown()
        self._store.close()
