"""Hands items to a definition's own `save`."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from scrapy.crawler import Crawler

from scrapekit_suite.components import definition_of
from scrapekit_suite.core.model import Saver


class ProgramPipeline:
    """Calls `save` in order on threads of its own, so that it does not hold up downloads."""

    def __init__(self, saver: Saver) -> None:
        self._save = saver.save
        self._threads = ThreadPoolExecutor(saver.threads, thread_name_prefix="save")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        definition = definition_of(crawler)
        assert definition
        assert definition.saver
        return cls(definition.saver)

    async def process_item(self, item: Any) -> Any:
        await asyncio.wrap_future(self._threads.submit(self._call, item))
        return item

    def _call(self, item: Any) -> None:
        try:
            self._save(item)
        except (StopIteration, SystemExit) as error:
            # A future cannot carry the first, and the second would end the crawl as a success.
            raise RuntimeError(f"save raised {error!r}") from error

    def close_spider(self) -> None:
        self._threads.shutdown()
