"""Switches on each stand-in, unless the user's settings need the original."""

from scrapy import Spider
from scrapy.downloadermiddlewares.offsite import OffsiteMiddleware
from scrapy.settings import BaseSettings, default_settings
from scrapy.spidermiddlewares.metacopy import MetaCopyDetectionMiddleware
from scrapy.spidermiddlewares.urllength import UrlLengthMiddleware

from scrapekit_suite.spiders import SuiteSpider
from scrapekit_suite.tuning.fingerprint import VisitFingerprinter
from scrapekit_suite.tuning.garbage import GarbageTuning

_HANDLER = "scrapekit_suite.tuning.download.FastDownloadHandler"
_EXPORTER = "scrapekit_suite.tuning.exporter.JsonLinesExporter"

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
    "TWISTED_REACTOR_ENABLED",
)


def tune(settings: BaseSettings, spider: Spider) -> None:
    if not settings.getbool("SCRAPEKIT_TUNING", True):
        return
    settings.setdefault_in_component_priority_dict("EXTENSIONS", GarbageTuning, 0)
    if all(settings[name] == getattr(default_settings, name) for name in _STOCK_HANDLER_SETTINGS):
        _add(settings, "DOWNLOAD_HANDLERS", dict.fromkeys(("http", "https"), _HANDLER))
    _add(settings, "FEED_EXPORTERS", dict.fromkeys(("jsonlines", "jsonl", "jl"), _EXPORTER))
    settings.set("REQUEST_FINGERPRINTER_CLASS", VisitFingerprinter, "addon")
    _drop_idle_middlewares(settings, spider)
    if settings.getbool("LOG_INSTALL_ROOT_HANDLER"):
        # Scrapy builds a DEBUG record for every page and item, even when nothing shows it.
        _add(settings, "LOG_LEVELS", {"scrapy": settings["LOG_LEVEL"]})


def _drop_idle_middlewares(settings: BaseSettings, spider: Spider) -> None:
    switch_off = settings.setdefault_in_component_priority_dict
    if not hasattr(spider, "allowed_domains"):
        switch_off("DOWNLOADER_MIDDLEWARES", OffsiteMiddleware, None)
    # The suite checks its own requests; these two matter only if a user's code makes more.
    if not settings.getdict("SPIDER_MIDDLEWARES") and type(spider).parse is SuiteSpider.parse:
        switch_off("SPIDER_MIDDLEWARES", MetaCopyDetectionMiddleware, None)
        switch_off("SPIDER_MIDDLEWARES", UrlLengthMiddleware, None)


def _add(settings: BaseSettings, name: str, entries: dict[str, str]) -> None:
    """Add to a mapping, keeping its priority and the entries that it already has."""
    settings.set(name, entries | settings.getdict(name), settings.getpriority(name) or 0)
