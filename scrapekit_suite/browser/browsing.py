"""All that the suite spider asks of the browser. It imports Playwright only when it is started."""

from collections.abc import AsyncIterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from scrapy import Request, signals
from scrapy.crawler import Crawler

from scrapekit_suite.browser.policy import Policy
from scrapekit_suite.core.collector import Collector
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.flow import BrowserError, is_scripted, require_browser_extra
from scrapekit_suite.core.model import Definition, PartNeededError
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.scope import Scope
from scrapekit_suite.extensions.health import Judge
from scrapekit_suite.extensions.load_errors import stop_for
from scrapekit_suite.middlewares.login import Session
from scrapekit_suite.settings import flow_settings

if TYPE_CHECKING:
    from scrapekit_suite.jobs.job import Job


class Browsing:
    def __init__(
        self,
        crawler: Crawler,
        definition: Definition,
        scope: Scope,
        collector: Collector,
        judge: Judge,
        session: Session | None,
    ) -> None:
        require_browser_extra()
        self._crawler = crawler
        self._definition = definition
        self._collector = collector
        self._judge = judge
        self._settings = flow_settings(crawler.settings)
        # The tabs are shared, and a page is rendered for the sake of its scripts.
        if definition.rendering or not definition.flows:
            self._settings = replace(self._settings, render="exact")
        blocked = tuple(url for flow in definition.flows for url in flow.blocked_urls)
        is_login = session.is_login if session else None
        self._policy = Policy(scope, collector.health, blocked, self._settings.render, is_login)
        crawler.signals.connect(self._start, signals.engine_started)

    def _start(self) -> None:
        """Start the browser, without waiting for it."""
        from scrapekit_suite.browser.crawler import browser_of

        browser = browser_of(self._crawler, self._policy)
        if self._definition.reads_in_browser:  # else it may never be needed
            browser.chromium.start()

    async def run_flow(self, job: "Job | None") -> AsyncIterator[Any]:
        """Gives the flow's items, unless a job takes them."""
        from scrapekit_suite.browser.run import FlowRun

        assert self._definition.flow
        given = (
            self._definition.flow,
            self._settings,
            self._collector.health,
            self._judge.page_failed,
        )
        if job:
            from scrapekit_suite.browser.job_run import JobRun

            run: FlowRun = JobRun(*given, self._crawler, job, self._collect)
        else:
            run = FlowRun(*given)
        try:
            async for found in run.items(self._crawler, self._definition):
                for item in self._collect(found):
                    yield item
        except BrowserError as error:
            raise stop_for(self._crawler, error) from None

    async def read(self, definition: Definition, page: Page, request: Request) -> list[Any]:
        """`Definition.read`, with the crawl's browser. `request` is what gave the page."""
        from scrapekit_suite.browser.crawler import browser_of
        from scrapekit_suite.browser.page_run import PageRun

        if definition.flow:
            health, fail = self._collector.health, self._judge.page_failed
            run = PageRun(definition.flow, self._settings, health, fail)
            return await run.read(self._crawler, request)
        step = definition.steps[page.visit.step]
        if is_scripted(step):
            return await step.extract_in(browser_of(self._crawler).sandbox(step), page)
        while True:
            try:
                return list(step.extract(page))
            except PartNeededError as need:
                page.parts[id(need.part)] = await self.read(need.part, need.page, request)

    def _collect(self, found: dict[str, Any]) -> list[Any]:
        try:
            return self._collector.collect([found], None, is_page=False)[0]
        except ExtractionError as error:
            self._judge.page_failed(error.reason, self._definition.name)
            return []
