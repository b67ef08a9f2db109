"""Scrapy's feed exporter, made to stop the run when a feed cannot be written."""

from typing import Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, NotConfigured
from scrapy.extensions.feedexport import FeedExporter, FeedSlot

from scrapekit_suite.core.errors import bad_setting
from scrapekit_suite.core.health import Health
from scrapekit_suite.extensions.health import Judge, described
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.storage.files import LocalFile


class Feeds(FeedExporter):
    def __init__(self, crawler: Crawler) -> None:
        try:
            super().__init__(crawler)
        except NotConfigured:
            if not self.feeds:
                raise
            # Scrapy would crawl on, and write no feed at all.
            hint = "check each feed's format, storage and file name"
            with told_as_load_error(crawler.settings):
                raise bad_setting("FEEDS cannot be used", hint) from None
        spider: Any = crawler.spider
        self._health: Health = spider.health
        self._judge: Judge = spider.judge
        self._judge.feeds_tell_faults = True

    def open_spider(self, spider: Spider) -> None:
        super().open_spider(spider)
        if len(self.slots) < len(self.feeds):
            self._refuse("a feed's name has a placeholder that nothing fills")
        for slot in self.slots:
            try:
                if isinstance(slot.storage, LocalFile):
                    slot.storage.check()
            except OSError as error:
                self._refuse(f"{slot.uri} cannot be written: {error.strerror or error}")

    def _refuse(self, message: str) -> None:
        self.slots = []
        self._health.fail_check("feed", message)
        raise CloseSpider("feed", error=True)

    async def item_scraped(self, item: Any, spider: Spider) -> None:
        try:
            await super().item_scraped(item, spider)
        except BrokenPipeError:
            self._health.fail_check("feed", "the reader of the items has gone")
            raise
        except OSError as error:
            self._judge.stop_for("feed", f"the items cannot be written: {described(error)}")
        except Exception as error:
            self._health.fail_check("feed", f"an item cannot be written: {described(error)}")
            raise

    async def _close_slot(self, slot: FeedSlot, spider: Spider) -> None:
        """Scrapy loses an error that comes while a format writes its end."""
        if isinstance(slot.storage, LocalFile):
            slot.storage.has_items = bool(slot.itemcount)
        try:
            await super()._close_slot(slot, spider)
        except Exception as error:
            self._health.fail_check("feed", f"{slot.uri}: {described(error)}")
