"""The scheduler, which ties each request to a task of the job until it has had its response."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, Self

from scrapy import Request, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from scrapekit_suite._scrapy import fail_request, own_task
from scrapekit_suite.components import DefinitionSpider, request_held
from scrapekit_suite.convert import visit_of
from scrapekit_suite.dupefilters import HAS_RESPONSE, frontier_of
from scrapekit_suite.jobs.job import job_of
from scrapekit_suite.jobs.ready import ReadyRequests
from scrapekit_suite.jobs.requests import LEASE, restored, stored
from scrapekit_suite.jobs.work import PAGE, START, Work, current_work, make_task
from scrapekit_suite.scheduling import MAX_STARTS_AHEAD, count_start_hosts

_UNLIMITED = 1000
# How many requests one host keeps busy, if the limit for each host is not higher.
_FOR_ONE_HOST = 16
# A worker holds these back from the others, so it looks less far ahead than a job alone.
_MOST_PASSED_OVER = 500


class JobScheduler(BaseScheduler):
    """Takes requests from the job's store, and puts new ones into the task that found them."""

    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        assert isinstance(crawler.spider, DefinitionSpider)
        self._crawler = crawler
        self._spider = crawler.spider
        self._job = job = job_of(crawler)
        job.attach()
        self._frontier = frontier_of(crawler)
        self._queue = job.queue
        self._at_once = crawler.settings.getint("CONCURRENT_REQUESTS") or _UNLIMITED
        for_each_host = crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN") or _UNLIMITED
        self._for_one_host = min(self._at_once, max(for_each_host, _FOR_ONE_HOST))
        self._start_hosts = count_start_hosts(crawler)
        self._ready = ReadyRequests(crawler, has_mixed_hosts=self._start_hosts > 1)
        self._downloading: dict[str, Work] = {}
        self._arriving: set[Request] = set()
        # The receipts of those that wait for a retry, and so leave room for others.
        self._backing_off: set[str] = set()
        self._is_engine_waiting = False
        job.queue.take_page = self._take
        if not job.drives_browser:
            job.queue.room = self._room
            job.queue.has_stock = lambda: len(self._ready) > 2 * self._for_one_host
        crawler.signals.connect(self._on_scheduled, signals.request_scheduled)
        crawler.signals.connect(self._on_held, request_held)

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
        request = self._ready.pop()
        self._is_engine_waiting = request is None
        if request is None:
            current_work.set(None)
            return None
        self._crawler.stats.inc_value("scheduler/dequeued")
        # The download that the engine now starts inherits it.
        current_work.set(self._downloading.get(request.meta[LEASE]))
        return request

    def enqueue_request(self, request: Request) -> bool:
        is_forced = request.meta.pop("skip_dupefilter_once", False)
        if request.meta.get(LEASE) in self._downloading:
            # A retry or a redirect: the same task goes on.
            self._arriving.discard(request)
            self._frontier.request_seen(request)
            if not isinstance(request.errback, _Errback):
                request.errback = _Errback(
                    self.begin_processing, request.errback or self._spider.on_failure
                )
            self._ready.append(request)
            return True
        work = self._queue.current()
        key, depth = self._frontier.key_of(request), visit_of(request).depth
        if request.dont_filter or is_forced:
            key, depth = work.own_key(key), 0
            request.meta[HAS_RESPONSE] = True
        else:
            # Its memory is only a part of the store's, which decides when the task is committed.
            self._frontier.request_seen(request)
        if isinstance(request.errback, _Errback):
            request.errback = request.errback.own
        try:
            detail = stored(request, self._spider, self._job.codec)
        except ValueError as error:
            self._job.health.fail_check("job", str(error), of_page=True)
            return False
        # Start URLs are queued as they come, since there may be millions.
        tasks = (self._queue.loose() if work.kind == START else work).tasks
        tasks.append(make_task(self._job.codec, key, depth, request.priority, PAGE, detail))
        self._crawler.stats.inc_value("scheduler/enqueued")
        return True

    def begin_processing(self, request: Request) -> None:
        """Make the running asyncio task work for this request's task, and commit at its end."""
        work = self._downloading.pop(request.meta.get(LEASE, ""), None)
        if work:
            current_work.set(work)
            own_task().add_done_callback(partial(self._on_processed, work))

    def replaced(self, receipt: str) -> None:
        """Finish a task whose request a middleware has replaced by a new one of its own."""
        work = self._downloading.pop(receipt, None)
        if work and self._crawler.engine.running:
            self._queue.finish(work)

    def _room(self) -> int:
        """Return how many tasks to lease. A worker leaves to others what it cannot start."""
        in_hand = len(self._downloading) - len(self._backing_off)
        if not self._ready.has_mixed_hosts:
            return self._for_one_host * (1 if self._job.is_shared else 8) - in_hand
        if not self._job.is_shared:
            return self._at_once + MAX_STARTS_AHEAD - in_hand
        wanted = min(self._at_once, self._for_one_host * max(self._start_hosts, 2))
        if self._is_engine_waiting and self._ready.host_count < self._start_hosts:
            # All that it has waits for busy hosts, and another's pages may be further on.
            wanted += min(len(self._ready), _MOST_PASSED_OVER)
        return min(wanted - in_hand, self._for_one_host)

    def _take(self, work: Work) -> None:
        assert work.lease
        request = restored(work.detail, self._spider)
        work.url = request.url
        request.meta[LEASE] = work.lease.receipt
        request.errback = _Errback(self.begin_processing, request.errback)
        self._downloading[work.lease.receipt] = work
        error = self._job.objection_to(work)
        if error:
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
        if is_sure and not (task.cancelled() or self._job.is_cut_short):
            self._queue.finish(work)

    def _on_held(self, request: Request) -> None:
        if request.meta.get(LEASE) in self._downloading:
            self._backing_off.add(request.meta[LEASE])
            self._queue.wake()

    def _on_scheduled(self, request: Request) -> None:
        """Watch for a redirect that another receiver drops, as Scrapy then calls no errback."""
        self._backing_off.discard(request.meta.get(LEASE, ""))
        if request.meta.get(LEASE) in self._downloading:
            self._arriving.add(request)
            asyncio.get_running_loop().call_soon(self._fail_if_dropped, request)

    def _fail_if_dropped(self, request: Request) -> None:
        if request in self._arriving:
            self._arriving.remove(request)
            self._is_engine_waiting = True
            self._fail(request, IgnoreRequest("dropped on its way to the scheduler"))

    def _fail(self, request: Request, error: Exception) -> None:
        """Fail a request through its errback, which gives the rows that waited for the page."""
        fail_request(self._crawler, request, error)


class _Errback:
    """Wraps a request's own errback, since no other component sees a download that failed."""

    def __init__(self, before: Callable[[Request], None], own: Any) -> None:
        self._before, self.own = before, own
        self.__name__ = getattr(own, "__name__", "")

    def __call__(self, failure: Failure) -> Any:
        self._before(failure.request)  # type: ignore[attr-defined]
        return self.own(failure)
