"""A charset for sites that declare the wrong one."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response, TextResponse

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
        if isinstance(response, TextResponse):
            return response.replace(encoding=self._charset)
        return response
