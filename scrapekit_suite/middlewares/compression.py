"""Unpacks compressed responses, and does not take half a page for a whole one."""

import struct
import sys
import zlib
from collections.abc import Callable
from typing import Protocol

import brotli  # type: ignore[import-untyped]
from scrapy.exceptions import DecompressionError

from scrapekit_suite._scrapy import DecodingMiddleware
from scrapekit_suite.exceptions import TooLargeError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_GZIP_MAGIC = b"\x1f\x8b"
# The flags of a gzip header (RFC 1952).
_HAS_CHECKSUM, _HAS_EXTRA, _HAS_NAME, _HAS_COMMENT = 2, 4, 8, 16


class CompressionMiddleware(DecodingMiddleware):
    """Raises an error, which is retried, where Scrapy's gives what it could unpack."""

    def decode(self, body: bytes, encoding: str, max_size: int) -> bytes:
        if not body:
            return body
        output = _Output(max_size)
        try:
            _DECODERS[encoding](body, output)
        except (EOFError, IndexError):
            raise DecompressionError(f"the {encoding} stream is cut off") from None
        except (ValueError, zlib.error, brotli.error, zstd.ZstdError) as error:
            raise DecompressionError(f"the {encoding} stream is broken: {error}") from error
        return b"".join(output.parts)


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class _Output:
    """Collects the unpacked bytes, up to a size. A size of 0 is no limit."""

    def __init__(self, max_size: int) -> None:
        self.parts: list[bytes] = []
        self._max_size = max_size
        # One byte more than is allowed, so that using it up shows that there is too much.
        self.room = max_size + 1 if max_size else sys.maxsize

    def add(self, data: bytes) -> None:
        self.parts.append(data)
        self.room -= len(data)
        if self.room <= 0:
            raise TooLargeError(self._max_size)

    def add_stream(self, decompressor: _Decompressor, body: bytes, start: int) -> tuple[bytes, int]:
        """Unpack the stream that begins at `start`. Return its content, and where it ends."""
        first_part = len(self.parts)
        # Small steps first, or a body of many streams would be copied once for each.
        position, step = start, 1024
        while not decompressor.eof:
            piece = body[position : position + step]
            if not piece:
                raise EOFError
            self.add(decompressor.decompress(piece, self.room))
            position += len(piece)
            step *= 8
        content = b"".join(self.parts[first_part:])
        self.parts[first_part:] = [content]
        return content, position - len(decompressor.unused_data)


def _gzip(body: bytes, output: _Output) -> None:
    if not body.startswith(_GZIP_MAGIC):
        raise ValueError("it is not gzip")
    position = 0
    # There may be several members, and some servers write other bytes after the last.
    while position < len(body) and _GZIP_MAGIC.startswith(body[position : position + 2]):
        start = _after_gzip_header(body, position)
        content, end = output.add_stream(zlib.decompressobj(-zlib.MAX_WBITS), body, start)
        position = end + 8
        # Some servers leave the trailer out, and some get one half of it wrong.
        if position <= len(body):
            checksum, size = struct.unpack_from("<II", body, end)
            if size != len(content) % 2**32 and checksum != zlib.crc32(content):
                raise ValueError("its checksum is wrong")


def _after_gzip_header(body: bytes, start: int) -> int:
    flags, position = body[start + 3], start + 10
    if flags & _HAS_EXTRA:
        position += 2 + body[position] + 256 * body[position + 1]
    for text_flag in (_HAS_NAME, _HAS_COMMENT):
        if flags & text_flag:
            position = body.find(0, position) + 1 or len(body)
    return position + 2 if flags & _HAS_CHECKSUM else position


def _deflate(body: bytes, output: _Output) -> None:
    # The standard asks for zlib's header and checksum, but some servers send neither.
    has_header = body[0] & 0x0F == zlib.DEFLATED and int.from_bytes(body[:2]) % 31 == 0
    decompressor = zlib.decompressobj(-zlib.MAX_WBITS)
    content, end = output.add_stream(decompressor, body, 2 if has_header else 0)
    if has_header and not zlib.adler32(content).to_bytes(4).startswith(body[end : end + 4]):
        raise ValueError("its checksum is wrong")


def _brotli(body: bytes, output: _Output) -> None:
    decompressor = brotli.Decompressor()
    output.add(decompressor.process(body, output_buffer_limit=output.room))
    if not decompressor.is_finished():
        raise EOFError


def _zstd(body: bytes, output: _Output) -> None:
    position = 0
    while position < len(body):
        _, position = output.add_stream(zstd.ZstdDecompressor(), body, position)


_DECODERS: dict[str, Callable[[bytes, _Output], None]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
