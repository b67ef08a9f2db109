"""Unpacks bodies as Scrapy does, but does not take half a page for a whole one."""

import struct
import zlib
from typing import Any

from scrapy import Request
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.exceptions import DecompressionError
from scrapy.http import Response

_GZIP_MAGIC = b"\x1f\x8b"


class CompressionMiddleware(HttpCompressionMiddleware):
    async def process_response(self, request: Request, response: Response) -> Any:  # type: ignore[override]
        coding = (response.headers.get("Content-Encoding") or b"").lower()
        if not coding:
            return response
        result = await super().process_response(request, response)
        is_gzip = coding in (b"gzip", b"x-gzip") and response.body.startswith(_GZIP_MAGIC)
        if is_gzip and result is not response and not _is_whole(response.body, result.body):
            raise DecompressionError("the gzip stream is cut off")
        return result


def _is_whole(packed: bytes, body: bytes) -> bool:
    # A stream ends with its length, which spares nearly every page a second unpacking.
    length = struct.pack("<I", len(body) % 2**32)
    if packed.endswith(length):
        return True
    # Some servers leave that ending out, or write more after it.
    stream = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        stream.decompress(packed + struct.pack("<I", zlib.crc32(body)) + length, len(body) + 1)
    except zlib.error:
        return False
    return stream.eof
