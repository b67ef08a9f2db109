"""Switches on each speed-up, unless the user's settings need Scrapy's own part."""

import os
from typing import Any

from scrapy import Spider
from scrapy.downloadermiddlewares.offsite import OffsiteMiddleware
from scrapy.settings import BaseSettings, default_settings
from scrapy.spidermiddlewares.metacopy import MetaCopyDetectionMiddleware
from scrapy.spidermiddlewares.urllength import UrlLengthMiddleware
from scrapy.utils.misc import load_object

from scrapekit_suite._scrapy import build_component_list, leave_unimported
from scrapekit_suite.components import add_entries
from scrapekit_suite.settings import TUNING
from scrapekit_suite.speedups.cookies import SCRAPYS_COOKIES, IdleCookiesMiddleware
from scrapekit_suite.speedups.garbage import GarbageTuning
from scrapekit_suite.speedups.log_formatter import QuietLogFormatter
from scrapekit_suite.speedups.middlewares import (
    QuickMetaRefreshMiddleware,
    RequestDefaultsMiddleware,
)
from scrapekit_suite.speedups.stats import QuickDownloaderStats

_MIDDLEWARES = "DOWNLOADER_MIDDLEWARES"
_LEVELS_ABOVE_DEBUG = ("INFO", "WARNING", "ERROR", "CRITICAL")
_HANDLER = "scrapekit_suite.speedups.download.FastDownloadHandler"

# By the setting that switches each on. Importing them takes a tenth of a short crawl.
_CONSOLES = {
    "REMOTE_CONTROL_ENABLED": "scrapy.extensions.remote_control.RemoteControl",
    "TELNETCONSOLE_ENABLED": "scrapy.extensions.telnet.TelnetConsole",
}

# Only Scrapy's own download handler knows what these mean.
_STOCK_HANDLER_SETTINGS = (
    "CONCURRENT_CONNECTIONS_PER_HANDLER",
    "CONNECTION_KEEPALIVE_TIMEOUT",
    "DNSCACHE_ENABLED",
    "DNS_RESOLVER",
    "DNS_TIMEOUT",
    "DOWNLOADER_CLIENTCONTEXTFACTORY",
    "DOWNLOADER_CLIENT_TLS_CIPHERS",
    "DOWNLOADER_CLIENT_TLS_METHOD",
    "DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING",
    "DOWNLOAD_BIND_ADDRESS",
    "DOWNLOAD_FAIL_ON_DATALOSS",
    "DOWNLOAD_TLS_MAX_VERSION",
    "DOWNLOAD_TLS_MIN_VERSION",
    "TWISTED_DNS_RESOLVER",
    "TWISTED_REACTOR",
)


def tune_crawl(settings: BaseSettings, spider: Spider) -> None:
    """Add the speed-ups to a crawl's settings, once its other components are in them."""
    if not TUNING.read(settings):
        return
    # An add-on that is still to come expects to find Scrapy's own components.
    last_addon = load_object(build_component_list(settings["ADDONS"])[-1])
    if _is_ours(last_addon):
        if not settings.getpriority(f"{_MIDDLEWARES}_BASE"):
            _replace_middlewares(settings)
            _drop_idle_middlewares(settings, spider)
        for switch, path in _CONSOLES.items():
            if not settings.getbool(switch):
                leave_unimported(settings, "EXTENSIONS", path)
    settings.setdefault_in_component_priority_dict("EXTENSIONS", GarbageTuning, 0)
    settings.set("WARN_ON_GENERATOR_RETURN_VALUE", False, "addon")
    if not _needs_stock_handler(settings):
        add_entries(settings, "DOWNLOAD_HANDLERS", dict.fromkeys(("http", "https"), _HANDLER))
    is_debug_hidden = settings["LOG_LEVEL"] in _LEVELS_ABOVE_DEBUG
    if is_debug_hidden and settings.getbool("LOG_INSTALL_ROOT_HANDLER"):
        # Scrapy builds a DEBUG record for every page and item, even when nothing shows it.
        add_entries(settings, "LOG_LEVELS", {"scrapy": "INFO"})
        settings.set("LOG_FORMATTER", QuietLogFormatter, "addon")


def _needs_stock_handler(settings: BaseSettings) -> bool:
    if os.environ.get("SSLKEYLOGFILE"):
        return True
    return any(
        settings[name] != getattr(default_settings, name) for name in _STOCK_HANDLER_SETTINGS
    )


def _replace_middlewares(settings: BaseSettings) -> None:
    """Whatever the user has listed, or has put a middleware between, stays as it is."""
    listed = {load_object(key): value for key, value in settings.getdict(_MIDDLEWARES).items()}
    users_own = [
        (middleware, priority)
        for middleware, priority in listed.items()
        if priority is not None and not _is_ours(middleware)
    ]
    stand_ins: dict[Any, int] = {}
    if not any(200 <= priority <= 500 for _, priority in users_own):
        stand_ins[RequestDefaultsMiddleware] = 500
    # One that sees a response first may set its `meta_refresh`.
    if not any(priority >= 580 and hasattr(own, "process_response") for own, priority in users_own):
        stand_ins[QuickMetaRefreshMiddleware] = 580
    # At the same priority, Scrapy's comes before the user's, and ours would come after it.
    if 850 not in listed.values():
        stand_ins[QuickDownloaderStats] = 850
    for stand_in, priority in stand_ins.items():
        if listed.keys().isdisjoint(stand_in.REPLACES):
            for original in stand_in.REPLACES:
                settings.setdefault_in_component_priority_dict(_MIDDLEWARES, original, None)
            settings.setdefault_in_component_priority_dict(_MIDDLEWARES, stand_in, priority)
    names = {f"{middleware.__module__}.{middleware.__name__}" for middleware in listed}
    if 700 not in listed.values() and SCRAPYS_COOKIES not in names:
        leave_unimported(settings, _MIDDLEWARES, SCRAPYS_COOKIES)
        settings.setdefault_in_component_priority_dict(_MIDDLEWARES, IdleCookiesMiddleware, 700)


def _drop_idle_middlewares(settings: BaseSettings, spider: Spider) -> None:
    """The suite checks scope and URL length itself, and copies no meta between requests."""
    put = settings.setdefault_in_component_priority_dict
    if not hasattr(spider, "allowed_domains"):
        put(_MIDDLEWARES, OffsiteMiddleware, None)
    if not settings.getdict("SPIDER_MIDDLEWARES"):
        put("SPIDER_MIDDLEWARES", MetaCopyDetectionMiddleware, None)
        # A subclass may make requests of its own.
        if _is_ours(type(spider)):
            put("SPIDER_MIDDLEWARES", UrlLengthMiddleware, None)


def _is_ours(component: type) -> bool:
    return component.__module__.startswith("scrapekit_suite.")
