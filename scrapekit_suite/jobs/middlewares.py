"""The Scrapy components that tell a job of its start, its downloads, its answers and its items."""

import asyncio
import logging
from collections.abc import AsyncIterator
from functools import partial
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DropItem
from scrapy.http import Response

from scrapekit_suite.extensions.health import ITEM_FAULT, described
from scrapekit_suite.jobs.requests import LEASE
from scrapekit_suite.jobs.scheduler import JobScheduler, job_of
from scrapekit_suite.jobs.work import current_work

logger = logging.getLogger(__name__)


class AnswerMiddleware:
    """The first spider middleware, so that no answer passes unseen."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """Queueing the start URLs is a task like any other, done by whoever leases it."""
        job = job_of(self._crawler)
        job.open()
        if job.drives_browser:
            async for output in start:
                yield output
        while work := await job.queue.next_other():
            current_work.set(work)
            try:
                if error := job.objection_to(work):
                    raise error
                async for output in start:
                    yield output
            except CloseSpider:
                raise
            except Exception as error:
                logger.exception("Making the start requests failed")
                job.health.fail_check("start", described(error), of_page=True)
            job.queue.finish(work)
            # Should it come back, as after a restart of Redis.
            start = self._crawler.spider.start()  # type: ignore[union-attr]
        await job.count_all()

    def process_spider_input(self, response: Response) -> None:
        assert response.request
        _scheduler_of(self._crawler).answer(response.request)
        if response.status // 100 == 2:
            # For a user's callback too, since redirects pass no duplicate filter in a job.
            job = job_of(self._crawler)
            job.claim(job.page_of(response.request))


class ExchangeMiddleware:
    """The first downloader middleware. It sees the endings that reach no callback or errback."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        # Scrapy gives each way through the downloader middlewares an asyncio task.
        if exchange := asyncio.current_task():
            exchange.add_done_callback(partial(self._on_ended, request.meta.get(LEASE)))

    def _on_ended(self, receipt: str | None, exchange: asyncio.Task[Any]) -> None:
        if exchange.cancelled() or exchange.exception():
            # Nothing tells which pages a lost file was for, so none is committed after it.
            if not receipt and not self._crawler.engine.running:
                job_of(self._crawler).is_cut_short = True
        elif (
            receipt
            and isinstance(instead := exchange.result(), Request)
            and instead.meta.get(LEASE) != receipt
        ):
            _scheduler_of(self._crawler).replaced(receipt)


class KeepsItems:
    """Goes in front of the ITEM_PROCESSOR, the one place that sees an item before and after."""

    crawler: Crawler

    async def process_item_async(self, item: Any) -> Any:
        job = job_of(self.crawler)
        try:
            result = await super().process_item_async(item)  # type: ignore[misc]
            job.queue.current().keep(item, result)
        except DropItem:
            raise
        except Exception:
            job.health.fail_check("pipeline", ITEM_FAULT, of_page=True)
            raise
        return result


def _scheduler_of(crawler: Crawler) -> JobScheduler:
    scheduler = crawler.engine.scheduler
    assert isinstance(scheduler, JobScheduler)
    return scheduler
