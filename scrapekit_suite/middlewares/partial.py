"""Reports a page that may be cut off without anything in HTTP to show it."""

from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from scrapekit_suite.core.health import Health

_REASON = "the end of a page that may be cut off: it has no declared length and no </html>"
_TAIL = 4096


class PartialPages:
    """The page is still read, since a whole one may look the same. Cut JSON and XML fail anyway."""

    def __init__(self, health: Health) -> None:
        self._health = health

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        extension = cls(crawler.spider.health)  # type: ignore[union-attr]
        crawler.signals.connect(extension._on_response, signals.response_received)
        return extension

    def _on_response(self, response: Response) -> None:
        if "partial" not in response.flags or not isinstance(response, HtmlResponse):
            return
        if response.status < 300 and b"</html" not in response.body[-_TAIL:].lower():
            self._health.skipped.add(_REASON, response.url)
