"""A name for each site, so that `scrapy list` and scrapyd's dashboards show it on its own."""

from scrapekit_suite.spiders import SuiteSpider


class BookshopSpider(SuiteSpider):
    name = "bookshop"
    definition = "bookshop.yaml"


class PostgresManualSpider(SuiteSpider):
    name = "postgres_manual"
    definition = "postgres_manual.yaml"
