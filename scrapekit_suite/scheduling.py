"""Shares the downloader among hosts, so that a slow or paused one holds up no other."""

from collections import Counter
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.pqueues import DownloaderAwarePriorityQueue
from twisted.internet.defer import Deferred

from scrapekit_suite._scrapy import GatedDownloader, slot_concurrency, wake_engine
from scrapekit_suite.components import definition_of

# While the downloader is less than half full, a host may have this many requests waiting in it.
# They are ready the moment that one of its own ends.
_MOST_WAITING = 12
# Start URLs are read this far ahead, in search of hosts that have room.
MAX_STARTS_AHEAD = 2000
_STARTS_AHEAD_ON_ONE_HOST = 32


class SharedDownloader(GatedDownloader):
    """Counts each slot's scheduled requests, those that wait in a middleware too."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._slot_names: dict[Request, str] = {}
        self._counts: Counter[str] = Counter()
        # Start requests that are still in a `HostQueue`.
        self.starts_queued = 0

    def has_room(self, name: str) -> bool:
        """Whether a slot can use another request."""
        concurrency = slot_concurrency(self, name)
        is_crowded = 0 < self.total_concurrency <= 2 * len(self._slot_names)
        waiting = 0 if is_crowded else max(concurrency, _MOST_WAITING)
        return not concurrency or self._counts[name] < concurrency + waiting

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        # One that is made on behalf of another has that one's place.
        is_counted = is_scheduled(request) and request not in self._slot_names
        if is_counted:
            self._count(request)
        result: Deferred[Any] = super().fetch(request)
        return result.addBoth(self._release, request) if is_counted else result

    def recount(self, request: Request) -> None:
        """Follow a request that a middleware has put into another slot than its host's."""
        counted = self._slot_names.get(request)
        if counted is not None and counted != request.meta.get(self.DOWNLOAD_SLOT, counted):
            self._release(None, request)
            self._count(request)
            wake_engine(self.crawler)

    def _count(self, request: Request) -> None:
        name = self._slot_names[request] = self.get_slot_key(request)
        self._counts[name] += 1

    def _release(self, result: Any, request: Request) -> Any:
        name = self._slot_names.pop(request)
        self._counts[name] -= 1
        if not self._counts[name]:
            del self._counts[name]
        return result


def is_scheduled(request: Request) -> bool:
    """Whether a request came from the scheduler. The suite gives each of those an errback."""
    return request.errback is not None


def first_with_room(crawler: Crawler, names: Iterable[str]) -> str | None:
    """Return the first of these slots that can use a request. With another downloader, all can."""
    downloader = crawler.engine.downloader
    if isinstance(downloader, SharedDownloader):
        names = filter(downloader.has_room, names)
    return next(iter(names), None)


class HostQueue(DownloaderAwarePriorityQueue):
    """Scrapy's queue for each host. Hosts take turns, and one that has no room is passed over."""

    def push(self, request: Request) -> None:
        super().push(request)
        self._count_start(request, 1)

    def pop(self) -> Request | None:
        name = first_with_room(self.crawler, self.pqueues)
        if name is None:
            return None
        queue = self.pqueues.pop(name)
        request = queue.pop()
        if len(queue):
            self.pqueues[name] = queue
        else:
            queue.close()
        if request:
            self._count_start(request, -1)
        return request

    def _count_start(self, request: Request, change: int) -> None:
        downloader = self.crawler.engine.downloader
        if request.meta.get("is_start_request") and isinstance(downloader, SharedDownloader):
            downloader.starts_queued += change


def count_start_hosts(crawler: Crawler) -> int:
    """Count the hosts of the start URLs. All ports of a host are one, as they are one slot."""
    definition = definition_of(crawler)
    hosts = getattr(definition and definition.start, "hosts", ())
    return len({urlsplit(f"//{host}").hostname for host in hosts})


async def room_for_starts(crawler: Crawler, start_hosts: int) -> None:
    """Wait until more start URLs are wanted. Scrapy would queue a million before it read one."""
    engine = crawler.engine
    if engine.needs_backout():
        await crawler.signals.wait_for(signals.scheduler_empty)
    downloader = engine.downloader
    most = MAX_STARTS_AHEAD if start_hosts > 1 else _STARTS_AHEAD_ON_ONE_HOST
    while isinstance(downloader, SharedDownloader) and downloader.starts_queued >= most:
        await crawler.signals.wait_for(signals.scheduler_empty)
