"""The `suite` spider, one spider for each language, and one for each bundled definition."""

from scrapekit_suite.spiders.listing import SpiderLoader
from scrapekit_suite.spiders.suite import SuiteSpider

__all__ = ["SpiderLoader", "SuiteSpider"]
