"""Leased requests that wait for the downloader."""

from collections import deque

from scrapy import Request
from scrapy.crawler import Crawler

from scrapekit_suite._scrapy import requests_in_slot, slot_name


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
        host = slot_name(self._crawler, request)
        self._hosts.setdefault(host, deque()).append(request)
        self._count += 1
        self.has_mixed_hosts |= len(self._hosts) > 1

    def pop(self) -> Request:
        host = min(self._hosts, key=lambda name: requests_in_slot(self._crawler, name))
        # To the back, so that equals take turns.
        waiting = self._hosts.pop(host)
        request = waiting.popleft()
        if waiting:
            self._hosts[host] = waiting
        self._count -= 1
        return request
