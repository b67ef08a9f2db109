"""`scrapekit_suite.run`: a crawl's items, as they come.

The crawl has a process of its own. So it starts afresh each time, leaves the caller's event loop,
log and signals alone, and is as fast as on the command line.
"""

import io
import os
import pickle
import socket
import threading
import weakref
from collections import deque
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from scrapekit_suite.core.errors import RunFailed, bad_setting
from scrapekit_suite.core.worker import ChildProcess
from scrapekit_suite.running.protocol import BATCH_READ, CrawlOrder

# Whatever this process imports, the crawl's process waits for.
if TYPE_CHECKING:
    from scrapekit_suite.core.model import Definition

# How long a crawl that is told to end has to close its files and its browser.
_CLOSE_TIMEOUT = 30


def run(
    definition: "str | os.PathLike[str] | Definition",
    args: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> "ItemStream":
    """Crawl with a definition, and give its items to `for` or `async for`.

    It takes what `scrapekit run` does. The loop raises `DefinitionError` if the crawl cannot
    start, and `RunFailed` after the items of a run that is not healthy.
    """
    if isinstance(definition, str | os.PathLike):
        return ItemStream(_pickled(os.fspath(definition), args or {}, settings or {}))
    if args or not definition.rebuild:
        raise TypeError("give run() the path of this definition, and not what load() made of it")
    return ItemStream(_pickled(definition.rebuild, {}, settings or {}))


class ItemStream:
    """The items of one crawl, which begins when they are asked for and ends when they are not."""

    def __init__(self, order: bytes) -> None:
        # The closing report, once the last item has been read.
        self.report: dict[str, Any] | None = None
        self._order = order
        self._child: ChildProcess | None = None
        self._is_closed = False
        self._lock = threading.Lock()

    def __iter__(self) -> Iterator[Any]:
        self._start()
        try:
            while batch := self._next_batch():
                yield from batch
        finally:
            self.close()

    def __aiter__(self) -> AsyncIterator[Any]:
        self._start()
        return _AsyncItems(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the crawl if it is still going, and wait until it has ended."""
        with self._lock:
            self._is_closed = True
            if self._child:
                self._end()

    def _start(self) -> None:
        with self._lock:
            if self._child or self._is_closed:
                raise RuntimeError("these items have been read: call run() again to crawl again")
            self._child = ChildProcess("scrapekit_suite.running.child")
            # Also when the interpreter ends.
            self._end = weakref.finalize(self, _end, self._child)
            self._child.connection.sendall(self._order)

    def _next_batch(self) -> list[Any]:
        """Wait for more items. There are none after the last."""
        assert self._child
        try:
            message = pickle.loads(self._child.receive())
        except (EOFError, OSError):
            if self._is_closed:
                return []
            from scrapekit_suite.core.report import failed_report

            self.close()
            cause = f"the crawl's process ended with status {self._child.process.returncode}"
            message = failed_report([("unfinished", cause)])
        if isinstance(message, list):
            with suppress(OSError):  # the next read tells why it has gone
                self._child.connection.sendall(BATCH_READ)
            return list(map(pickle.loads, message))
        if isinstance(message, Exception):
            raise message
        self.report = message
        if not message["healthy"]:
            raise RunFailed(message)
        return []


class _AsyncItems:
    """No async generator, which a `break` would leave running until its event loop closes it."""

    def __init__(self, stream: ItemStream) -> None:
        self._close, self._next_batch = stream.close, stream._next_batch  # noqa: SLF001
        self._items: deque[Any] = deque()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        import asyncio

        try:
            if not self._items:
                self._items.extend(await asyncio.to_thread(self._next_batch))
            if not self._items:
                raise StopAsyncIteration
        except BaseException:
            await asyncio.to_thread(self._close)
            raise
        return self._items.popleft()

    def __del__(self) -> None:
        self._close()


def _end(child: ChildProcess) -> None:
    # This tells the crawl to stop, and wakes any thread that waits for it.
    with suppress(OSError):
        child.connection.shutdown(socket.SHUT_RDWR)
    child.end(_CLOSE_TIMEOUT)
    child.connection.close()


def _pickled(definition: Any, args: Mapping[str, Any], settings: Mapping[str, Any]) -> bytes:
    for name, value in settings.items():
        try:
            _ImportablePickler(io.BytesIO()).dump(value)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            hint = "the crawl has a process of its own, so put that code in a module"
            raise bad_setting(f"{name} cannot be passed on: {error}", hint) from None
    texts = {name: _as_argument(value) for name, value in args.items()}
    return pickle.dumps(CrawlOrder(definition, texts, dict(settings)))


def _as_argument(value: Any) -> str | list[str]:
    """Make a value what a command line would give, so that both kinds of run share a history."""
    return list(map(str, value)) if isinstance(value, list | tuple) else str(value)


class _ImportablePickler(pickle.Pickler):
    """Refuses the classes and functions of a script or a notebook, which no import finds."""

    def reducer_override(self, obj: Any) -> Any:
        if getattr(obj, "__module__", None) == "__main__":
            raise pickle.PicklingError(f"{obj!r} is defined in a script or a notebook")
        return NotImplemented
