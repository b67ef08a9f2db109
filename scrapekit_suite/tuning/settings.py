"""Switches on each stand-in, unless the user's settings need the original."""

import sys
from contextlib import suppress
from importlib.util import find_spec

from scrapy import Spider
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from scrapekit_suite.bridge import add_entries
from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.options import Options
from scrapekit_suite.tuning.fingerprint import VisitFingerprinter
from scrapekit_suite.tuning.garbage import GarbageTuning
from scrapekit_suite.tuning.middlewares import leave_unimported, trim_middlewares

_NO_DEBUG = ("INFO", "WARNING", "ERROR", "CRITICAL")
_HANDLER = "scrapekit_suite.tuning.download.FastDownloadHandler"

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


def offer_uvloop(settings: BaseSettings) -> None:
    """The loop is the whole process's, and is chosen before the spider is known."""
    is_open = "twisted.internet.reactor" not in sys.modules
    with suppress(DefinitionError):  # the spider reports a setting that cannot be read
        if Options(settings).tuning and is_open and find_spec("uvloop"):
            settings.set("ASYNCIO_EVENT_LOOP", "uvloop.Loop", "addon")


def accept_running_loop(settings: BaseSettings) -> None:
    """If a script has started another loop than the one we offered, Scrapy must not object."""
    if settings.getpriority("ASYNCIO_EVENT_LOOP") == SETTINGS_PRIORITIES["addon"]:
        settings.set("ASYNCIO_EVENT_LOOP", None, "addon")


def tune_crawl(settings: BaseSettings, spider: Spider) -> None:
    if not Options(settings).tuning:
        return
    trim_middlewares(settings, spider)
    for switch, path in _CONSOLES.items():
        if not settings.getbool(switch):
            leave_unimported(settings, "EXTENSIONS", path)
    settings.setdefault_in_component_priority_dict("EXTENSIONS", GarbageTuning, 0)
    settings.set("REQUEST_FINGERPRINTER_CLASS", VisitFingerprinter, "addon")
    settings.set("WARN_ON_GENERATOR_RETURN_VALUE", False, "addon")
    if all(settings[name] == getattr(default_settings, name) for name in _STOCK_HANDLER_SETTINGS):
        add_entries(settings, "DOWNLOAD_HANDLERS", dict.fromkeys(("http", "https"), _HANDLER))
    if settings.getbool("LOG_INSTALL_ROOT_HANDLER") and settings["LOG_LEVEL"] in _NO_DEBUG:
        # Scrapy builds a DEBUG record for every page and item, even when nothing shows it.
        add_entries(settings, "LOG_LEVELS", {"scrapy": "INFO"})
