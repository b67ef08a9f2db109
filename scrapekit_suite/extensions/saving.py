"""Feeds a run's items to its sinks, and commits them when the run has its verdict."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.misc import build_from_crawler

from scrapekit_suite.components import Component
from scrapekit_suite.core.digest import digest
from scrapekit_suite.core.errors import DefinitionError, StoreError, bad_setting, described
from scrapekit_suite.core.health import Fact
from scrapekit_suite.extensions.health import health_of, run_ending
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.settings import SINKS
from scrapekit_suite.storage.appends import Notes
from scrapekit_suite.storage.sink import Envelope
from scrapekit_suite.storage.threaded import ThreadedSink

_Sink = Any  # `Sink`, with coroutines for methods


class ItemLog(Notes, Protocol):
    """Where a job keeps its items until it ends. Its methods raise `StoreError`."""

    # Tells the job from any other.
    id: str

    @property
    def is_due(self) -> bool:
        """Whether its items are to be saved now. An interrupted job just ends."""

    def keep(self, item: Any, result: Envelope) -> None:
        """Take an item that has passed the pipelines, with what they made of it."""

    def envelopes(self, after: int) -> AsyncIterator[tuple[int, list[Envelope]]]:
        """Yield the position and the items of each page."""

    def facts(self, kind: str) -> AsyncIterator[Fact]:
        """Yield the facts of one kind that any process has told its `Health`."""

    async def set_note_once(self, name: str, value: str) -> str:
        """Set a note unless another process has, and return what it then says."""

    def turn(self) -> AbstractAsyncContextManager[None]:
        """Wait until no other worker is saving, and keep them waiting."""

    def fail(self, error: Exception) -> None:
        """Fail the run, since the job cannot be used."""


@dataclass
class _Destination:
    sink: _Sink
    priority: int
    # The check that fails if it does.
    check: str
    # Where a job notes how much of its log the sink has. Without one, it gets all each time.
    note: str | None
    takes_unchanged: bool
    position: int = 0
    has_failed: bool = False


class SavingExtension(Component):
    """Sinks get each item from the pipelines or, in a job, from its log when the process ends."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.log: ItemLog | None = None
        self._destinations: list[_Destination] = []
        with told_as_load_error(crawler.settings):
            for kind, priority in (SINKS.read(crawler.settings) or {}).items():
                with suppress(NotConfigured):
                    self._build(kind, priority)
        crawler.signals.connect(self._on_ending, run_ending)

    @property
    def has_sinks(self) -> bool:
        return bool(self._destinations)

    def add(self, sink: _Sink, priority: int, check: str, name: str | None) -> None:
        """Add a sink whose methods are coroutines. Lower priorities are committed first."""
        note = name and f"saved:{digest(name)}"
        takes_unchanged = getattr(sink, "takes_unchanged", False)
        self._destinations.append(_Destination(sink, priority, check, note, takes_unchanged))
        self._destinations.sort(key=lambda destination: destination.priority)

    async def write(self, envelope: Envelope) -> None:
        for destination in self._destinations:
            await self._write(destination, [envelope])

    def _build(self, kind: Any, priority: int) -> None:
        check = getattr(kind, "check", "sink")
        build = partial(build_from_crawler, kind, self.crawler)
        try:
            if inspect.iscoroutinefunction(kind.write):
                sink = wrapped = build()
            else:
                wrapped = ThreadedSink(build, partial(self._fail, check))
                sink = wrapped.sink
        except (DefinitionError, NotConfigured):
            raise
        except Exception as error:
            message = f"the sink {kind.__name__} cannot be used: {described(error)}"
            raise bad_setting(message, f"correct it, or take it out of {SINKS.name}") from error
        self.add(wrapped, priority, check, getattr(sink, "name", kind.__qualname__))

    async def _write(self, destination: _Destination, batch: list[Envelope]) -> None:
        """Once a sink has failed, so has the run. The items still go to the other sinks."""
        if not destination.takes_unchanged:
            batch = [envelope for envelope in batch if not envelope.is_unchanged]
        try:
            if batch and not destination.has_failed:
                await destination.sink.write(batch)
        except Exception as error:
            destination.has_failed = True
            self._fail(destination.check, error)

    async def _on_ending(self) -> None:
        async with AsyncExitStack() as turn:
            reached = 0
            if self.log and self.log.is_due and self._destinations:
                try:
                    reached = await self._replay(self.log, turn)
                except StoreError as error:
                    self.log.fail(error)
            for destination in self._destinations:
                if hasattr(destination.sink, "flush"):
                    await self._attempt(destination, destination.sink.flush)
            for destination in self._destinations:
                await self._attempt(destination, partial(self._commit, destination, reached))

    async def _replay(self, log: ItemLog, turn: AsyncExitStack) -> int:
        """Give each sink what it lacks of a job's log. Return the position of the last page."""
        resuming = [each.sink for each in self._destinations if hasattr(each.sink, "resume")]
        if any(each.note for each in self._destinations) or any(sink.appends for sink in resuming):
            await turn.enter_async_context(log.turn())
        for sink in resuming:
            await sink.resume(log)
        for destination in self._destinations:
            if destination.note:
                destination.position = int(await log.note(destination.note) or 0)
        reached = min(destination.position for destination in self._destinations)
        async for reached, batch in log.envelopes(reached):  # noqa: B020
            for destination in self._destinations:
                if reached > destination.position:
                    await self._write(destination, batch)
        return reached

    async def _commit(self, destination: _Destination, reached: int) -> None:
        health = health_of(self.crawler).health
        healthy = health.is_healthy
        notice = await destination.sink.commit(healthy)
        if notice:
            health.notices.append(str(notice))
        if self.log and destination.note and healthy and reached > destination.position:
            await self.log.set_note(destination.note, str(reached))

    async def _attempt(
        self, destination: _Destination, step: Callable[[], Awaitable[None]]
    ) -> None:
        try:
            await step()
        except Exception as error:
            self._fail(destination.check, error)

    def _fail(self, check: str, error: Exception) -> None:
        health_of(self.crawler).stop(check, f"the items could not all be saved: {described(error)}")


def saving_of(crawler: Crawler) -> SavingExtension:
    saving = crawler.get_extension(SavingExtension)
    assert saving, "the suite needs its saving extension"
    return saving
