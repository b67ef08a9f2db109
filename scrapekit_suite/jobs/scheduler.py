"""The Scrapy components that tie each request, and all that it gives, to a task of the job."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any, Self

from scrapy import Request, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DropItem, IgnoreRequest
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from scrapekit_suite.bridge import is_visit, key_of, visit_of
from scrapekit_suite.crawl.judge import ITEM_FAULT, described
from scrapekit_suite.jobs.job import Job
from scrapekit_suite.jobs.requests import LEASE, restored, stored
from scrapekit_suite.jobs.work import PAGE, START, Work, current_work, make_task

logger = logging.getLogger(__name__)

_UNLIMITED = 1000


class JobScheduler(BaseScheduler):
    supports_skip_dupefilter_once = True
    keeps_items = True

    def __init__(self, crawler: Crawler) -> None:
        assert crawler.spider
        self._crawler = crawler
        self._spider = crawler.spider
        self._job = job = job_of(crawler)
        self._queue = job.queue
        self._at_once = crawler.settings.getint("CONCURRENT_REQUESTS") or _UNLIMITED
        # A worker takes no more than it can start, and leaves the rest to the others.
        self._appetite = self._at_once * (1 if job.is_shared else 8)
        self._ready: deque[Request] = deque()
        self._unanswered: dict[str, Work] = {}
        self._arriving: set[Request] = set()
        self._is_engine_waiting = False
        job.queue.take_page = self._take
        if not job.drives_browser:
            job.queue.room = lambda: self._appetite - len(self._unanswered)
            job.queue.has_stock = lambda: len(self._ready) > 2 * self._at_once
        crawler.signals.connect(self._on_scheduled, signals.request_scheduled)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self._job.close())

    def __len__(self) -> int:
        return len(self._ready)

    def has_pending_requests(self) -> bool:
        return not self._queue.is_over

    def next_request(self) -> Request | None:
        self._is_engine_waiting = not self._ready
        if not self._ready:
            return None
        self._crawler.stats.inc_value("scheduler/dequeued")
        return self._ready.popleft()

    def enqueue_request(self, request: Request) -> bool:
        is_forced = request.meta.pop("skip_dupefilter_once", False)
        if request.meta.get(LEASE) in self._unanswered:
            # A retry or a redirect: the same task goes on.
            self._arriving.discard(request)
            self._ready.append(request)
            return True
        work = self._queue.current()
        # The frontier forces a visit only past a filter that knows neither depths nor lanes.
        is_repeat = is_forced and (LEASE in request.meta or not is_visit(request))
        key, depth = key_of(request), visit_of(request).depth
        if request.dont_filter or is_repeat:
            key, depth = work.own_key(key), 0
        if isinstance(request.errback, _Errback):
            request.errback = request.errback.own
        try:
            detail = stored(request, self._spider)
        except ValueError as error:
            self._job.health.add_fault("job", str(error), of_page=True)
            return False
        # Start URLs are queued as they come, since there may be millions.
        tasks = (self._queue.loose() if work.kind == START else work).tasks
        tasks.append(make_task(self._job.codec, key, depth, request.priority, PAGE, detail))
        self._crawler.stats.inc_value("scheduler/enqueued")
        return True

    def answer(self, request: Request) -> None:
        """From here on, the running asyncio task works for this request's task."""
        if work := self._unanswered.pop(request.meta.get(LEASE, ""), None):
            task = asyncio.current_task()
            assert task
            current_work.set(work)
            task.add_done_callback(partial(self._on_processed, work))

    def _take(self, work: Work) -> None:
        assert work.lease
        request = restored(work.detail, self._spider)
        work.url = request.url
        request.meta[LEASE] = work.lease.receipt
        request.errback = _Errback(self.answer, request.errback)
        self._unanswered[work.lease.receipt] = work
        if error := self._job.objection_to(work):
            self._fail(request, error)
        elif self._is_engine_waiting and self._crawler.engine.running:
            # The only public way to wake the engine, which would otherwise sleep for 5 s.
            self._is_engine_waiting = False
            self._crawler.engine.crawl(request)
        else:
            self._ready.append(request)

    def _on_processed(self, work: Work, task: asyncio.Task[Any]) -> None:
        # While the crawl is stopping, anything but a page well read may be due to that.
        is_sure = self._crawler.engine.running or (work.has("page") and not work.has_failed)
        if is_sure and not task.cancelled():
            self._queue.finish(work)

    def _on_scheduled(self, request: Request) -> None:
        """Another receiver may drop a redirect here, and Scrapy then calls no errback."""
        if request.meta.get(LEASE) in self._unanswered:
            self._arriving.add(request)
            asyncio.get_running_loop().call_soon(self._fail_if_dropped, request)

    def _fail_if_dropped(self, request: Request) -> None:
        if request in self._arriving:
            self._arriving.remove(request)
            self._is_engine_waiting = True
            self._fail(request, IgnoreRequest("dropped on its way to the scheduler"))

    def _fail(self, request: Request, error: Exception) -> None:
        """Through the errback, which gives the rows that were waiting for the page."""
        self._crawler.engine.scraper.enqueue_scrape(Failure(error), request)  # type: ignore[no-untyped-call]


class _Errback:
    def __init__(self, answer: Callable[[Request], None], own: Any) -> None:
        self._answer, self.own = answer, own
        self.__name__ = own.__name__

    def __call__(self, failure: Failure) -> Any:
        self._answer(failure.request)  # type: ignore[attr-defined]
        return self.own(failure)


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
                job.health.add_fault("start", described(error), of_page=True)
            job.queue.finish(work)
            # Should it come back, as after a restart of Redis.
            start = self._crawler.spider.start()  # type: ignore[union-attr]
        await job.count_all()

    def process_spider_input(self, response: Response) -> None:
        scheduler = self._crawler.engine.scheduler
        assert isinstance(scheduler, JobScheduler)
        assert response.request
        scheduler.answer(response.request)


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
            job.health.add_fault("pipeline", ITEM_FAULT, of_page=True)
            raise
        return result


def job_of(crawler: Crawler) -> Job:
    job: Job = crawler.spider.job  # type: ignore[union-attr]
    return job
