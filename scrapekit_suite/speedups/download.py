"""Downloads through aiohttp. Anything unusual goes to Scrapy's own handler."""

import asyncio
import ipaddress
import logging
import ssl
import time
from functools import cached_property, lru_cache
from typing import Any

import aiohttp
from scrapy import Request, exceptions, signals
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.internet.ssl import Certificate
from twisted.python.failure import Failure
from yarl import URL

logger = logging.getLogger(__name__)

_UNUSUAL_META = frozenset(
    {
        "bindaddress",
        "body_file",
        "download_fail_on_dataloss",
        "download_maxsize",
        "download_warnsize",
        "proxy",
        "verbatim_url",
    }
)
_MAX_HEADER_BYTES = 65_536


class _Answer(aiohttp.ClientResponse):
    """Notes who answered, since a short answer has let go of its connection when we see it."""

    peer: tuple[str, int] | None = None
    tls: ssl.SSLObject | None = None

    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        if transport := connection.transport:
            self.peer = transport.get_extra_info("peername")
            self.tls = transport.get_extra_info("ssl_object")
        return await super().start(connection)


class FastDownloadHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._max_size = settings.getint("DOWNLOAD_MAXSIZE")
        self._warn_size = settings.getint("DOWNLOAD_WARNSIZE")
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._stock: BaseDownloadHandler | None = None
        self._session = aiohttp.ClientSession(
            # Scrapy already limits requests, keeps cookies, decompresses and follows redirects.
            connector=aiohttp.TCPConnector(limit=0, ttl_dns_cache=300),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            timeout=aiohttp.ClientTimeout(),
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
            read_bufsize=2**20,
            response_class=_Answer,
        )

    async def download_request(self, request: Request) -> Response:
        headers = _plain_headers(request)
        if headers is not None:
            timeout = request.meta.get("download_timeout") or self._timeout
            try:
                async with asyncio.timeout(timeout or None):
                    return await self._fetch(request, headers)
            except (aiohttp.ClientResponseError, aiohttp.InvalidURL, ValueError):
                # Scrapy's parser forgives more than aiohttp's, and a GET can be asked again.
                logger.debug("Passing %s to Scrapy's own handler", request)
            except (aiohttp.ClientError, TimeoutError) as error:
                raise _scrapy_error(error, request.url, timeout) from error
        if self._stock is None:
            stock = load_object(self.crawler.settings["DOWNLOAD_HANDLERS_BASE"]["http"])
            self._stock = build_from_crawler(stock, self.crawler)
        return await self._stock.download_request(request)

    async def close(self) -> None:
        await self._session.close()
        if self._stock:
            await self._stock.close()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.set_ciphers("DEFAULT")
        if self.crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
            context.load_default_certs()
        else:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        return context

    async def _fetch(self, request: Request, sent: list[tuple[str, str]]) -> Response:
        url = request.url.partition("#")[0]
        began = time.monotonic()
        async with self._session.get(
            URL(url, encoded=True),
            headers=sent,
            allow_redirects=False,
            ssl=self._tls if url.startswith("https:") else True,
        ) as answer:
            request.meta["download_latency"] = time.monotonic() - began
            headers = _headers_of(answer)
            body, stop = await self._read(answer, headers, request)
        assert isinstance(answer, _Answer)
        assert answer.version
        flags = ["download_stopped"] if stop else ["partial"] if _has_no_end(answer) else []
        response = responsetypes.from_args(headers=headers, url=url, body=body)(
            url=url,
            status=answer.status,
            body=body,
            flags=flags,
            certificate=answer.tls and _certificate(answer.tls.getpeercert(binary_form=True)),
            ip_address=answer.peer and _address(answer.peer[0]),
            protocol=f"HTTP/{answer.version.major}.{answer.version.minor}",
        )
        response.headers = headers  # the constructor would copy them
        if stop and stop.fail:
            stop.response = response
            raise stop
        return response

    async def _read(
        self, answer: aiohttp.ClientResponse, headers: Headers, request: Request
    ) -> tuple[bytes, exceptions.StopDownload | None]:
        expected = answer.content_length
        stop = self._signal(
            signals.headers_received, request, headers=headers, body_length=expected
        )
        chunks: list[bytes] = []
        size = 0
        if not stop:
            self._check_size(expected or 0, request)
        while not stop and (chunk := await answer.content.readany()):
            chunks.append(chunk)
            size += len(chunk)
            self._check_size(size, request)
            stop = self._signal(signals.bytes_received, request, data=chunk)
        if 0 < self._warn_size < size:
            logger.warning("%s is larger than DOWNLOAD_WARNSIZE: %d bytes", request, size)
        return b"".join(chunks), stop

    def _check_size(self, size: int, request: Request) -> None:
        if 0 < self._max_size < size:
            message = f"{request} is larger than DOWNLOAD_MAXSIZE ({self._max_size} bytes)"
            raise exceptions.DownloadCancelledError(message)

    def _signal(
        self, signal: object, request: Request, **details: Any
    ) -> exceptions.StopDownload | None:
        send = self.crawler.signals.send_catch_log
        for _, result in send(signal, request=request, spider=self.crawler.spider, **details):
            if isinstance(result, Failure) and isinstance(result.value, exceptions.StopDownload):
                return result.value
        return None


def _plain_headers(request: Request) -> list[tuple[str, str]] | None:
    """The headers of a plain GET, or None for a request that needs Scrapy's own handler."""
    if request.method != "GET" or request.body or not _UNUSUAL_META.isdisjoint(request.meta):
        return None
    try:
        return [
            (name.decode(), value.decode())
            for name, values in dict.items(request.headers)
            for value in values
        ]
    except UnicodeDecodeError:
        return None


def _headers_of(answer: aiohttp.ClientResponse) -> Headers:
    pairs = answer.raw_headers
    if len({name.lower() for name, _ in pairs}) < len(pairs):
        return Headers(pairs)
    # With no name repeated, they are already in the form that Headers keeps them in.
    dict.update(headers := Headers(), {name: [value] for name, value in pairs})
    return headers


def _has_no_end(answer: aiohttp.ClientResponse) -> bool:
    """Whether only the closing of the connection ended the body, so that it may be cut."""
    declared = answer.content_length is not None or "Transfer-Encoding" in answer.headers
    return not declared and answer.status not in (204, 304)


def _scrapy_error(error: Exception, url: str, timeout: float) -> Exception:
    """The exception that Scrapy's retries, and users' errbacks, know."""
    match error:
        case TimeoutError():
            message = f"Getting {url} took longer than {timeout} seconds."
            return exceptions.DownloadTimeoutError(message)
        case aiohttp.ClientConnectorDNSError():
            return exceptions.CannotResolveHostError(str(error))
        case aiohttp.ClientSSLError():
            return exceptions.DownloadFailedError(str(error))
        case aiohttp.ClientConnectorError():
            return exceptions.DownloadConnectionRefusedError(str(error))
        case aiohttp.ClientPayloadError():
            return exceptions.ResponseDataLossError(str(error))
    return exceptions.DownloadFailedError(str(error))


_address = lru_cache(1024)(ipaddress.ip_address)


@lru_cache(1024)
def _certificate(der: bytes | None) -> Certificate | None:
    return Certificate.load(der) if der else None
