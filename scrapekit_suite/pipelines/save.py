"""The end of the pipelines, where an item goes to the sinks or into a job's log."""

from functools import cached_property
from typing import Any

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager

from scrapekit_suite.core.errors import described
from scrapekit_suite.extensions.health import HealthExtension, health_of
from scrapekit_suite.extensions.saving import SavingExtension, saving_of
from scrapekit_suite.storage.sink import Envelope, current_envelope


class SavingItemProcessor(ItemPipelineManager):
    """The ITEM_PROCESSOR, which is the one component that sees an item before and after."""

    crawler: Crawler

    async def process_item_async(self, item: Any) -> Any:
        health, saving = self._health, self._saving
        envelope = Envelope(item, unfetched=health.collector.take_unfetched(item))
        token = current_envelope.set(envelope)
        try:
            envelope.item = await super().process_item_async(item)
            if saving.log:
                saving.log.keep(item, envelope)
        except DropItem as error:
            health.count_dropped_item(error)
            raise
        except Exception as error:
            if health.has_definition:
                health.health.count_item_error(described(error))
            raise
        finally:
            current_envelope.reset(token)
        if not saving.log:
            await saving.write(envelope)
        return envelope.item

    async def close_spider_async(self) -> None:
        """Scrapy would only log it if a pipeline could not finish."""
        try:
            await super().close_spider_async()
        except Exception as error:
            self._health.fail("pipeline", f"a pipeline could not finish: {described(error)}")
            raise

    @cached_property
    def _health(self) -> HealthExtension:
        return health_of(self.crawler)

    @cached_property
    def _saving(self) -> SavingExtension:
        return saving_of(self.crawler)
