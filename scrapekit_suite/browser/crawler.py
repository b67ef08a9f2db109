"""The browser of one crawl. It comes from scrapy-playwright, whose settings therefore apply."""

from contextlib import AsyncExitStack
from typing import Any
from weakref import WeakKeyDictionary

from playwright.async_api import Browser
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object
from scrapy_playwright.handler import (  # type: ignore[import-untyped]
    DEFAULT_BROWSER_PROVIDER,
    Config,
)

from scrapekit_suite.browser.cookies import CookieCarrier
from scrapekit_suite.browser.launch import Chromium, launch_options
from scrapekit_suite.browser.policy import Policy
from scrapekit_suite.browser.pool import Pool
from scrapekit_suite.browser.proxy import Proxy
from scrapekit_suite.browser.sandbox import SandboxTabs
from scrapekit_suite.core.flow import ScriptedExtractor
from scrapekit_suite.settings import flow_settings

_BROWSERS: WeakKeyDictionary[Crawler, "CrawlBrowser"] = WeakKeyDictionary()


def browser_of(crawler: Crawler, policy: Policy | None = None) -> "CrawlBrowser":
    """The first caller sets the policy."""
    if crawler not in _BROWSERS:
        _BROWSERS[crawler] = CrawlBrowser(crawler, policy or Policy())
    return _BROWSERS[crawler]


class CrawlBrowser:
    """Starts at the first need, and ends with the crawl."""

    def __init__(self, crawler: Crawler, policy: Policy) -> None:
        self.settings = flow_settings(crawler.settings)
        self.policy = policy
        self.chromium = Chromium(self._launch, getattr(crawler.spider, "browser_rig", None))
        self.cookies = CookieCarrier()
        self._crawler = crawler
        self._pool: Pool | None = None
        self._sandboxes: dict[ScriptedExtractor, SandboxTabs] = {}
        crawler.signals.connect(self._close, signals.spider_closed)

    def pool(self, proxy: Proxy | None) -> Pool:
        """A session stays with the proxy of its first page."""
        if not self._pool:
            self._pool = Pool(self._crawler, self.chromium, self.settings, self.policy, proxy)
        return self._pool

    def sandbox(self, extractor: ScriptedExtractor) -> SandboxTabs:
        """Each has its own, since a script may change the built-in prototypes."""
        if extractor not in self._sandboxes:
            self._sandboxes[extractor] = SandboxTabs(self.chromium, self.settings)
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
            self._pool.session.stop_backing_up()
        try:
            await self.chromium.rig.finish()
        finally:
            await self.chromium.close()
        del _BROWSERS[self._crawler]
