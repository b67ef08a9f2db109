"""Switches on each stand-in, unless the user's settings need the original."""

import sys
from contextlib import suppress
from importlib.util import find_spec

from scrapy import Spider
from scrapy.downloadermiddlewares.offsite import OffsiteMiddleware
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings
from scrapy.spidermiddlewares.metacopy import MetaCopyDetectionMiddleware
from scrapy.utils.conf import build_component_list
from scrapy.utils.misc import load_object

from scrapekit_suite.components import add_entries
from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.middlewares.requests import OwnCookiesMiddleware
from scrapekit_suite.settings import TUNING
from scrapekit_suite.speedups.garbage import GarbageTuning
from scrapekit_suite.speedups.middlewares import (
    STOCK_COOKIES,
    Cookies,
    MetaRefresh,
    RequestDefaults,
)

_DOWNLOADER = "DOWNLOADER_MIDDLEWARES"
_NO_DEBUG = ("INFO", "WARNING", "ERROR", "CRITICAL")
_HANDLER = "scrapekit_suite.speedups.download.FastDownloadHandler"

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
        if TUNING.read(settings) and is_open and find_spec("uvloop"):
            settings.set("ASYNCIO_EVENT_LOOP", "uvloop.Loop", "addon")


def accept_running_loop(settings: BaseSettings) -> None:
    """If a script has started another loop than the one we offered, Scrapy must not object."""
    if settings.getpriority("ASYNCIO_EVENT_LOOP") == SETTINGS_PRIORITIES["addon"]:
        settings.set("ASYNCIO_EVENT_LOOP", None, "addon")


def tune_crawl(settings: BaseSettings, spider: Spider) -> None:
    if not TUNING.read(settings):
        return
    # An add-on that is still to come expects to find Scrapy's own components.
    if _is_ours(load_object(build_component_list(settings["ADDONS"])[-1]), "addon"):
        if not settings.getpriority(f"{_DOWNLOADER}_BASE"):
            _trim_middlewares(settings, spider)
        for switch, path in _CONSOLES.items():
            if not settings.getbool(switch):
                _leave_unimported(settings, "EXTENSIONS", path)
    settings.setdefault_in_component_priority_dict("EXTENSIONS", GarbageTuning, 0)
    settings.set("WARN_ON_GENERATOR_RETURN_VALUE", False, "addon")
    if all(settings[name] == getattr(default_settings, name) for name in _STOCK_HANDLER_SETTINGS):
        add_entries(settings, "DOWNLOAD_HANDLERS", dict.fromkeys(("http", "https"), _HANDLER))
    if settings.getbool("LOG_INSTALL_ROOT_HANDLER") and settings["LOG_LEVEL"] in _NO_DEBUG:
        # Scrapy builds a DEBUG record for every page and item, even when nothing shows it.
        add_entries(settings, "LOG_LEVELS", {"scrapy": "INFO"})


def _trim_middlewares(settings: BaseSettings, spider: Spider) -> None:
    """Whatever the user has listed, or has put a middleware between, stays as it is."""

    def put(name: str, priority: int | None, *middlewares: type) -> None:
        for middleware in middlewares:
            settings.setdefault_in_component_priority_dict(name, middleware, priority)

    listed = {load_object(key): at for key, at in settings.getdict(_DOWNLOADER).items()}
    own = {
        kind: at
        for kind, at in listed.items()
        if at is not None and not _is_ours(kind, "middlewares.")
    }
    is_between = any(200 <= at <= 500 for at in own.values())
    # One that sees a response first may set its `meta_refresh`.
    is_before = any(at >= 580 and hasattr(kind, "process_response") for kind, at in own.items())
    for stand_in, last, is_crowded in (
        (RequestDefaults, 500, is_between),
        (MetaRefresh, 580, is_before),
    ):
        if not is_crowded and listed.keys().isdisjoint(stand_in.REPLACES):
            put(_DOWNLOADER, None, *stand_in.REPLACES)
            put(_DOWNLOADER, last, stand_in)
    for name in ("EXTENSIONS", "ITEM_PIPELINES", "SPIDER_MIDDLEWARES"):
        list(map(load_object, settings.getdict(name)))
    # Whoever has imported Scrapy's may look for it, and its jars, among the running ones.
    is_sought = STOCK_COOKIES.rpartition(".")[0] in sys.modules or OwnCookiesMiddleware in listed
    if not is_sought and 700 not in listed.values():
        _leave_unimported(settings, _DOWNLOADER, STOCK_COOKIES, Cookies)
    # The frontier keeps the scope, and the suite copies no meta from one request to the next.
    if not hasattr(spider, "allowed_domains"):
        put(_DOWNLOADER, None, OffsiteMiddleware)
    if not settings.getdict("SPIDER_MIDDLEWARES"):
        put("SPIDER_MIDDLEWARES", None, MetaCopyDetectionMiddleware)


def _is_ours(kind: type, part: str) -> bool:
    return kind.__module__.startswith(f"scrapekit_suite.{part}")


def _leave_unimported(
    settings: BaseSettings, name: str, path: str, stand_in: type | None = None
) -> None:
    """Switch off one of Scrapy's components. In the usual way, Scrapy would still import it."""
    place = settings[f"{name}_BASE"].pop(path, None)
    if stand_in and place is not None:
        settings.setdefault_in_component_priority_dict(name, stand_in, place)
