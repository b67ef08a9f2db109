"""Scrapy's feed exporter as a sink, which fails the run when a feed cannot be written."""

from collections.abc import Sequence
from typing import Any, Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, NotConfigured
from scrapy.extensions.feedexport import FeedSlot, ItemFilter

from scrapekit_suite._scrapy import GuardedFeedExporter
from scrapekit_suite.core.errors import bad_setting, described
from scrapekit_suite.extensions.feed_stats import FEED_LOST, has_failed_feed
from scrapekit_suite.extensions.feedstorage import FileFeedStorage
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.extensions.saving import saving_of
from scrapekit_suite.storage.appends import Appends, Notes
from scrapekit_suite.storage.sink import Envelope

# A signal: whoever read the items from a pipe has gone, as in `scrapekit run ... | head`.
pipe_closed = object()

# After the database, since a file is the less likely of the two to refuse its commit.
_PRIORITY = 800


class FeedSink(GuardedFeedExporter):
    """Takes its items from the saving extension, and not from the signal `item_scraped`."""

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
        self.envelope = Envelope(None)
        self._is_resumed = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        feeds = super().from_crawler(crawler)
        crawler.signals.disconnect(feeds.item_scraped, signals.item_scraped)
        crawler.signals.disconnect(feeds.close_spider, signals.spider_closed)
        return feeds

    def open_spider(self, spider: Spider) -> None:
        self._spider, self._health = spider, health_of(self.crawler)
        super().open_spider(spider)
        if len(self.slots) < len(self.feeds):
            self._refuse("a feed's name has a placeholder that nothing fills")
        for slot in self.slots:
            try:
                if isinstance(slot.storage, FileFeedStorage):
                    slot.storage.check()
            except OSError as error:
                self._refuse(f"{slot.uri} cannot be written: {error.strerror or error}")
        saving_of(self.crawler).add(self, _PRIORITY, "feed", name=None)

    @property
    def appends(self) -> list[tuple[FeedSlot, FileFeedStorage]]:
        """The feeds that add to a file, and so must not be given an item of a job twice."""
        storages = ((slot, slot.storage) for slot in self.slots)
        return [
            (slot, storage)
            for slot, storage in storages
            if isinstance(storage, FileFeedStorage) and storage.appends and not storage.is_special
        ]

    async def resume(self, notes: Notes) -> None:
        """Get ready for a job's log, of which a file that is added to may hold a part."""
        self._is_resumed = True
        for slot, storage in self.appends:
            name = slot.uri_template
            appends = Appends(notes, name, storage.draft.target, slot.uri != name)
            news = _OnlyNews(slot.filter, self, await appends.position())
            slot.filter = self.filters[name] = news
            storage.marks = appends, news.reached

    async def write(self, batch: Sequence[Envelope]) -> None:
        for self.envelope in batch:
            try:
                await self.item_scraped(self.envelope.item, self._spider)
            except BrokenPipeError:
                self.crawler.signals.send_catch_log(pipe_closed)
                raise
            except OSError:
                raise
            except Exception as error:
                self._health.fail("feed", f"an item cannot be written: {described(error)}")

    async def flush(self) -> None:
        """Write the end of every feed, so that an error in one keeps all from being stored."""
        for slot in self.slots:
            if slot.itemcount:
                await self._finish(slot)

    async def commit(self, healthy: bool) -> None:
        if saving_of(self.crawler).log and not self._is_resumed:
            self.slots = []  # an interrupted job has its items safe, and writes no feed
        for slot in self.slots:
            if isinstance(slot.storage, FileFeedStorage):
                slot.storage.has_items = bool(slot.itemcount)
        self._health.release_feeds()
        await self.close_spider(self._spider)
        if has_failed_feed(self.crawler):
            self._health.fail("feed", FEED_LOST)

    async def _finish(self, slot: FeedSlot) -> None:
        try:
            await slot.finish_exporting()
            if slot.file and not slot.file.closed:
                slot.file.flush()
        except BrokenPipeError:
            self.crawler.signals.send_catch_log(pipe_closed)
            self._health.fail("feed", "the reader of the items has gone")
        except Exception as error:
            self._health.fail("feed", f"{slot.uri}: {described(error)}")

    def on_closing_error(self, slot: FeedSlot, error: Exception) -> None:
        self._health.fail("feed", f"{slot.uri}: {described(error)}")
        if isinstance(slot.storage, FileFeedStorage):
            slot.storage.abandon()

    def _refuse(self, message: str) -> None:
        self.slots = []
        self._health.fail("feed", message)
        raise CloseSpider("feed", error=True)


class _OnlyNews(ItemFilter):
    """A feed's own filter, for only those items of a job that its file does not have yet."""

    def __init__(self, own: ItemFilter, feeds: FeedSink, known: int) -> None:
        self._own, self._feeds, self._known = own, feeds, known

    def accepts(self, item: Any) -> bool:
        envelope = self._feeds.envelope
        # The next run does a page again if it has failed this one, and adds its items then.
        is_due = envelope.position > self._known and not envelope.will_be_redone
        return is_due and self._own.accepts(item)

    def reached(self) -> int:
        return max(self._known, self._feeds.envelope.position)
