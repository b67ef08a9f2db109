"""The Scrapy extension that holds a crawl's browser. It imports Playwright only on demand."""

from functools import cached_property
from typing import TYPE_CHECKING

from scrapy.crawler import Crawler

from scrapekit_suite.browser.policy import Policy
from scrapekit_suite.components import Component
from scrapekit_suite.core.flow import require_browser_extra

if TYPE_CHECKING:
    from scrapekit_suite.browser.crawler import CrawlBrowser


class BrowserExtension(Component):
    """Gives all the components of a crawl the same browser."""

    # A definition's spider sets its own before the browser is first used.
    policy = Policy()

    @cached_property
    def browser(self) -> "CrawlBrowser":
        require_browser_extra()
        from scrapekit_suite.browser.crawler import CrawlBrowser

        return CrawlBrowser(self.crawler, self.policy)


def extension_of(crawler: Crawler) -> BrowserExtension:
    extension = crawler.get_extension(BrowserExtension)
    assert extension, "the add-on enables it for every crawl that may need a browser"
    return extension


def browser_of(crawler: Crawler) -> "CrawlBrowser":
    return extension_of(crawler).browser
