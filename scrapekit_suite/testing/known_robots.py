"""Lets crawls of one page each, as a draft makes them, ask a site for its robots.txt only once."""

import asyncio
import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from scrapekit_suite.middlewares.slots import pace_of
from scrapekit_suite.testing.tasks import RobotsResponse

# Where Scrapy has its cache: after the robots.txt middleware, and before a body is decompressed.
_PRIORITY = 900
_KEPT_SECONDS = 300


def share_robots(known: dict[str, RobotsResponse], settings: BaseSettings) -> None:
    """Make the crawl that runs with `settings` use these responses, and add to them."""

    class KnownRobotsMiddleware:
        def __init__(self, crawler: Crawler) -> None:
            self._crawler = crawler
            self._follows_a_crawl = False

        @classmethod
        def from_crawler(cls, crawler: Crawler) -> Self:
            return cls(crawler)

        async def process_request(self, request: Request) -> Response | None:
            if not request.meta.get("is_robotstxt_request"):
                if self._follows_a_crawl:
                    # The downloader does not know of the earlier crawl's last request.
                    await asyncio.sleep(pace_of(self._crawler, request).delay)
                return None
            kept = known.get(request.url)
            if kept is None or kept.expires < time.time():
                return None
            self._follows_a_crawl = True
            return Response(request.url, kept.status, kept.headers, kept.body, ["cached"])

        def process_response(self, request: Request, response: Response) -> Response:
            is_new = request.meta.get("is_robotstxt_request") and "cached" not in response.flags
            if is_new and response.status < 500 and response.status != 429:
                headers, expires = response.headers.to_tuple_list(), time.time() + _KEPT_SECONDS
                known[request.url] = RobotsResponse(
                    response.status, headers, response.body, expires
                )
            return response

    settings["DOWNLOADER_MIDDLEWARES"][KnownRobotsMiddleware] = _PRIORITY
