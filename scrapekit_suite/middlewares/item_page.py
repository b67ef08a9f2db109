"""Tells the sinks which page an item came from."""

from scrapy.http import Response

from scrapekit_suite.convert import visit_of
from scrapekit_suite.core.seen import page_name
from scrapekit_suite.storage.sink import current_page


class ItemPageMiddleware:
    """A spider middleware, since what a callback sets in its context ends with the callback."""

    def process_spider_input(self, response: Response) -> None:
        assert response.request
        current_page.set(page_name(visit_of(response.request)))
