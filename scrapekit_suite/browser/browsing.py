"""All that the suite spider asks of the browser. It imports Playwright only when it is started."""

import operator
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Any

from scrapy import Request, signals
from scrapy.crawler import Crawler

from scrapekit_suite.browser.extension import browser_of, extension_of
from scrapekit_suite.browser.memory_queue import MemoryQueue
from scrapekit_suite.browser.policy import Policy
from scrapekit_suite.browser.proxy import proxy_for
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.flow import BrowserError, is_scripted, require_browser_extra
from scrapekit_suite.core.flow_queue import FlowQueue
from scrapekit_suite.core.model import Definition, PartNeededError
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.scope import Scope
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.settings import flow_settings

if TYPE_CHECKING:
    from scrapekit_suite.browser.run import Reporting


class Browsing:
    """Runs a definition's flow, and reads the pages that need JavaScript."""

    def __init__(
        self,
        crawler: Crawler,
        definition: Definition,
        scope: Scope,
        is_login: Callable[[str], bool] | None,
    ) -> None:
        require_browser_extra()
        self._crawler = crawler
        self._definition = definition
        self._health = health_of(crawler)
        self._collector = collector = self._health.collector
        # The tabs are shared, and a page is rendered for the sake of its scripts.
        is_for_flows = definition.flows and not definition.rendering
        render = flow_settings(crawler.settings).render if is_for_flows else "exact"
        blocked = tuple(url for flow in definition.flows for url in flow.blocked_urls)
        self._policy = Policy(scope, collector.health, blocked, render, is_login)
        crawler.signals.connect(self._start, signals.engine_started)

    def _start(self) -> None:
        extension_of(self._crawler).policy = self._policy
        if self._definition.reads_in_browser:  # else it may never be needed
            browser_of(self._crawler).chromium.start()

    async def run_flow(self, queue: FlowQueue | None) -> AsyncIterator[Any]:
        """Yield the flow's items, unless `queue`, which is a job's, takes them."""
        from scrapekit_suite.browser.run import FlowRun

        browser = browser_of(self._crawler)
        try:
            await browser.chromium.browser()
            # The browser needs its proxy before its first page.
            first = next(self._definition.starts(), None)
            pool = browser.pool(await proxy_for(self._crawler, first.url) if first else None)
            run = FlowRun(self._definition, pool, queue or MemoryQueue(), self._reporting())
            async for item in run.items():
                yield item
        except BrowserError as error:
            raise self._health.no_browser(error) from None

    async def read(
        self,
        definition: Definition,
        page: Page,
        request: Request,
        within_limit: Callable[..., list[Any]] = operator.call,
    ) -> list[Any]:
        """`Definition.read`, with the crawl's browser. `request` is what gave the page."""
        from scrapekit_suite.browser.page_run import PageRun

        browser = browser_of(self._crawler)
        if definition.flow:
            return await PageRun(definition, browser, request, self._reporting()).read()
        step = definition.steps[page.visit.step]
        if is_scripted(step):
            return await step.extract_in(browser.sandbox(step), page)
        while True:
            try:
                return within_limit(lambda page: list(step.extract(page)), page)
            except PartNeededError as need:
                page.parts[id(need.part)] = await self.read(
                    need.part, need.page, request, within_limit
                )

    def _reporting(self) -> "Reporting":
        from scrapekit_suite.browser.run import Reporting

        health = self._health
        return Reporting(health.health, health.page_failed, health.page_lost, self._collect)

    def _collect(self, found: dict[str, Any]) -> list[Any]:
        try:
            return self._collector.collect([found], None, is_page=False)[0]
        except ExtractionError as error:
            self._health.page_failed(error.reason, self._definition.name)
            return []
