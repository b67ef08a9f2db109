"""A crawl that leaves nothing behind: no feed, job, report or row in a database."""

from dataclasses import replace

from scrapy.settings import BaseSettings

from scrapekit_suite.core.model import Definition

_KEEPERS = (
    "FEED_URI",
    "JOBDIR",
    "SCRAPEKIT_DATABASE_URL",
    "SCRAPEKIT_FILES",
    "SCRAPEKIT_ONLY_CHANGED",
    "SCRAPEKIT_REDIS_URL",
    "SCRAPEKIT_REPORT",
    "SCRAPEKIT_RUN",
)


def isolate(settings: BaseSettings, definition: Definition) -> Definition:
    """Change the settings, and return the definition to run with them."""
    settings.setdict(dict.fromkeys(_KEEPERS), "cmdline")
    # A project's own pipelines may store items anywhere.
    settings.setdict({"FEEDS": {}, "ITEM_PIPELINES": {}}, "cmdline")
    own = {name: value for name, value in definition.settings.items() if name != "LOG_FILE"}
    return replace(definition, saver=None, settings=own)
