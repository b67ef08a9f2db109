"""A navigation as a download: Scrapy decides when it may go, and the browser makes the request."""

import asyncio
import base64
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.exceptions import DownloadFailedError, DownloadTimeoutError, IgnoreRequest
from scrapy.http import Headers, Response

from scrapekit_suite.browser.proxy import Proxy, proxy_of
from scrapekit_suite.convert import NAVIGATION, NAVIGATION_HANDLER
from scrapekit_suite.core.flow import FlowError

if TYPE_CHECKING:
    from playwright.async_api import CDPSession

    from scrapekit_suite.browser.live import LivePage

# The browser adds these itself, after the point where it is paused.
_BROWSERS_OWN = frozenset({"accept-encoding", "cookie", "proxy-authorization"})
_NOT_FOR_A_DECODED_BODY = frozenset({"content-encoding", "content-length", "transfer-encoding"})


class RedirectedError(FlowError):
    """A rendered request got a redirect, which is left for Scrapy to follow as it does any."""

    def __init__(self, status: int, headers: Headers) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status
        self.headers = headers.copy()
        for name in _NOT_FOR_A_DECODED_BODY:
            self.headers.pop(name, None)


class Navigation:
    """One request for a top-level document, paused in the browser."""

    def __init__(
        self, cdp: "CDPSession", event: dict[str, Any], live: "LivePage", proxy: Proxy | None
    ) -> None:
        self.id: str = event["requestId"]
        self.browser_request: dict[str, Any] = event["request"]
        # What was asked for before any redirect.
        self.first_url: str = self.browser_request["url"]
        self.is_redirect = "redirectedRequestId" in event
        # Whether it is what `goto` asked for, and not where a redirect or the page led.
        self.is_first = False
        self.is_sent = False
        self._cdp = cdp
        self._live = live
        self._proxy = proxy
        self._response: asyncio.Future[dict[str, Any]] = asyncio.get_running_loop().create_future()
        self._is_held = True
        live.hold_clock(True)

    def route(self, request: Request) -> None:
        """Have the browser make the request, unless it needs another proxy than the browser's."""
        if proxy_of(request) == self._proxy and "download_handler" not in request.meta:
            request.meta["download_handler"] = NAVIGATION_HANDLER

    def stop_holding(self) -> None:
        if self._is_held:
            self._is_held = False
            self._live.hold_clock(False)

    def receive(self, event: dict[str, Any]) -> None:
        if not self._response.done():
            self._response.set_result(event)

    def abandon(self) -> None:
        """Give up its place in the downloader, since the tab has gone on without it."""
        self.stop_holding()
        self.receive({})

    @property
    def is_abandoned(self) -> bool:
        return self._response.done() and not self._response.result()

    async def send(self, request: Request, seconds: float | None) -> Response:
        """Let the browser go on. The response has the status and headers, and no body."""
        self.stop_holding()
        if self.is_abandoned:
            raise IgnoreRequest("the tab no longer wants this page")
        began = time.monotonic()
        self.is_sent = True
        try:
            async with asyncio.timeout(seconds):
                await self.tell("continueRequest", interceptResponse=True, **self._changes(request))
                event = await asyncio.shield(self._response)
        except TimeoutError:
            raise DownloadTimeoutError(f"no response within {seconds:g} s") from None
        if "responseStatusCode" not in event:
            raise DownloadFailedError(event.get("responseErrorReason", "abandoned"))
        request.meta["download_latency"] = time.monotonic() - began
        headers = headers_of(event)
        headers.pop("Content-Encoding", None)
        return Response(request.url, status=event["responseStatusCode"], headers=headers)

    async def fulfil(self, status: int, headers: Headers, body: bytes) -> None:
        await self.tell(
            "fulfillRequest",
            responseCode=status,
            responsePhrase="-",
            responseHeaders=_pairs_of(headers),
            body=base64.b64encode(body).decode(),
        )

    async def body(self) -> bytes:
        """Read the response while it is paused. It must then be fulfilled."""
        reply = await self._cdp.send("Fetch.getResponseBody", {"requestId": self.id})
        text: str = reply["body"]
        return base64.b64decode(text) if reply["base64Encoded"] else text.encode()

    async def tell(self, command: str, **params: Any) -> None:
        with suppress(Exception):  # the tab may have dropped the request, or be gone itself
            await self._cdp.send(f"Fetch.{command}", {"requestId": self.id, **params})

    def _changes(self, request: Request) -> dict[str, Any]:
        """What the middlewares have made of the request."""
        changes: dict[str, Any] = {}
        headers = _settable(dict(request.headers.to_tuple_list()))
        if headers != _settable(self.browser_request["headers"]):
            changes["headers"] = [{"name": name, "value": value} for name, value in headers.items()]
        if request.method != self.browser_request["method"]:
            changes["method"] = request.method
            changes["postData"] = base64.b64encode(request.body).decode()
        return changes


class NavigationHandler(BaseDownloadHandler):
    """Lets a paused navigation go on. It has a name, so the http handlers stay the user's."""

    lazy = True

    async def download_request(self, request: Request) -> Response:
        navigation: Navigation = request.meta[NAVIGATION]
        return await navigation.send(request, request.meta.get("download_timeout") or None)


def headers_of(event: dict[str, Any]) -> Headers:
    headers = Headers()
    for header in event.get("responseHeaders", ()):
        headers.appendlist(header["name"], header["value"].encode(errors="replace"))
    return headers


def _pairs_of(headers: Headers) -> list[dict[str, str]]:
    return [
        {"name": name.decode("latin-1"), "value": value.decode(errors="replace")}
        for name in headers
        if name.decode("latin-1").lower() not in _NOT_FOR_A_DECODED_BODY
        for value in headers.getlist(name)
    ]


def _settable(headers: Any) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name.lower() not in _BROWSERS_OWN}
