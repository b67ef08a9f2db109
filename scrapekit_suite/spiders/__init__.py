"""The `suite` spider, one spider for each language, and one for each bundled definition."""

from scrapekit_suite.spiders.loader import SpiderLoader
from scrapekit_suite.spiders.suite import SuiteSpider

__all__ = ["SpiderLoader", "SuiteSpider"]
