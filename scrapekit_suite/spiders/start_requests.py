"""Start URLs, those in sitemaps too, handed to Scrapy no faster than it fetches them."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from functools import partial

from scrapy.crawler import Crawler

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.urls import is_local, page_key
from scrapekit_suite.core.visit import SITEMAP_STEP, Visit
from scrapekit_suite.dupefilters import Frontier
from scrapekit_suite.extensions.health import HealthExtension
from scrapekit_suite.inline_requests import fetch_now
from scrapekit_suite.scheduling import count_start_hosts, room_for_starts

MAX_SITEMAP_NESTING = 20


class StartVisits:
    """Expands sitemaps, and holds start URLs back until the crawl has room for them."""

    def __init__(
        self,
        crawler: Crawler,
        frontier: Frontier,
        health: HealthExtension,
        room: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """`room` waits until more start URLs are wanted."""
        self._room = room or partial(room_for_starts, crawler, count_start_hosts(crawler))
        self._crawler = crawler
        self._frontier = frontier
        self._health = health
        self._sitemaps: set[str] = set()
        self._starts_locally = False

    async def pages(self, visits: Iterator[Visit], nesting: int = 0) -> AsyncIterator[Visit]:
        for visit in visits:
            await self._room()
            if visit.step != SITEMAP_STEP:
                yield visit
            elif _sitemap_key(visit) not in self._sitemaps:
                self._sitemaps.add(_sitemap_key(visit))
                try:
                    async for page in self.pages(await self._entries(visit, nesting), nesting + 1):
                        yield page
                except ExtractionError as error:
                    self._health.page_lost(error.reason, visit.url, check="sitemap")

    async def _entries(self, sitemap: Visit, nesting: int) -> Iterator[Visit]:
        from scrapekit_suite.core.sitemaps import chosen_entries, sitemap_entries

        if nesting >= MAX_SITEMAP_NESTING:
            raise ExtractionError(f"sitemaps nested {MAX_SITEMAP_NESTING} deep")
        # A site may keep its sitemaps on another host, which is sent nothing of the definition's.
        is_elsewhere = self._frontier.refusal(sitemap.url) is not None
        if is_elsewhere and is_local(sitemap.url) and not self._starts_locally:
            raise ExtractionError("a sitemap on a local address, for a site that is not on one")
        self._starts_locally |= not nesting and is_local(sitemap.url)
        response = await fetch_now(self._crawler, sitemap, is_foreign=is_elsewhere)
        return chosen_entries(sitemap_entries(response.body, response.url), sitemap)


def _sitemap_key(sitemap: Visit) -> str:
    """Two start entries may choose different pages from one sitemap."""
    return f"{page_key(sitemap.url)} {dict(sitemap.values)}"
