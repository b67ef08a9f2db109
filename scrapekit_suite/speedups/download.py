"""Downloads GET and POST requests with less work than Scrapy's own handler, which gets the rest."""

import asyncio
import logging
import time
from typing import Any

from scrapy import Request, signals
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import (
    DownloadFailedError,
    DownloadTimeoutError,
    ResponseDataLossError,
    StopDownload,
)
from scrapy.http import Response
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.python.failure import Failure

from scrapekit_suite._scrapy import UNKNOWN_LENGTH, response_class
from scrapekit_suite.exceptions import TooLargeError
from scrapekit_suite.speedups.connections import Connection, ConnectionPool, HandshakeError, Origin
from scrapekit_suite.speedups.http1 import ResponseHead, read_body, read_head
from scrapekit_suite.speedups.http1_requests import encode_request

logger = logging.getLogger(__name__)

_UNUSUAL_META = frozenset(
    {
        "bindaddress",
        "body_file",
        "download_fail_on_dataloss",
        "download_warnsize",
        "proxy_headers",
        "verbatim_url",
    }
)


class FastDownloadHandler(BaseDownloadHandler):
    """Stands in for Scrapy's handler, and passes it only requests that have not been sent."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._max_size = settings.getint("DOWNLOAD_MAXSIZE")
        self._warn_size = settings.getint("DOWNLOAD_WARNSIZE")
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._pool = ConnectionPool(settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"))
        self._failed_handshakes: set[Origin] = set()
        self._stock: BaseDownloadHandler | None = None

    async def download_request(self, request: Request) -> Response:
        if not _UNUSUAL_META.isdisjoint(request.meta):
            return await self._pass_on(request)
        try:
            origin, message = encode_request(request)
        except ValueError:
            return await self._pass_on(request)
        if origin in self._failed_handshakes:
            return await self._pass_on(request)
        timeout = request.meta.get("download_timeout") or self._timeout
        try:
            async with asyncio.timeout(timeout or None):
                return await self._download(request, origin, message)
        except TimeoutError:
            reason = f"Getting {request.url} took longer than {timeout} seconds."
            raise DownloadTimeoutError(reason) from None
        except HandshakeError as error:
            # Scrapy has an OpenSSL of its own, which may know other root certificates and
            # ciphers, and which accepts legacy servers when verification is off.
            logger.debug("Passing %s to Scrapy's own handler: %s", origin.host, error)
            self._failed_handshakes.add(origin)
        return await self._pass_on(request)

    async def close(self) -> None:
        self._pool.close()
        if self._stock:
            await self._stock.close()

    async def _pass_on(self, request: Request) -> Response:
        if self._stock is None:
            stock = load_object(self.crawler.settings["DOWNLOAD_HANDLERS_BASE"]["http"])
            self._stock = build_from_crawler(stock, self.crawler)
        return await self._stock.download_request(request)

    async def _download(self, request: Request, origin: Origin, message: bytes) -> Response:
        began = time.monotonic()
        connection, head = await self._send(origin, message, request.method == "GET")
        request.meta["download_latency"] = time.monotonic() - began
        try:
            body, stop = await self._receive(request, connection, head)
        except BaseException:
            connection.close()
            raise
        if stop or head.closes_connection or head.is_open_ended:
            connection.close()
        else:
            self._pool.release(connection)
        url = request.url.partition("#")[0]
        response = response_class(head.headers, url, body)(
            url=url,
            status=head.status,
            body=body,
            flags=["download_stopped"] if stop else ["partial"] if head.is_open_ended else [],
            certificate=connection.certificate,
            ip_address=connection.ip_address,
            protocol=head.protocol,
        )
        response.headers = head.headers  # the constructor would copy them
        if stop and stop.fail:
            stop.response = response
            raise stop
        return response

    async def _send(
        self, origin: Origin, message: bytes, is_repeatable: bool
    ) -> tuple[Connection, ResponseHead]:
        if idle := self._pool.take_idle(origin):
            try:
                return idle, await _exchange(idle, message)
            except DownloadFailedError:
                # A server may close an idle connection just as it is used again. It may
                # also have acted on a POST first, so that is left to the retry settings.
                if idle.has_received or not is_repeatable:
                    raise
        connection = await self._pool.connect(origin)
        return connection, await _exchange(connection, message)

    async def _receive(
        self, request: Request, connection: Connection, head: ResponseHead
    ) -> tuple[bytes, StopDownload | None]:
        declared = UNKNOWN_LENGTH if head.length is None else head.length
        stop = self._signal(
            signals.headers_received, request, headers=head.headers, body_length=declared
        )
        if stop:
            return b"", stop
        max_size = request.meta.get("download_maxsize", self._max_size)
        if 0 < max_size < (head.length or 0):
            raise TooLargeError(max_size)
        parts: list[bytes] = []
        size = 0
        try:
            async for data in read_body(connection, head):
                parts.append(data)
                size += len(data)
                if 0 < max_size < size:
                    raise TooLargeError(max_size)
                stop = self._signal(signals.bytes_received, request, data=data)
                if stop:
                    break
        except (EOFError, ValueError) as error:
            raise ResponseDataLossError(str(error)) from error
        if 0 < self._warn_size < size and "download_maxsize" not in request.meta:
            logger.warning("%s is larger than DOWNLOAD_WARNSIZE: %d bytes", request, size)
        return b"".join(parts), stop

    def _signal(self, signal: object, request: Request, **details: Any) -> StopDownload | None:
        send = self.crawler.signals.send_catch_log
        for _, result in send(signal, request=request, spider=self.crawler.spider, **details):
            if isinstance(result, Failure) and isinstance(result.value, StopDownload):
                return result.value
        return None


async def _exchange(connection: Connection, message: bytes) -> ResponseHead:
    try:
        connection.send(message)
        return await read_head(connection)
    except (EOFError, ValueError) as error:
        connection.close()
        raise DownloadFailedError(str(error)) from error
    except BaseException:
        connection.close()
        raise
