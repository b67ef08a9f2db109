"""Runs a flow on one page of a crawl file's crawl."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrapy import Request
from scrapy.crawler import Crawler

from scrapekit_suite.browser.crawler import CrawlBrowser, browser_of
from scrapekit_suite.browser.proxy import proxy_of
from scrapekit_suite.browser.run import FlowRun
from scrapekit_suite.core.flow import SessionStorage, Tab
from scrapekit_suite.core.model import Found


class PageRun(FlowRun):
    """A run for each page, so that no page's result depends on which pages came before it."""

    _browser: CrawlBrowser
    _request: Request

    async def read(self, crawler: Crawler, request: Request) -> list[Found]:
        """The flow's items, and the visits that it queued, which are left to the crawl."""
        self._browser, self._request = browser_of(crawler), request
        self._pool = self._browser.pool(proxy_of(request))
        reading = self._guarded(self._flow.read(request.url), request.url)
        await self._work_on(asyncio.create_task(reading))
        return [*self._items, *self._visits]

    @asynccontextmanager
    async def tab(
        self, *, user_agent: str | None = None, storage: SessionStorage | None = None
    ) -> AsyncIterator[Tab]:
        async with self._pool.lend(user_agent, storage) as tab:
            await self._browser.cookies.hand_over(tab, self._request)
            yield tab
