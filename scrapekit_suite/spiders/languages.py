"""Spiders that force a language, whatever the definition's file is called."""

from scrapekit_suite.spiders.suite import SuiteSpider


class ScrapeKitSpider(SuiteSpider):
    name = language = "scrapekit"


class SkraprSpider(SuiteSpider):
    name = language = "skrapr"


class DataDefSpider(SuiteSpider):
    name = language = "datadef"


class ZScrapeSpider(SuiteSpider):
    name = language = "zscrape"


class CSpiderSpider(SuiteSpider):
    name = language = "cspider"
