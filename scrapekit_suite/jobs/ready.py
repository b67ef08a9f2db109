"""Leased requests that wait for the downloader."""

from collections import deque

from scrapy import Request
from scrapy.crawler import Crawler


class ReadyRequests:
    """Hands out the least busy host's request first, so that no host fills every place."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._hosts: dict[str, deque[Request]] = {}
        self._count = 0
        self.has_mixed_hosts = False

    def __len__(self) -> int:
        return self._count

    def append(self, request: Request) -> None:
        host = self._crawler.engine.downloader.get_slot_key(request)
        self._hosts.setdefault(host, deque()).append(request)
        self._count += 1
        self.has_mixed_hosts |= len(self._hosts) > 1

    def pop(self) -> Request:
        slots = self._crawler.engine.downloader.slots
        host = min(self._hosts, key=lambda name: len(slots[name].active) if name in slots else 0)
        # To the back, so that equals take turns.
        waiting = self._hosts.pop(host)
        request = waiting.popleft()
        if waiting:
            self._hosts[host] = waiting
        self._count -= 1
        return request
