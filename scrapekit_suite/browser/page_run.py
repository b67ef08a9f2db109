"""Runs a flow on one page of a crawl file's crawl."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrapy import Request

from scrapekit_suite.browser.crawler import CrawlBrowser
from scrapekit_suite.browser.memory_queue import MemoryQueue
from scrapekit_suite.browser.proxy import proxy_of
from scrapekit_suite.browser.run import FlowRun, Reporting
from scrapekit_suite.core.flow import SessionStorage, Tab
from scrapekit_suite.core.model import Definition, Found


class PageRun(FlowRun):
    """A run for each page, so that no page's result depends on which pages came before it."""

    def __init__(
        self, definition: Definition, browser: CrawlBrowser, request: Request, reporting: Reporting
    ) -> None:
        self._browser = browser
        self._request = request
        self._links = MemoryQueue()
        # The crawl file makes its own items of the records, and counts those.
        uncounted = reporting._replace(collect=lambda record: [record])
        super().__init__(definition, browser.pool(proxy_of(request)), self._links, uncounted)

    async def read(self) -> list[Found]:
        """Return the flow's records, and the visits that it queued, which are left to the crawl."""
        await self._until_stopped(self._flow.read(self._request.url), self._request.url)
        return [*self._items, *self._links.visits]

    @asynccontextmanager
    async def tab(
        self, *, user_agent: str | None = None, storage: SessionStorage | None = None
    ) -> AsyncIterator[Tab]:
        async with self._pool.lend(user_agent, storage) as tab:
            await self._browser.cookies.to_browser(tab, self._request)
            yield tab
            await self._browser.cookies.from_browser(tab.state.live.page.context, self._request)
