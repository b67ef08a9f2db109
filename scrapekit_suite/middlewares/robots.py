"""Obeys robots.txt, with its Crawl-delay, and takes its errors as RFC 9309 says."""

import asyncio
import math
import time
from collections import defaultdict
from typing import NamedTuple

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.robotstxt import RobotParser
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import build_from_crawler, load_object

from scrapekit_suite._scrapy import RobotsRulesMiddleware
from scrapekit_suite.exceptions import HostUnavailableError, WithdrawnError, reason_for
from scrapekit_suite.middlewares.throttling import ThrottlingMiddleware

_ASK_AGAIN_AFTER = 60


class _Rules(NamedTuple):
    """What came of fetching one robots.txt. With no parser and no error, all is allowed."""

    parser: RobotParser | None = None
    error: str = ""
    expires: float = math.inf


class RobotsMiddleware(RobotsRulesMiddleware):
    """Fails a site's pages while its robots.txt is unreachable, where Scrapy's allows them all."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # Both are by the URL of the file.
        self._rules: dict[str, _Rules] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def process_request(self, request: Request) -> None:  # type: ignore[override]
        url = urlparse_cached(request)
        is_exempt = request.meta.get("dont_obey_robotstxt") or url.path == "/robots.txt"
        if is_exempt or url.scheme not in ("http", "https"):
            return
        rules = await self._rules_from(f"{url.scheme}://{url.netloc}/robots.txt", request)
        if rules.error:
            raise HostUnavailableError(f"robots.txt is unreachable: {rules.error}")
        self.enforce(rules.parser, request)

    async def _rules_from(self, url: str, request: Request) -> _Rules:
        async with self._locks[url]:
            if url not in self._rules or self._rules[url].expires < time.monotonic():
                self._rules[url] = await self._fetch(url, request)
            return self._rules[url]

    async def _fetch(self, url: str, request: Request) -> _Rules:
        engine, stats = self.crawler.engine, self.crawler.stats
        meta = {
            "dont_obey_robotstxt": True,
            "is_robotstxt_request": True,
            # The jar would take a definition's cookies to any port of its host.
            "dont_merge_cookies": True,
        }
        if "download_handler" in request.meta:
            meta["download_handler"] = request.meta["download_handler"]
        stats.inc_value("robotstxt/request_count")
        try:
            response = await engine.download_async(Request(url, NO_CALLBACK, meta=meta))
        except (WithdrawnError, HostUnavailableError):
            raise
        except IgnoreRequest:  # such as endless redirects, which count as no file
            return _Rules()
        except Exception as error:
            if not engine.running:
                raise WithdrawnError from error
            stats.inc_value(f"robotstxt/exception_count/{type(error)}")
            return _unreachable(reason_for(error))
        stats.inc_value("robotstxt/response_count")
        stats.inc_value(f"robotstxt/response_status_count/{response.status}")
        if response.status >= 500 or response.status == 429:
            return _unreachable(f"HTTP {response.status}; ROBOTSTXT_OBEY=False does without it")
        return _Rules(await self._parse(response, request) if response.status < 300 else None)

    async def _parse(self, response: Response, request: Request) -> RobotParser:
        crawler, settings = self.crawler, self.crawler.settings
        parser_class = load_object(settings["ROBOTSTXT_PARSER"])
        parser: RobotParser = build_from_crawler(parser_class, crawler, response.body)
        await crawler.signals.send_catch_log_async(
            signals.robots_parsed, robotparser=parser, request=request, response=response
        )
        agent = settings["ROBOTSTXT_USER_AGENT"] or request.headers.get("User-Agent")
        delay = parser.crawl_delay(agent or settings["USER_AGENT"] or "*")
        throttling = crawler.get_downloader_middleware(ThrottlingMiddleware)
        if delay and throttling:
            throttling.obey_crawl_delay(request, delay)
        return parser


def _unreachable(error: str) -> _Rules:
    return _Rules(error=error, expires=time.monotonic() + _ASK_AGAIN_AFTER)
