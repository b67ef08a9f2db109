"""What a definition adds to its requests."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from scrapekit_suite.bridge import is_visit
from scrapekit_suite.core.model import RequestOptions


class RequestOptionsMiddleware:
    """Adds them at the last moment, so that a queue on disk never holds a secret."""

    # After robots.txt (100), and before the defaults that a definition's headers replace.
    PRIORITY = 150

    def __init__(self, options: RequestOptions) -> None:
        self._options = options

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.spider.compiled.requests)  # type: ignore[union-attr]

    def process_request(self, request: Request) -> None:
        options = self._options
        if options.proxy:
            request.meta.setdefault("proxy", options.proxy)
        if not is_visit(request):
            return
        for name, value in options.headers.items():
            request.headers.setdefault(name, value)
        if options.cookies and _is_first_try_at_a_start_url(request):
            # From here the cookie jar takes them to the rest of this host, and to no other.
            request.cookies = [
                {"name": name, "value": value, "path": "/", "secure": False}
                for name, value in options.cookies.items()
            ]


def _is_first_try_at_a_start_url(request: Request) -> bool:
    return bool(request.meta.get("is_start_request")) and "redirect_urls" not in request.meta
