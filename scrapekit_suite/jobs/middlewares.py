"""The Scrapy components that tell a job of its start, its downloads and its responses."""

import asyncio
import logging
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response

from scrapekit_suite._scrapy import own_task
from scrapekit_suite.components import Component
from scrapekit_suite.core.errors import described
from scrapekit_suite.dupefilters import frontier_of
from scrapekit_suite.jobs.job import job_of
from scrapekit_suite.jobs.requests import LEASE
from scrapekit_suite.jobs.scheduler import JobScheduler
from scrapekit_suite.jobs.work import current_work

logger = logging.getLogger(__name__)


class TaskMiddleware(Component):
    """The spider middleware that ties the start URLs and each response to a task of the job."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._job = job_of(crawler)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        """Queue the start URLs, if this process leases the task of doing so."""
        job = self._job
        job.open()
        if job.drives_browser:
            async for output in start:
                yield output
        while work := await job.queue.next_other():
            current_work.set(work)
            try:
                objection = job.objection_to(work)
                if objection:
                    raise objection
                async for output in start:
                    yield output
            except CloseSpider:
                raise
            except Exception as error:
                logger.exception("Making the start requests failed")
                job.health.fail_check("start", described(error), of_page=True)
            job.queue.finish(work)
            # Should it come back, as after a restart of Redis.
            start = self.crawler.spider.start()  # type: ignore[union-attr]
        await job.count_all()

    def process_spider_input(self, response: Response) -> None:
        assert response.request
        _scheduler_of(self.crawler).begin_processing(response.request)
        if response.status // 100 == 2:
            # For a user's callback too, since redirects pass no duplicate filter in a job.
            self._job.claim(frontier_of(self.crawler).page_of(response.request))


class DownloadEndMiddleware(Component):
    """The downloader middleware that sees the endings which reach no callback or errback."""

    def process_request(self, request: Request) -> None:
        own_task().add_done_callback(partial(self._on_ended, request.meta.get(LEASE)))

    def _on_ended(self, receipt: str | None, download: asyncio.Task[Any]) -> None:
        if download.cancelled() or download.exception():
            # Nothing tells which pages a lost file was for, so none is committed after it.
            if not receipt and not self.crawler.engine.running:
                job_of(self.crawler).is_cut_short = True
            return
        result = download.result()
        if receipt and isinstance(result, Request) and result.meta.get(LEASE) != receipt:
            _scheduler_of(self.crawler).replaced(receipt)


def _scheduler_of(crawler: Crawler) -> JobScheduler:
    scheduler = crawler.engine.scheduler
    assert isinstance(scheduler, JobScheduler)
    return scheduler
