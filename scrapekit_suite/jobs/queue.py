"""Leases tasks from the store, and commits what they gave."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from uuid import uuid4

from scrapekit_suite.jobs.log import HAS_TASKS_TO_REDO, JobLog
from scrapekit_suite.jobs.store_client import StoreClient
from scrapekit_suite.jobs.work import PAGE, Work, current_work

# While there is other work in hand, finished pages gather this long, and share a write.
_GATHER_SECONDS = 0.02
# How often a worker with room asks for work: at first, and when it has long found none.
_POLL_SECONDS = 0.01, 0.05
# Start URLs are read no further ahead than this.
_MOST_QUEUED = 10_000
_STARTS_AT_ONCE = 200


class TaskQueue:
    """One process's side of a job's queue."""

    def __init__(self, log: JobLog, client: StoreClient, lease_seconds: float) -> None:
        self._log, self._store, self._client = log, log.store, client
        self._renew_seconds = lease_seconds / 5
        self.take_page: Callable[[Work], None] = lambda _: None
        # How many more tasks are wanted, and whether some are waiting for their turn.
        self.room: Callable[[], int] = lambda: 0
        self.has_stock: Callable[[], bool] = lambda: False
        # Called when what this process remembers having seen may not be in the store.
        self.forget: Callable[[], None] = lambda: None
        self.held: dict[str, Work] = {}
        self.commits = 0
        # Whether no task is left, for any worker.
        self.is_over = False
        self._others: deque[Work] = deque()
        self._has_changed = asyncio.Event()
        self._loose = self._new_loose()
        self._finished: list[Work] = []
        self._news = asyncio.Event()
        self._is_stopping = False
        self._outages = 0
        self._renewed = time.monotonic()

    def current(self) -> Work:
        """Return the task that is being worked on, or else a place for what belongs to none."""
        work = current_work.get()
        return work if work and work.is_open else self.loose()

    def loose(self) -> Work:
        self.is_over = False
        self._news.set()
        return self._loose

    def finish(self, work: Work) -> None:
        work.is_open = False
        self.is_over = False
        self._finished.append(work)
        self._news.set()

    async def next_other(self) -> Work | None:
        """Wait for the next task that is not a page, or None once the job is over."""
        self._news.set()
        while not (self._others or self.is_over):
            self._has_changed.clear()
            await self._has_changed.wait()
        return self._others.popleft() if self._others else None

    async def room_for_starts(self) -> None:
        if len(self._loose.tasks) >= _STARTS_AT_ONCE:
            await asyncio.sleep(_GATHER_SECONDS)
            while await self._client.call(self._store.unsettled) > _MOST_QUEUED:
                await asyncio.sleep(_POLL_SECONDS[1])

    def wake(self) -> None:
        """Look for more tasks, since there may be room for them."""
        self._news.set()

    def stop(self) -> None:
        self._is_stopping = True
        self._news.set()

    async def run(self) -> None:
        """Lease and commit until `stop`, then give back what is unfinished. Raises `StoreError`."""
        pause = _POLL_SECONDS[0]
        while not self._is_stopping:
            self._news.clear()
            await self._commit()
            await self._renew()
            is_fed = await self._lease()
            if not self.held and not await self._client.call(self._store.unsettled):
                self.is_over = self._loose.is_empty and not self._finished
                self._has_changed.set()
            pause = _POLL_SECONDS[0] if is_fed else min(pause * 1.5, _POLL_SECONDS[1])
            with suppress(TimeoutError):
                async with asyncio.timeout(pause if self._store.is_shared else None):
                    await self._news.wait()
            # Start URLs come one at a time, and would each get a write of their own.
            if self.has_stock() or self._loose.tasks:
                await asyncio.sleep(_GATHER_SECONDS)
        await self._commit()
        if self.held:
            await self._client.call(self._store.release, list(self.held))

    async def _commit(self) -> None:
        done, self._finished = self._finished, []
        if not self._loose.is_empty:
            # First, since the start's own entry says that all the start URLs are queued.
            done.insert(0, self._loose)
            self._loose = self._new_loose()
        if not done:
            return
        if any(work.fails_the_run for work in done):
            await self._client.call(self._store.set_note, HAS_TASKS_TO_REDO, "true")
        if not await self._client.call(self._store.commit, [work.commit() for work in done]):
            self.forget()
        self.commits += len(done)
        for work in done:
            if work.lease:
                del self.held[work.lease.receipt]

    async def _renew(self) -> None:
        if self.held and time.monotonic() - self._renewed > self._renew_seconds:
            self._renewed = time.monotonic()
            await self._client.call(self._store.renew, list(self.held))

    async def _lease(self) -> bool:
        room = self.room()
        if room <= 0:
            return False
        has_suspect = any(work.lease and work.lease.deaths > 1 for work in self.held.values())
        leases = await self._client.call(self._store.lease, room, not has_suspect)
        if self._outages != self._client.outages:
            self._outages = self._client.outages
            self.forget()
        for lease in leases:
            # After a long stall, a worker may be offered what it still has in hand.
            if lease.receipt not in self.held:
                work = self.held[lease.receipt] = Work(self._log.codec, lease)
                self.is_over = False
                if work.kind == PAGE:
                    self.take_page(work)
                else:
                    self._others.append(work)
                    self._has_changed.set()
        return bool(leases)

    def _new_loose(self) -> Work:
        work = Work(self._log.codec, None, uuid4().hex)
        # No lease keeps it from counting twice when a commit is sent again, so a claim does.
        work.page = work.name
        return work
