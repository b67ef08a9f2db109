"""The requests that a page's own scripts make."""

import asyncio
import math
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page, Request, Response

from scrapekit_suite.core.views import View

_DATA = ("fetch", "xhr")
# Some APIs give these for the page after the last.
_ENDS_OF_A_LIST = (400, 404, 410, 416, 422)
_CANCELLED = ("net::ERR_ABORTED", "net::ERR_BLOCKED_BY_CLIENT")
_READ_SECONDS = 10
# A timeout of the event loop may come this much before its time.
_EARLY_SECONDS = 0.05


class FailedRequest(NamedTuple):
    url: str
    reason: str

    @property
    def endpoint(self) -> str:
        return _endpoint_of(self.url)


class Traffic:
    """Knows which of them are under way and which have failed, and keeps the JSON of some."""

    def __init__(self, capture: re.Pattern[str] | None = None) -> None:
        self.started = 0
        # The endpoints that have given data.
        self.working: set[str] = set()
        self._capture = capture
        # Each with the time when it began.
        self._pending: dict[Request, float] = {}
        self._failed: dict[tuple[str, bytes | None], FailedRequest] = {}
        # In the order of the requests, which is the page's own.
        self._captured: dict[Request, asyncio.Task[View | None] | None] = {}
        self._has_changed = asyncio.Event()

    @contextmanager
    def following(self, page: Page) -> Iterator["Traffic"]:
        handlers: dict[Any, Callable[[Any], None]] = {
            "request": self._on_request,
            "response": self._on_response,
            "requestfinished": self._on_ended,
            "requestfailed": self._on_failed,
        }
        for event, handler in handlers.items():
            page.on(event, handler)
        try:
            yield self
        finally:
            for event, handler in handlers.items():
                page.remove_listener(event, handler)
            for reading in filter(None, self._captured.values()):
                reading.cancel()

    async def wait(self, seconds: float) -> None:
        """Wait for the requests under way, but for each only until it is `seconds` old."""
        waited_for = dict(self._pending)
        for request, began in waited_for.items():
            with suppress(TimeoutError):
                async with asyncio.timeout(began + seconds - time.monotonic()):
                    while request in self._pending:
                        self._has_changed.clear()
                        await self._has_changed.wait()

    def forget(self) -> None:
        """Leave the requests so far out of `wait` and `failures`, as another step begins."""
        self._pending.clear()
        self._failed.clear()

    def failures(self, timeout: float = math.inf) -> list[FailedRequest]:
        """Return the requests for data that are overdue, or failed and were not repeated well."""
        overdue = [
            FailedRequest(request.url, f"no response within {timeout:g} s")
            for request, began in self._pending.items()
            if request.resource_type in _DATA
            and time.monotonic() - began >= timeout - _EARLY_SECONDS
        ]
        return [*self._failed.values(), *overdue]

    async def take_captured(self) -> list[View]:
        """Return the JSON responses that have arrived whole since the last call."""
        arrived = [
            (request, reading)
            for request, reading in self._captured.items()
            if reading and request not in self._pending
        ]
        if arrived:
            await asyncio.wait([reading for _, reading in arrived], timeout=_READ_SECONDS)
        views = []
        for request, reading in arrived:
            if reading.done():
                del self._captured[request]
                views.append(reading.result())
        return [view for view in views if view]

    def _on_request(self, request: Request) -> None:
        is_data = request.resource_type in _DATA
        is_captured = is_data and self._capture and self._capture.search(request.url)
        if is_captured:
            self._captured[request] = None
        # Frames are mostly advertisements, and their markup is not read.
        if is_captured or ((is_data or request.resource_type == "script") and _is_top(request)):
            self.started += 1
            self._pending[request] = time.monotonic()

    def _on_response(self, response: Response) -> None:
        request, status = response.request, response.status
        if request.is_navigation_request() and _is_top(request):
            self.forget()
            self._has_changed.set()
        if request not in self._pending:
            return
        if status < 400:
            self._failed.pop(_key_of(request), None)
            self.working.add(_endpoint_of(request.url))
        elif status not in _ENDS_OF_A_LIST:
            self._note_failure(request, f"HTTP {status}")
        if status == 204 or status >= 300:
            self._on_ended(request)  # a body that the page never reads may never end
        elif request in self._captured:
            self._captured[request] = asyncio.create_task(self._read_json(response))

    def _on_failed(self, request: Request) -> None:
        reason = request.failure or "failed"
        if request in self._pending and not reason.startswith(_CANCELLED):
            self._note_failure(request, reason)
        self._on_ended(request)

    def _on_ended(self, request: Request) -> None:
        self._pending.pop(request, None)
        self._has_changed.set()

    def _note_failure(self, request: Request, reason: str) -> None:
        if request.resource_type in _DATA:
            self._failed[_key_of(request)] = FailedRequest(request.url, reason)

    async def _read_json(self, response: Response) -> View | None:
        try:
            body = await response.body()
        except PlaywrightError:
            if not (response.request.failure or "").startswith(_CANCELLED):
                self._note_failure(response.request, "its body could not be read")
            return None
        text = body.decode("utf-8-sig", "replace")
        is_json = text.lstrip().startswith(("{", "["))
        return View(response.url, text, is_json=True) if is_json else None


def _is_top(request: Request) -> bool:
    try:
        return request.frame.parent_frame is None
    except PlaywrightError:  # a worker's or a pop-up's
        return False


def _endpoint_of(url: str) -> str:
    """Return what the requests for the pages of one list have in common."""
    return re.sub(r"[0-9]+", "0", url.partition("?")[0])


def _key_of(request: Request) -> tuple[str, bytes | None]:
    return request.url, request.post_data_buffer
