"""Leased requests that wait for the downloader."""

from collections import deque

from scrapy import Request
from scrapy.crawler import Crawler

from scrapekit_suite._scrapy import slot_name
from scrapekit_suite.scheduling import first_with_room


class ReadyRequests:
    """Hands out each host's requests in turn, and passes over a host that has no room."""

    def __init__(self, crawler: Crawler, has_mixed_hosts: bool) -> None:
        self._crawler = crawler
        self._hosts: dict[str, deque[Request]] = {}
        self._count = 0
        self.has_mixed_hosts = has_mixed_hosts

    def __len__(self) -> int:
        return self._count

    @property
    def host_count(self) -> int:
        return len(self._hosts)

    def append(self, request: Request) -> None:
        host = slot_name(self._crawler, request)
        self._hosts.setdefault(host, deque()).append(request)
        self._count += 1
        self.has_mixed_hosts |= len(self._hosts) > 1

    def pop(self) -> Request | None:
        host = first_with_room(self._crawler, self._hosts)
        if host is None:
            return None
        waiting = self._hosts.pop(host)
        request = waiting.popleft()
        if waiting:
            self._hosts[host] = waiting
        self._count -= 1
        return request
