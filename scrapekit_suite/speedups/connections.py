"""Connections to servers, which are kept open from one request to the next."""

import asyncio
import ipaddress
import re
import socket
import ssl
import time
from functools import cached_property, lru_cache, partial
from typing import NamedTuple, cast

from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
)
from twisted.internet.ssl import Certificate

from scrapekit_suite._scrapy import tunnel_error

MAX_LINE_BYTES = 65_536
MAX_HEAD_BYTES = 2**20
_MAX_IDLE_CONNECTIONS = 256
_MAX_IDLE_SECONDS = 15
_DNS_CACHE_SECONDS = 300
_CLOSED = "the server closed the connection"
_LINE_AND_EMPTY_LINE = re.compile(rb"\n\r?\n")


class Tunnel(NamedTuple):
    """A proxy, and the CONNECT request that has it pass a connection on."""

    host: str
    port: int
    request: bytes


class Origin(NamedTuple):
    """Where a connection leads. Requests share connections only if all of this is the same."""

    host: str
    port: int
    is_secure: bool
    tunnel: Tunnel | None = None


class HandshakeError(Exception):
    """TLS could not be set up, so no request has been sent."""


class Connection(asyncio.Protocol):
    """Holds what a server has sent until it is read. Reading past its end raises `EOFError`."""

    transport: asyncio.Transport

    def __init__(self, origin: Origin, address: str) -> None:
        self.origin = origin
        self.ip_address = ipaddress.ip_address(address)
        self.certificate: Certificate | None = None
        # When it was last given back to the pool. A new connection has None.
        self.released_at: float | None = None
        self.has_received = False
        self.is_open = True
        self._is_awaiting_response = False
        self._buffer = bytearray()
        self._arrival = asyncio.Event()

    @property
    def has_unread_data(self) -> bool:
        return bool(self._buffer)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self.released_at is not None and not self._is_awaiting_response:
            self.close()  # it must not be taken for the next response
            return
        self.has_received = True
        self._buffer += data
        self._arrival.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.is_open = False
        self._arrival.set()

    def send(self, data: bytes) -> None:
        self.has_received = False
        self._is_awaiting_response = True
        if self.is_open and not self.transport.is_closing():
            self.transport.write(data)

    def finish(self) -> None:
        """Note that the response is whole. A server that has sent more is not asked again."""
        self._is_awaiting_response = False
        self.released_at = time.monotonic()
        if self._buffer:
            self.close()

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self.transport.abort()

    async def read(self, most: int) -> bytes:
        while not self._buffer:
            await self._wait()
        data = bytes(self._buffer) if most >= len(self._buffer) else bytes(self._buffer[:most])
        del self._buffer[:most]
        return data

    async def read_line(self, most: int) -> bytes:
        """Return the next line without its ending. Raise `ValueError` if it is too long."""
        searched = 0
        while (end := self._buffer.find(b"\n", searched, most)) < 0:
            searched = len(self._buffer)
            if searched >= most:
                raise ValueError(f"a line is longer than {most} bytes")
            await self._wait()
        line = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        return line.removesuffix(b"\r")

    async def read_lines(self, most: int) -> list[bytes]:
        """Return the lines up to an empty one. Raise `ValueError` if they are too long together."""
        buffer, searched = self._buffer, 0
        while not buffer.startswith((b"\n", b"\r\n")):
            found = _LINE_AND_EMPTY_LINE.search(buffer, searched, most)
            if found:
                text = bytes(buffer[: found.start() + 1])
                del buffer[: found.end()]
                return text.replace(b"\r\n", b"\n").split(b"\n")[:-1]
            if len(buffer) >= most:
                raise ValueError(f"the headers are larger than {most} bytes")
            searched = max(len(buffer) - 2, 0)
            await self._wait()
        await self.read_line(most)
        return []

    async def _wait(self) -> None:
        if not self.is_open:
            raise EOFError(_CLOSED)
        self._arrival.clear()
        await self._arrival.wait()


class ConnectionPool:
    """Opens connections and keeps the idle ones. How many are busy is up to Scrapy."""

    def __init__(self, verifies_certificates: bool) -> None:
        self._verifies_certificates = verifies_certificates
        # The oldest comes first.
        self._idle: list[Connection] = []

    def take_idle(self, origin: Origin) -> Connection | None:
        for connection in reversed(self._idle):
            if connection.origin == origin and _is_fresh(connection):
                self._idle.remove(connection)
                return connection
        return None

    def release(self, connection: Connection) -> None:
        connection.finish()
        idle = self._idle
        idle.append(connection)
        while idle and (len(idle) > _MAX_IDLE_CONNECTIONS or not _is_fresh(idle[0])):
            idle.pop(0).close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def connect(self, origin: Origin) -> Connection:
        connection = await _connect(origin)
        try:
            if origin.tunnel:
                await _open_tunnel(connection, origin.tunnel)
            if origin.is_secure:
                await self._secure(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    async def _secure(self, connection: Connection) -> None:
        if connection.transport.is_closing():
            raise DownloadFailedError(_CLOSED)
        try:
            secured = await asyncio.get_running_loop().start_tls(
                connection.transport, connection, self._tls, server_hostname=connection.origin.host
            )
        except (OSError, ValueError) as error:
            raise HandshakeError(str(error)) from error
        if not (secured and connection.is_open):
            raise DownloadFailedError(_CLOSED)
        connection.transport = secured
        shown = secured.get_extra_info("ssl_object").getpeercert(binary_form=True)
        connection.certificate = Certificate.load(shown) if shown else None

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.set_ciphers("DEFAULT")
        if self._verifies_certificates:
            context.hostname_checks_common_name = False  # as in Scrapy, and in browsers
            context.load_default_certs()
        else:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        return context


def _is_fresh(connection: Connection) -> bool:
    return (
        connection.is_open and time.monotonic() - (connection.released_at or 0) < _MAX_IDLE_SECONDS
    )


async def _open_tunnel(connection: Connection, tunnel: Tunnel) -> None:
    connection.send(tunnel.request)
    try:
        status = await connection.read_line(MAX_LINE_BYTES)
        await connection.read_lines(MAX_HEAD_BYTES)
    except (EOFError, ValueError) as error:
        raise DownloadFailedError(str(error)) from error
    if not re.match(rb"HTTP/1\.. 200", status):
        proxy = f"{tunnel.host}:{tunnel.port}"
        raise tunnel_error()(f"Could not open CONNECT tunnel with proxy {proxy} [{status[:200]!r}]")
    if connection.has_unread_data:  # it would pass for something that came through TLS
        raise DownloadFailedError("the proxy sent data before the TLS handshake")


async def _connect(origin: Origin) -> Connection:
    peer = origin.tunnel or origin
    period = int(time.monotonic() // _DNS_CACHE_SECONDS)
    try:
        addresses = await asyncio.to_thread(_addresses_of, peer.host, period)
    except (OSError, UnicodeError) as error:
        raise CannotResolveHostError(f"{peer.host}: {error}") from error
    loop = asyncio.get_running_loop()
    errors = []
    for address in addresses:
        try:
            factory = partial(Connection, origin, address)
            return (await loop.create_connection(factory, address, peer.port))[1]
        except OSError as error:
            errors.append(error)
    raise DownloadConnectionRefusedError(f"{peer.host}:{peer.port}: {errors[0]}") from errors[0]


@lru_cache(10_000)
def _addresses_of(host: str, period: int) -> list[str]:
    """Look a host up, once in each `period`. IPv4 comes first, since Scrapy tries no other."""
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    found.sort(key=lambda entry: entry[0] != socket.AF_INET)
    return [str(entry[4][0]) for entry in found]
