"""CSpider for Python: its tools, and a crawler for plain scripts."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from scrapekit_suite.core.errors import CrawlError, Position
from scrapekit_suite.core.expect import Expect
from scrapekit_suite.languages.cspider.module import is_loading
from scrapekit_suite.languages.cspider.processing import LOCK, NO_LOCK, Spider
from scrapekit_suite.languages.cspider.program import Program
from scrapekit_suite.languages.cspider.tools import (
    REGEX_ALL,
    REGEX_NO_ALL,
    jmespath,
    join,
    joinall,
    match,
    regex_all,
    xpath,
)

__all__ = [
    "LOCK",
    "NO_LOCK",
    "REGEX_ALL",
    "REGEX_NO_ALL",
    "CSpider",
    "CrawlError",
    "Spider",
    "jmespath",
    "join",
    "joinall",
    "match",
    "regex_all",
    "xpath",
]


@dataclass
class CSpider(Program):
    """Takes what a program sets as a module, and Scrapy `settings`, which beat those."""

    settings: Mapping[str, Any] = field(default_factory=dict)

    def add_url(self, url: str) -> None:
        self.add_urls([url])

    def add_urls(self, urls: Iterable[str]) -> None:
        """Add start URLs."""
        before = [self.start_urls] if isinstance(self.start_urls, str) else self.start_urls
        self.start_urls = [*before, *urls]

    def run(self) -> int:
        """Crawl to the end and return 0. Raises `DefinitionError`, or `RunFailed` if it fails."""
        if is_loading.get():
            raise RuntimeError("""call run() under 'if __name__ == "__main__":'""")
        caller = inspect.stack(0)[1]
        definition = self.compile("cspider", lambda _: Position(caller.filename, caller.lineno))
        if not self.save and "FEEDS" not in self.settings:
            # Items would have nowhere to go, so `process` keeps its results in some other way.
            definition = replace(definition, expect=Expect(min_items=0))
        from scrapekit_suite.running.shown import crawl_from_script

        crawl_from_script(definition, self.settings)
        return 0
