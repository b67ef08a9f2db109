"""The browser of one crawl. It comes from scrapy-playwright, whose settings therefore apply."""

from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any

from playwright.async_api import Browser
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object
from scrapy_playwright.handler import (  # type: ignore[import-untyped]
    DEFAULT_BROWSER_PROVIDER,
    Config,
)

from scrapekit_suite.browser.cookies import SharedCookies
from scrapekit_suite.browser.launch import Chromium, launch_options
from scrapekit_suite.browser.live import in_background
from scrapekit_suite.browser.policy import Policy
from scrapekit_suite.browser.pool import Pool
from scrapekit_suite.browser.proxy import Proxy
from scrapekit_suite.browser.sandbox import SandboxTabs
from scrapekit_suite.browser.test_hooks import BrowserHooks
from scrapekit_suite.core.flow import ScriptedExtractor
from scrapekit_suite.settings import flow_settings


class CrawlBrowser:
    """A crawl's Chromium and its tabs. It starts at the first need, and ends with the crawl."""

    def __init__(self, crawler: Crawler, policy: Policy) -> None:
        self.settings = replace(flow_settings(crawler.settings), render=policy.render)
        self.policy = policy
        self.chromium = Chromium(self._launch)
        self._hooks = crawler.get_extension(BrowserHooks) or BrowserHooks()
        self.cookies = SharedCookies(crawler)
        self._crawler = crawler
        self._pool: Pool | None = None
        self._sandboxes: dict[ScriptedExtractor, SandboxTabs] = {}
        crawler.signals.connect(self._close, signals.spider_closed)

    def pool(self, proxy: Proxy | None) -> Pool:
        """Return the crawl's tabs. They stay with the proxy of their first page."""
        if not self._pool:
            self._pool = Pool(
                self._crawler, self.chromium, self._hooks, self.settings, self.policy, proxy
            )
        return self._pool

    def move_to(self, proxy: Proxy | None) -> None:
        """Have the next pages use another proxy. That takes a new context, and so new tabs."""
        old = self._pool
        if old and old.proxy != proxy:
            self._pool = None
            self.pool(proxy).context.restore(*old.context.backup())
            in_background(old.close_when_idle())

    def sandbox(self, extractor: ScriptedExtractor) -> SandboxTabs:
        """Return an extractor's own tabs, since its script may change the built-in prototypes."""
        if extractor not in self._sandboxes:
            self._sandboxes[extractor] = SandboxTabs(self.chromium, self._hooks, self.settings)
        return self._sandboxes[extractor]

    async def _launch(self, stack: AsyncExitStack) -> Browser:
        settings = self._crawler.settings
        config = Config.from_settings(settings)
        path = settings["PLAYWRIGHT_BROWSER_PROVIDER"] or DEFAULT_BROWSER_PROVIDER
        provider: Any = load_object(path)(config)
        config.browser_type_name = "chromium"
        stack.push_async_callback(provider.close)
        await provider.start()
        kind = getattr(provider, "browser_type", None)
        if kind and not (config.cdp_url or config.connect_url):
            images = self.policy.render == "exact"
            own = config.launch_options
            config.launch_options = launch_options(kind, self.settings.browser, images, own)
        self._crawler.stats.inc_value("scrapekit/browser_starts")
        browser: Browser = await provider.launch_browser()
        return browser

    async def _close(self) -> None:
        if self._pool:
            self._pool.context.stop_backing_up()
        try:
            await self._hooks.finish()
        finally:
            await self.chromium.close()
