"""Runs a sink that blocks on a thread of its own, and gathers its items into batches."""

import asyncio
import copy
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from itemadapter import is_item

from scrapekit_suite.storage.sink import Envelope, Sink

_BATCH_ITEMS = 250
_BATCH_CHARACTERS = 2**21
_FLUSH_SECONDS = 1
# With this many batches waiting, the crawl waits too.
_BACKLOG = 8


class ThreadedSink:
    """Gives a blocking sink its items at least once a second, while the crawl goes on."""

    def __init__(self, build: Callable[[], Sink], on_error: Callable[[Exception], None]) -> None:
        self._thread = ThreadPoolExecutor(1, "sink")
        # Some libraries, such as sqlite3, must be used from the thread that opened them.
        self.sink = self._thread.submit(build).result()
        self._on_error = on_error
        self._waiting: list[Envelope] = []
        self._characters = 0
        self._is_due = asyncio.Event()
        self._has_room = asyncio.Event()
        self._is_flushing = self._has_failed = False
        self._writing: asyncio.Task[None] | None = None

    async def write(self, batch: Sequence[Envelope]) -> None:
        if self._has_failed:
            return
        if not self._writing:
            self._writing = asyncio.create_task(self._keep_writing())
        for envelope in batch:
            self._waiting.append(replace(envelope, item=self._snapshot(envelope.item)))
        batches = max(len(self._waiting) / _BATCH_ITEMS, self._characters / _BATCH_CHARACTERS)
        if batches >= 1:
            self._is_due.set()
        if batches >= _BACKLOG:
            self._has_room.clear()
            await self._has_room.wait()

    async def flush(self) -> None:
        self._is_flushing = True
        self._is_due.set()
        if self._writing:
            await self._writing
        if hasattr(self.sink, "flush") and not self._has_failed:
            await self._call(self.sink.flush)

    async def commit(self, healthy: bool) -> str | None:
        try:
            notice: str | None = await self._call(self.sink.commit, healthy)
            return notice
        finally:
            self._thread.shutdown(wait=False)

    async def _keep_writing(self) -> None:
        try:
            while self._waiting or not self._is_flushing:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._is_due.wait(), _FLUSH_SECONDS)
                batch, self._waiting, self._characters = self._waiting, [], 0
                if not self._is_flushing:
                    self._is_due.clear()
                self._has_room.set()
                if batch:
                    await self._call(self.sink.write, batch)
        except Exception as error:
            self._has_failed = True
            self._has_room.set()
            self._on_error(error)

    async def _call(self, method: Callable[..., Any], *args: Any) -> Any:
        return await asyncio.wrap_future(self._thread.submit(method, *args))

    def _snapshot(self, value: Any) -> Any:
        """Copy an item, which its spider may change while it waits, and count its size."""
        if isinstance(value, str | bytes):
            self._characters += len(value)
            return value
        if isinstance(value, list):
            return [self._snapshot(member) for member in value]
        if isinstance(value, dict):
            duplicate = copy.copy(value)  # of the same class
            duplicate.update({name: self._snapshot(member) for name, member in value.items()})
            return duplicate
        return copy.deepcopy(value) if is_item(value) else value
