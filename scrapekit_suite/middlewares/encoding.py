"""A charset for sites that declare the wrong one."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response, TextResponse

from scrapekit_suite.convert import wants_rendering
from scrapekit_suite.settings import ENCODING


class EncodingMiddleware:
    """Applies SCRAPEKIT_ENCODING, or a definition's `encoding`. Scrapy does all other decoding."""

    def __init__(self, charset: str) -> None:
        self._charset = charset

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if charset := ENCODING.read(crawler.settings):
            return cls(charset)
        raise NotConfigured

    def process_response(self, request: Request, response: Response) -> Response:
        # The browser has applied the charset, and a rendered page comes as UTF-8.
        if isinstance(response, HtmlResponse) and wants_rendering(request):
            return response
        if isinstance(response, TextResponse):
            return response.replace(encoding=self._charset)
        return response
