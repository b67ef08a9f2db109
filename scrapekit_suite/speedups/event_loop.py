"""Chooses uvloop, unless a spider needs another event loop."""

import asyncio
import logging
import warnings
from contextlib import suppress
from importlib.util import find_spec

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.spiderloader import SpiderLoader
from scrapy.utils.misc import load_object
from scrapy.utils.reactor import is_reactor_installed

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.settings import TUNING

logger = logging.getLogger(__name__)

_LOOP = "ASYNCIO_EVENT_LOOP"
_UVLOOP = "uvloop.Loop"


def offer_uvloop(settings: BaseSettings) -> None:
    """Name uvloop in the settings. The loop is the whole process's, so this precedes any crawl."""
    with suppress(DefinitionError):  # the spider reports a setting that cannot be read
        is_wanted = TUNING.read(settings) and not settings.getpriority(_LOOP)
        # The reactor is asked about last, since a spider's module may install one.
        if (
            is_wanted
            and find_spec("uvloop")
            and not _has_spider_with_own_loop(settings)
            and not is_reactor_installed()
        ):
            settings.set(_LOOP, _UVLOOP, "addon")


def accept_running_loop(settings: BaseSettings) -> None:
    """Keep Scrapy from refusing to crawl because the running loop is not the one named."""
    priority = settings.getpriority(_LOOP)
    if priority == SETTINGS_PRIORITIES["addon"]:
        # A script may have started another loop than the one that was offered.
        settings.set(_LOOP, None, "addon")
    elif priority == SETTINGS_PRIORITIES["spider"] and _is_displaced_by_uvloop(settings[_LOOP]):
        # The spider is in none of the SPIDER_MODULES, so it was not known in time.
        logger.warning(
            "This spider names the event loop %s, but uvloop is already running. "
            "To get that loop, set %s for the whole project.",
            settings[_LOOP],
            _LOOP,
        )
        settings.set(_LOOP, None, "spider")


def _has_spider_with_own_loop(settings: BaseSettings) -> bool:
    # Scrapy loads the spiders again right after this, and says what is wrong with them.
    with warnings.catch_warnings(action="ignore"), suppress(ImportError, SyntaxError):
        loader = SpiderLoader.from_settings(settings)
        spiders = map(loader.load, loader.list())
        named = {(spider.custom_settings or {}).get(_LOOP) for spider in spiders}
        return bool(named - {None, _UVLOOP})
    return False


def _is_displaced_by_uvloop(wanted: str | None) -> bool:
    try:
        running = asyncio.get_running_loop()
    except RuntimeError:
        return False
    is_uvloop = type(running).__module__ == "uvloop"
    return is_uvloop and wanted is not None and not isinstance(running, load_object(wanted))
