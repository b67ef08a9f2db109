"""Keep a crawl within a number of requests, such as the daily quota of a paid API."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, NotConfigured


class RequestBudgetMiddleware:
    """Stops the run before it would send more than REQUEST_BUDGET requests, retries included."""

    def __init__(self, budget: int) -> None:
        self._left = budget

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if budget := crawler.settings.getint("REQUEST_BUDGET"):
            return cls(budget)
        raise NotConfigured

    def process_request(self, request: Request) -> None:
        if not self._left:
            raise CloseSpider("request_budget", error=True)
        self._left -= 1
