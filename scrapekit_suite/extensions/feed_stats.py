"""Tells from Scrapy's stats whether the feeds were stored whole, which it only logs."""

from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter

FEED_LOST = "the items could not all be written"

_FILTERS = frozenset({"item_classes", "item_filter", "item_processor"})


def has_other_exporter(crawler: Crawler) -> bool:
    """Whether the feeds are left to an exporter that is no sink, and closes them by itself."""
    has_feeds = bool(crawler.settings["FEEDS"])
    return has_feeds and not hasattr(crawler.get_extension(FeedExporter), "commit")


def has_failed_feed(crawler: Crawler) -> bool:
    return bool(_total(crawler, "failed_count") or _total(crawler, "conflicts"))


def has_lost_items(crawler: Crawler) -> bool:
    """An item that cannot be written is no failure to Scrapy, so this compares the counts too."""
    feeds = crawler.settings.getdict("FEEDS").values()
    unfiltered = sum(_FILTERS.isdisjoint(feed) for feed in feeds)
    due: int = unfiltered * crawler.stats.get_value("item_scraped_count", 0)
    return has_failed_feed(crawler) or _total(crawler, "item_count") < due


def _total(crawler: Crawler, kind: str) -> int:
    stats = crawler.stats.get_stats()
    return sum(stats[name] for name in stats if name.startswith(f"feedexport/{kind}/"))
