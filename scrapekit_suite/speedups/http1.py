"""HTTP/1.1 responses, read as Scrapy's own handler does.

HTTP libraries refuse untidy responses that Scrapy reads, such as one with a length given twice.
With one of them, such a page would be lost, or would have to be fetched a second time.
"""

import re
import sys
from collections.abc import AsyncIterator
from typing import NamedTuple

from scrapy.http import Headers

from scrapekit_suite._scrapy import put_header_lists
from scrapekit_suite.speedups.connections import MAX_HEAD_BYTES, MAX_LINE_BYTES, Connection
from scrapekit_suite.speedups.http1_headers import header_name, on_one_line

_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]+)[ \t]*(;.*)?")
# They are about the connection, and no part of the response.
_HOP_BY_HOP = (
    b"Connection",
    b"Content-Length",
    b"Keep-Alive",
    b"Proxy-Connection",
    b"TE",
    b"Trailers",
    b"Transfer-Encoding",
    b"Upgrade",
)


class ResponseHead(NamedTuple):
    protocol: str
    status: int
    headers: Headers
    # Of the body, if it is declared.
    length: int | None
    is_chunked: bool
    closes_connection: bool

    @property
    def is_open_ended(self) -> bool:
        """Whether only the closing of the connection ends the body, so that it may be cut off."""
        return self.length is None and not self.is_chunked


async def read_head(connection: Connection) -> ResponseHead:
    """Read a response up to its body. Raise `ValueError` if it is not HTTP."""
    status = 100
    while 100 <= status < 200:
        protocol, status = _parse_status(await connection.read_line(MAX_LINE_BYTES))
        fields = _parse_fields(await connection.read_lines(MAX_HEAD_BYTES))
    about_connection = {name: fields.pop(name) for name in _HOP_BY_HOP if name in fields}
    coding = about_connection.get(b"Transfer-Encoding")
    length = None
    if status in (204, 304):
        length = 0
    elif coding and coding[0].lower() != b"chunked":
        raise ValueError(f"unknown Transfer-Encoding: {coding[0]!r}")
    elif not coding and b"Content-Length" in about_connection:
        length = _parse_length(about_connection[b"Content-Length"])
    if length is not None:
        fields = {b"Content-Length": [b"%d" % length], **fields}
    headers = Headers()
    put_header_lists(headers, fields)
    wish = b",".join(about_connection.get(b"Connection", ())).lower()
    closes = b"close" in wish or (protocol == "HTTP/1.0" and b"keep-alive" not in wish)
    return ResponseHead(protocol, status, headers, length, bool(coding) and length is None, closes)


async def read_body(connection: Connection, head: ResponseHead) -> AsyncIterator[bytes]:
    """Yield the body as it arrives. Raise `EOFError` or `ValueError` if part of it is missing."""
    if head.is_open_ended:
        try:
            while True:
                yield await connection.read(sys.maxsize)
        except EOFError:
            return
    missing = await _read_chunk_size(connection) if head.is_chunked else head.length
    while missing:
        data = await connection.read(missing)
        missing -= len(data)
        yield data
        if head.is_chunked and not missing:
            if await connection.read_line(MAX_LINE_BYTES):
                raise ValueError("a chunk is longer than declared")
            missing = await _read_chunk_size(connection)
    if head.is_chunked:
        await connection.read_lines(MAX_HEAD_BYTES)  # trailers, which Scrapy drops too


def _parse_status(line: bytes) -> tuple[str, int]:
    try:
        version, status = line.split(b" ", 2)[:2]
        name, number = version.decode().split("/")
        major, minor = map(int, number.split("."))
        return f"{name}/{major}.{minor}", int(status)
    except ValueError:
        raise ValueError(f"not an HTTP response: {line[:50]!r}") from None


def _parse_fields(lines: list[bytes]) -> dict[bytes, list[bytes]]:
    """Return each header's values. An indented line continues the one before it."""
    unfolded: list[bytes] = []
    for line in lines:
        if len(line) >= MAX_LINE_BYTES:
            raise ValueError(f"a line is longer than {MAX_LINE_BYTES} bytes")
        if line[0] in b" \t" and unfolded:
            unfolded[-1] += line
        else:
            unfolded.append(line)
    fields: dict[bytes, list[bytes]] = {}
    for line in unfolded:
        name, colon, value = line.partition(b":")
        if colon:  # browsers skip any other line
            fields.setdefault(header_name(name), []).append(on_one_line(value.strip()))
    return fields


def _parse_length(values: list[bytes]) -> int:
    """A length may be given several times, if it is always the same."""
    written = [value.strip(b" \t") for value in b",".join(values).split(b",")]
    if not all(map(bytes.isdigit, written)) or len(set(map(int, written))) > 1:
        raise ValueError(f"unreadable Content-Length: {values!r}")
    return int(written[0])


async def _read_chunk_size(connection: Connection) -> int:
    match = _CHUNK_SIZE.fullmatch(await connection.read_line(MAX_LINE_BYTES))
    if not match:
        raise ValueError("the size of a chunk is unreadable")
    return int(match[1], 16)
