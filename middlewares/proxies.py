"""Spread requests over several proxies."""

from itertools import cycle
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured


class RotatingProxyMiddleware:
    """Sends each request through the next of PROXIES, and a retry through a different one."""

    def __init__(self, proxies: list[str]) -> None:
        self._proxies = proxies
        self._turns = cycle(range(len(proxies)))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if proxies := crawler.settings.getlist("PROXIES"):
            return cls(proxies)
        raise NotConfigured

    def process_request(self, request: Request) -> None:
        last = request.meta.get("proxy_turn")
        if last is None and "proxy" in request.meta:
            return  # the request has chosen for itself
        turn = next(self._turns) if last is None else (last + 1) % len(self._proxies)
        request.meta["proxy_turn"] = turn
        request.meta["proxy"] = self._proxies[turn]
