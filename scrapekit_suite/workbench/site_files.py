"""Fetches the style sheets, images and fonts of a page that the workbench shows."""

import asyncio
import errno
import secrets
import socket
from contextlib import suppress
from functools import partial
from ipaddress import IPv6Address, IPv6Network, ip_address
from typing import NamedTuple

import aiohttp
from yarl import URL

MAX_FILE_BYTES = 10_000_000
MAX_PAGE_BYTES = 200_000_000
MAX_FILES = 2000
MAX_REDIRECTS = 5
_TIMEOUT = aiohttp.ClientTimeout(total=20)
# A gateway turns these into the IPv4 address in their last four bytes.
_NAT64 = IPv6Network("64:ff9b::/96")


class FileRefusedError(Exception):
    """A file was not fetched. Its text says why."""


class SiteFile(NamedTuple):
    body: bytes
    media_type: str
    charset: str | None
    # After redirects.
    url: str


class SiteFiles:
    """The files of one loaded page. A page chooses their URLs, so none is trusted.

    Of the local addresses, they may come only from the page's own. No cookie is sent.
    """

    def __init__(self, page_url: str, user_agent: str | None) -> None:
        # Stands in the addresses of these files. It opens nothing else.
        self.key = secrets.token_urlsafe(18)
        self._page = URL(page_url)
        self._headers = {"Referer": f"{self._page.origin()}/"}
        if user_agent:
            self._headers["User-Agent"] = user_agent
        self._own_addresses: set[str] | None = None
        self._file_count = self._byte_count = 0

    async def fetch(self, url: str) -> SiteFile:
        """Raises `FileRefusedError`."""
        self._file_count += 1
        if self._file_count > MAX_FILES:
            raise FileRefusedError(f"a page may have {MAX_FILES:,} files")
        if not url.startswith(("http://", "https://")):
            raise FileRefusedError("only http and https are fetched")
        if self._own_addresses is None:
            self._own_addresses = await self._local_addresses_of_page()
        # The system's resolver, which has also told whether the page is local.
        connector = aiohttp.TCPConnector(
            resolver=aiohttp.ThreadedResolver(),
            socket_factory=partial(self._socket, self._own_addresses),
        )
        client = aiohttp.ClientSession(
            connector=connector, timeout=_TIMEOUT, cookie_jar=aiohttp.DummyCookieJar()
        )
        try:
            async with (
                client,
                client.get(url, headers=self._headers, max_redirects=MAX_REDIRECTS + 1) as response,
            ):
                response.raise_for_status()
                body = await self._read(response)
                return SiteFile(body, response.content_type, response.charset, str(response.url))
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise FileRefusedError(str(error) or type(error).__name__) from None

    async def _read(self, response: aiohttp.ClientResponse) -> bytes:
        body = bytearray()
        async for chunk in response.content.iter_chunked(2**16):
            body += chunk
            self._byte_count += len(chunk)
            if len(body) > MAX_FILE_BYTES or self._byte_count > MAX_PAGE_BYTES:
                raise FileRefusedError("the file, or all of the page's, is too large")
        return bytes(body)

    async def _local_addresses_of_page(self) -> set[str]:
        """Empty for a page that has any public address."""
        with suppress(OSError):
            loop = asyncio.get_running_loop()
            entries = await loop.getaddrinfo(self._page.raw_host, self._page.port)
            addresses = {str(entry[4][0]) for entry in entries}
            if not any(map(is_public, addresses)):
                return addresses
        return set()

    def _socket(self, own_addresses: set[str], target: aiohttp.AddrInfoType) -> socket.socket:
        """Make a connection's socket. Each redirect comes here too, with its resolved address."""
        family, kind, protocol, _, (address, port, *_) = target
        # A name can be pointed at this machine once its page has been fetched, so it must not
        # open the machine's other ports.
        is_fixed = self._page.raw_host in ("localhost", address)
        is_own = address in own_addresses and (is_fixed or port == self._page.port)
        if not (is_own or is_public(str(address))):
            raise PermissionError(errno.EACCES, f"{address} is a local address")
        return socket.socket(family, kind, protocol)


def is_public(text: str) -> bool:
    """Whether an IP address is one of the internet's, and stands for no local one."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(str(ip_address(address.packed[-4:])))
        inner = address.ipv4_mapped or address.sixtofour
        if inner:
            return is_public(str(inner))
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)
