"""The `suite` spider, and one spider for each language."""

from scrapekit_suite.spiders.suite import SuiteSpider

__all__ = ["SuiteSpider"]
