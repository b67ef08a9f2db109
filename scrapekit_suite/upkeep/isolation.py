"""A crawl that leaves nothing behind: no feed, job, report or row in a database."""

from dataclasses import replace

from scrapy.settings import BaseSettings

from scrapekit_suite.core.model import Definition

_KEEPERS = (
    "FEED_URI",
    "JOBDIR",
    "SCRAPEKIT_DATABASE_URL",
    "SCRAPEKIT_REDIS_URL",
    "SCRAPEKIT_REPORT",
    "SCRAPEKIT_RUN",
)
_ABOVE_ALL = 100


def isolate(settings: BaseSettings, definition: Definition) -> Definition:
    """Change the settings, and return the definition to run with them."""
    # A project's own pipelines may store items anywhere.
    settings.setdict({**dict.fromkeys(_KEEPERS, ""), "FEEDS": {}, "ITEM_PIPELINES": {}}, _ABOVE_ALL)
    own = {name: value for name, value in definition.settings.items() if name != "LOG_FILE"}
    return replace(definition, saver=None, settings=own)
