"""What the suite's Scrapy components share: how they are built, and how they find a definition."""

from collections.abc import Mapping
from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.secrets import Secrets

# A signal, sent with `request`: a retry or a redirect that is backing off. It is scheduled later.
request_held = object()


class Component:
    """A base for components that are built from their crawler alone."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class DefinitionSpider(Spider):
    """A spider that runs a definition, as the components see it."""

    compiled: Definition
    # Whether the suite keeps the crawl in a job folder or in Redis.
    is_job = False

    def fingerprint(self) -> str:
        """Return a digest of the definition's files and arguments."""
        raise NotImplementedError

    def series(self) -> str:
        """Return a digest of what makes runs comparable: the name, the arguments and the start."""
        raise NotImplementedError

    def state_name(self) -> str:
        """Return the name under which this crawl's items and pages are kept between runs."""
        raise NotImplementedError

    def unstored_secrets(self) -> Secrets:
        """Return the secrets that must not be in that state."""
        raise NotImplementedError

    def given_secrets(self) -> Secrets:
        """Return the secrets of the environment and the arguments, which a job only refers to."""
        raise NotImplementedError

    def on_failure(self, failure: Failure) -> list[Any]:
        """The errback of its requests."""
        raise NotImplementedError


def definition_of(crawler: Crawler) -> Definition | None:
    """Return the definition that is being run, or None for a hand-written spider."""
    spider = crawler.spider
    return spider.compiled if isinstance(spider, DefinitionSpider) else None


def add_entries(settings: BaseSettings, name: str, entries: Mapping[str, Any]) -> None:
    """Add to a setting that is a mapping, keeping its priority and the entries that it has."""
    settings.set(name, {**entries, **settings.getdict(name)}, settings.getpriority(name) or 0)
