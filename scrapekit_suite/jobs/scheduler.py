"""The scheduler, which ties each request to a task of the job until it has had its answer."""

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

from scrapekit_suite.convert import is_visit, key_of, visit_of
from scrapekit_suite.dupefilters import ANSWERED
from scrapekit_suite.jobs.job import Job
from scrapekit_suite.jobs.ready import Ready
from scrapekit_suite.jobs.requests import LEASE, restored, stored
from scrapekit_suite.jobs.work import PAGE, START, Work, current_work, make_task

_UNLIMITED = 1000


class JobScheduler(BaseScheduler):
    supports_skip_dupefilter_once = True
    keeps_items = True

    def __init__(self, crawler: Crawler) -> None:
        assert crawler.spider
        self._crawler = crawler
        self._spider = crawler.spider
        self._on_failure = crawler.spider.on_failure  # type: ignore[attr-defined]
        self._job = job = job_of(crawler)
        self._queue = job.queue
        self._at_once = crawler.settings.getint("CONCURRENT_REQUESTS") or _UNLIMITED
        self._ready = Ready(crawler)
        self._unanswered: dict[str, Work] = {}
        self._arriving: set[Request] = set()
        self._is_engine_waiting = False
        job.queue.take_page = self._take
        if not job.drives_browser:
            job.queue.room = self._room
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
            current_work.set(None)
            return None
        self._crawler.stats.inc_value("scheduler/dequeued")
        request = self._ready.pop()
        # The download that the engine now starts inherits it.
        current_work.set(self._unanswered.get(request.meta[LEASE]))
        return request

    def enqueue_request(self, request: Request) -> bool:
        is_forced = request.meta.pop("skip_dupefilter_once", False)
        if request.meta.get(LEASE) in self._unanswered:
            # A retry or a redirect: the same task goes on.
            self._arriving.discard(request)
            if not isinstance(request.errback, _Errback):
                request.errback = _Errback(self.answer, request.errback or self._on_failure)
            self._ready.append(request)
            return True
        work = self._queue.current()
        # The frontier forces a visit only past a filter that knows neither depths nor lanes.
        is_repeat = is_forced and (LEASE in request.meta or not is_visit(request))
        key, depth = key_of(request), visit_of(request).depth
        if request.dont_filter or is_repeat:
            key, depth = work.own_key(key), 0
            request.meta[ANSWERED] = True
        if isinstance(request.errback, _Errback):
            request.errback = request.errback.own
        try:
            detail = stored(request, self._spider)
        except ValueError as error:
            self._job.health.fail_check("job", str(error), of_page=True)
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

    def replaced(self, receipt: str) -> None:
        """A middleware has put a request of its own making in its place, which is a new task."""
        if (work := self._unanswered.pop(receipt, None)) and self._crawler.engine.running:
            self._queue.finish(work)

    def _room(self) -> int:
        """A worker takes no more than it can start, and leaves the rest to the others."""
        rounds = 1 if self._job.is_shared else 64 if self._ready.has_mixed_hosts else 8
        return self._at_once * rounds - len(self._unanswered)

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
        if is_sure and not (task.cancelled() or self._job.is_cut_short):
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
        self.__name__ = getattr(own, "__name__", "")

    def __call__(self, failure: Failure) -> Any:
        self._answer(failure.request)  # type: ignore[attr-defined]
        return self.own(failure)


def job_of(crawler: Crawler) -> Job:
    job: Job = crawler.spider.job  # type: ignore[union-attr]
    return job
