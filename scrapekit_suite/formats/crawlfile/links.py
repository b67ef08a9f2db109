"""`follow`: the links that a page adds to the crawl."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scrapekit_suite.core.model import Skipped
from scrapekit_suite.core.urls import WEB_SCHEMES
from scrapekit_suite.formats.crawlfile import schema
from scrapekit_suite.formats.crawlfile.context import Place, Reading, link_in
from scrapekit_suite.formats.crawlfile.patterns import compile_regex
from scrapekit_suite.formats.crawlfile.selectors import Selector, compile_selector


@dataclass(frozen=True, slots=True)
class Follow:
    select: Selector
    allow: Sequence[re.Pattern[str]]
    deny: Sequence[re.Pattern[str]]

    @classmethod
    def compile(cls, keys: schema.Follow, place: Place) -> "Follow":
        if not (keys.short or keys.css or keys.xpath or keys.value) and (keys.allow or keys.deny):
            place.problems.add(keys.position, "'follow' needs a selector", "add 'css: a'")
        return cls(
            compile_selector(keys, place),
            [compile_regex(pattern, place.problems) for pattern in keys.allow],
            [compile_regex(pattern, place.problems) for pattern in keys.deny],
        )

    def urls(self, reading: Reading) -> Iterator[str | Skipped]:
        """Absolute http(s) URLs without fragments. A bad link costs only itself."""
        links = map(link_in, self.select(reading.page.tree, reading))
        # Tables of contents link to one page many times over: resolve it once.
        for link in dict.fromkeys(link.partition("#")[0] for link in links if link is not None):
            url = reading.absolute(link)
            if url is None:
                yield Skipped("malformed link")
            elif url.startswith(WEB_SCHEMES) and self._wants(url):
                yield url

    def _wants(self, url: str) -> bool:
        if self.deny and any(pattern.search(url) for pattern in self.deny):
            return False
        return not self.allow or any(pattern.search(url) for pattern in self.allow)
