"""Where a run's output is stored, and when."""

from urllib.parse import urlsplit

from scrapy.extensions.feedexport import FeedExporter
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from scrapekit_suite.components import add_entries
from scrapekit_suite.exporters.feeds import Feeds
from scrapekit_suite.storage.files import LocalFile


def add_feed_storage(settings: BaseSettings) -> None:
    # `-o` appends, and saying so spares a warning. Remote stores cannot.
    if all(_is_local(str(uri)) for uri in settings.getdict("FEEDS")):
        settings.set("FEED_MODE", "append", "addon")
    add_entries(settings, "FEED_STORAGES", dict.fromkeys(("", "file"), LocalFile))
    put = settings.setdefault_in_component_priority_dict
    is_job = getattr(settings["SCHEDULER"], "keeps_items", False)
    # One that the user has listed, or switched off, stays as it is.
    if FeedExporter not in map(load_object, settings.getdict("EXTENSIONS")):
        put("EXTENSIONS", FeedExporter, None)
        put(
            "EXTENSIONS", load_object("scrapekit_suite.jobs.feeds.JobFeeds") if is_job else Feeds, 0
        )
    if is_job and settings["SCRAPEKIT_DATABASE_URL"]:
        put("EXTENSIONS", load_object("scrapekit_suite.jobs.database.JobDatabase"), 0)


def _is_local(uri: str) -> bool:
    scheme = urlsplit(uri).scheme
    return len(scheme) <= 1 or scheme in ("file", "stdout")
