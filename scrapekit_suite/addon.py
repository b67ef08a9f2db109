"""The Scrapy add-on. Whatever it sets, a user's own setting wins."""

import logging
import os
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from scrapekit_suite import __version__
from scrapekit_suite.components import add_entries
from scrapekit_suite.core.model import Definition, RequestOptions
from scrapekit_suite.exporters import offer_formats, replace_formats
from scrapekit_suite.exporters.setup import add_feed_storage
from scrapekit_suite.middlewares import (
    BrowserMiddleware,
    CompressionMiddleware,
    EncodingMiddleware,
    LoginMiddleware,
    OwnCookiesMiddleware,
    PolitenessMiddleware,
    RedirectScopeMiddleware,
    RequestOptionsMiddleware,
    RobotsMiddleware,
)
from scrapekit_suite.middlewares.refresh import RefreshMiddleware
from scrapekit_suite.middlewares.slots import PoliteDownloader
from scrapekit_suite.pipelines import add_pipelines
from scrapekit_suite.speedups.settings import accept_running_loop, offer_uvloop, tune_crawl
from scrapekit_suite.spiders import SuiteSpider

logger = logging.getLogger(__name__)

_SPIDERS = "scrapekit_suite.spiders"

SAFE_DEFAULTS: dict[str, Any] = {
    "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
    "DOWNLOAD_MAXSIZE": 32 * 2**20,
    "DOWNLOAD_TIMEOUT": 60,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
    "FEED_EXPORT_ENCODING": "utf-8",
    "LOG_LEVEL": "INFO",
    "METAREFRESH_MAXDELAY": 15,
    "REMOTE_CONTROL_ENABLED": False,
    "ROBOTSTXT_OBEY": True,
    "TELNETCONSOLE_ENABLED": False,
    # Some APIs put a cursor of several kilobytes into the link to the next page.
    "URLLENGTH_LIMIT": 32_768,
}


class Addon:
    """Hand-written spiders in the same project keep Scrapy's defaults and components."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        settings.add_to_list("SPIDER_MODULES", _SPIDERS)
        offer_formats(settings)
        offer_uvloop(settings)

    def update_settings(self, settings: BaseSettings) -> None:
        accept_running_loop(settings)
        settings.setdefault_in_component_priority_dict(
            "DOWNLOADER_MIDDLEWARES", EncodingMiddleware, EncodingMiddleware.PRIORITY
        )
        spider = self._crawler.spider
        if (
            not isinstance(spider, SuiteSpider)
            or spider.compiled.reads_in_browser
            or spider.compiled.rendering
        ):
            BrowserMiddleware.add_to(settings)
        add_pipelines(settings, spider.compiled if isinstance(spider, SuiteSpider) else None)
        if not isinstance(spider, SuiteSpider):
            return
        logger.info("scrapekit_suite %s", __version__)
        settings.setdict(SAFE_DEFAULTS, "addon")
        if spider.compiled.accept and not settings.getpriority("DEFAULT_REQUEST_HEADERS"):
            settings["DEFAULT_REQUEST_HEADERS"]["Accept"] = spider.compiled.accept
        # Otherwise the first cookie stalls the crawl to download the public suffix list.
        os.environ.setdefault("TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS", "")
        add_feed_storage(settings)
        replace_formats(settings)
        settings.set("DOWNLOADER", PoliteDownloader, "addon")
        others = settings.getdict("DOWNLOAD_HANDLERS_BASE").keys() - {"http", "https"}
        add_entries(settings, "DOWNLOAD_HANDLERS", dict.fromkeys(sorted(others)))
        _replace_middlewares(settings, CompressionMiddleware, RobotsMiddleware)
        _add_components(settings, spider.compiled)
        tune_crawl(settings, spider)


def _replace_middlewares(settings: BaseSettings, *ours: Any) -> None:
    """Each takes the place of one of Scrapy's, unless the user has listed that one."""
    listed = set(map(load_object, settings.getdict("DOWNLOADER_MIDDLEWARES")))
    put = settings.setdefault_in_component_priority_dict
    for middleware in ours:
        if middleware.REPLACES not in listed:
            put("DOWNLOADER_MIDDLEWARES", middleware.REPLACES, None)
            put("DOWNLOADER_MIDDLEWARES", middleware, middleware.PRIORITY)


def _add_components(settings: BaseSettings, definition: Definition) -> None:
    """Only those that this definition has work for."""
    middlewares: dict[Any, object] = {
        PolitenessMiddleware: True,
        RedirectScopeMiddleware: True,
        RefreshMiddleware: True,
        LoginMiddleware: definition.login,
        OwnCookiesMiddleware: definition.separate_starts,
        RequestOptionsMiddleware: definition.requests != RequestOptions(),
    }
    add = settings.setdefault_in_component_priority_dict
    for middleware, is_needed in middlewares.items():
        if is_needed:
            add("DOWNLOADER_MIDDLEWARES", middleware, middleware.PRIORITY)
