"""A crawl that leaves nothing behind: no feed, job, report, history or row in a database."""

from dataclasses import replace

from scrapy.settings import BaseSettings

from scrapekit_suite.core.model import Definition
from scrapekit_suite.settings import SETTINGS


def isolate(settings: BaseSettings, definition: Definition) -> Definition:
    """Change the settings, and return the definition to run with them."""
    writers = {name: setting.off for name, setting in SETTINGS.items() if setting.writes}
    settings.setdict({**writers, "FEED_URI": None}, "cmdline")
    # A project's own pipelines may store items anywhere.
    settings.setdict({"FEEDS": {}, "ITEM_PIPELINES": {}}, "cmdline")
    own = {name: value for name, value in definition.settings.items() if name != "LOG_FILE"}
    return replace(definition, saver=None, settings=own)
