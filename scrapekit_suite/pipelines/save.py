"""The end of the pipelines, where an item goes to the sinks or into a job's log."""

from functools import cached_property
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.extensions.corestats import CoreStats
from scrapy.pipelines import ItemPipelineManager

from scrapekit_suite.core.errors import described
from scrapekit_suite.extensions.health import HealthExtension, health_of
from scrapekit_suite.extensions.saving import SavingExtension, saving_of
from scrapekit_suite.settings import TUNING
from scrapekit_suite.storage.sink import Envelope, current_envelope, current_page


class SavingItemProcessor(ItemPipelineManager):
    """The ITEM_PROCESSOR, which is the one component that sees an item before and after."""

    crawler: Crawler

    async def process_item_async(self, item: Any) -> Any:
        health, saving = self._health, self._saving
        unfetched = health.collector.take_unfetched(item)
        envelope = Envelope(item, unfetched=unfetched, page=current_page.get())
        token = current_envelope.set(envelope)
        try:
            envelope.item = await super().process_item_async(item)
            if saving.log:
                saving.log.keep(item, envelope)
        except DropItem as error:
            health.count_dropped_item(error)
            if envelope.is_unchanged:
                await self._pass_on_unchanged(item, envelope)
            raise
        except Exception as error:
            if health.has_definition:
                health.health.count_item_error(described(error))
            raise
        finally:
            current_envelope.reset(token)
        if not saving.log:
            await saving.write(envelope)
        if self._core_stats and self.crawler.spider:
            self._core_stats.item_scraped(envelope.item, self.crawler.spider)
        return envelope.item

    async def close_spider_async(self) -> None:
        """Scrapy would only log it if a pipeline could not finish."""
        try:
            await super().close_spider_async()
        except Exception as error:
            self._health.fail("pipeline", f"a pipeline could not finish: {described(error)}")
            raise

    async def _pass_on_unchanged(self, item: Any, envelope: Envelope) -> None:
        """An item that is dropped as unchanged must not seem to be removed."""
        if self._saving.log:
            self._saving.log.keep(item, envelope)
        else:
            await self._saving.write(envelope)

    @cached_property
    def _core_stats(self) -> CoreStats | None:
        """Scrapy's counter of items, if it is to be called from here and not by its signal.

        Each receiver of `item_scraped` costs an asyncio task, which is a quarter of an item's time.
        """
        counter = self.crawler.get_extension(CoreStats)
        is_tuned = self._health.has_definition and TUNING.read(self.crawler.settings)
        if not is_tuned or type(counter) is not CoreStats:
            return None
        self.crawler.signals.disconnect(counter.item_scraped, signals.item_scraped)
        return counter

    @cached_property
    def _health(self) -> HealthExtension:
        return health_of(self.crawler)

    @cached_property
    def _saving(self) -> SavingExtension:
        return saving_of(self.crawler)
