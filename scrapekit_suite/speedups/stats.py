"""Scrapy's stats of downloads, without writing out each message just to measure it."""

from scrapy import Request
from scrapy.downloadermiddlewares.stats import DownloaderStats
from scrapy.http import BodyFileResponse, Headers, Response
from scrapy.utils.httpobj import urlparse_cached
from twisted.web.http import RESPONSES

from scrapekit_suite._scrapy import header_lists

_REQUEST_FRAME = len("  HTTP/1.1\r\nHost: \r\n\r\n")
_RESPONSE_FRAME = len("HTTP/1.1 200 \r\n\r\n")
_HEADER_FRAME = len(": \r\n")


class QuickDownloaderStats(DownloaderStats):
    """Gives the same figures as Scrapy's middleware."""

    REPLACES = (DownloaderStats,)

    def process_request(self, request: Request) -> None:  # type: ignore[override]
        url = urlparse_cached(request)
        if url.params or url.path.startswith("//"):  # Scrapy writes these in its own way
            super().process_request(request)
            return
        parts = url.hostname or "", url.path or "/", url.query and f"?{url.query}"
        first_lines = "".join((request.method, *parts)).encode()
        size = _REQUEST_FRAME + len(first_lines) + _size_of(request.headers) + len(request.body)
        self.stats.inc_value("downloader/request_count")
        self.stats.inc_value(f"downloader/request_method_count/{request.method}")
        self.stats.inc_value("downloader/request_bytes", size)

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        if isinstance(response, BodyFileResponse):
            return super().process_response(request, response)
        phrase = RESPONSES.get(response.status, b"")
        size = _RESPONSE_FRAME + len(phrase) + _size_of(response.headers) + len(response.body)
        self.stats.inc_value("downloader/response_count")
        self.stats.inc_value(f"downloader/response_status_count/{response.status}")
        self.stats.inc_value("downloader/response_bytes", size)
        return response


def _size_of(headers: Headers) -> int:
    lists = header_lists(headers)
    return sum([len(name) + _HEADER_FRAME + len(value) for name in lists for value in lists[name]])
