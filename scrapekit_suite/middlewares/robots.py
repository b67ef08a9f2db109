"""robots.txt, with its Crawl-delay, and with errors taken as RFC 9309 says."""

import math
import time
from collections import defaultdict
from typing import NamedTuple

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.robotstxt import RobotParser
from scrapy.utils.defer import maybe_deferred_to_future
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import build_from_crawler
from twisted.internet.defer import DeferredLock

from scrapekit_suite.exceptions import HostUnavailableError, WithdrawnError
from scrapekit_suite.extensions.health import reason_for
from scrapekit_suite.middlewares.throttling import PolitenessMiddleware

_ASK_AGAIN_AFTER = 60


class _Rules(NamedTuple):
    """With neither a parser nor a fault, everything is allowed."""

    parser: RobotParser | None = None
    fault: str = ""
    expires: float = math.inf


class RobotsMiddleware(RobotsTxtMiddleware):
    # With these, Scrapy's waits for ever if a crawl's own request for robots.txt is redirected.
    process_response = process_exception = None  # type: ignore[assignment]

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._rules: dict[tuple[str, str], _Rules] = {}
        self._locks: defaultdict[tuple[str, str], DeferredLock] = defaultdict(DeferredLock)

    async def process_request(self, request: Request) -> None:  # type: ignore[override]
        url = urlparse_cached(request)
        is_exempt = request.meta.get("dont_obey_robotstxt") or url.path == "/robots.txt"
        if is_exempt or url.scheme not in ("http", "https"):
            return
        site = url.scheme, url.netloc
        rules = self._rules.get(site)
        if rules is None or rules.fault:
            rules = await self._rules_of(site, request)
        if rules.fault:
            raise HostUnavailableError(f"robots.txt is unreachable: {rules.fault}")
        self.process_request_2(rules.parser, request)

    async def _rules_of(self, site: tuple[str, str], request: Request) -> _Rules:
        lock = self._locks[site]
        await maybe_deferred_to_future(lock.acquire())
        try:
            if site not in self._rules or self._rules[site].expires < time.monotonic():
                self._rules[site] = await self._fetch("{}://{}/robots.txt".format(*site), request)
            return self._rules[site]
        finally:
            lock.release()

    async def _fetch(self, url: str, request: Request) -> _Rules:
        # The jar would take a definition's cookies to any port of its host.
        flags = "dont_obey_robotstxt", "is_robotstxt_request", "dont_merge_cookies"
        meta: dict[str, object] = dict.fromkeys(flags, True)
        if "download_handler" in request.meta:
            meta["download_handler"] = request.meta["download_handler"]
        self._stats.inc_value("robotstxt/request_count")
        try:
            response = await self.crawler.engine.download_async(
                Request(url, NO_CALLBACK, meta=meta, priority=self.DOWNLOAD_PRIORITY)
            )
        except (WithdrawnError, HostUnavailableError):
            raise
        except IgnoreRequest:  # such as endless redirects, which count as no file
            return _Rules()
        except Exception as error:
            if not self.crawler.engine.running:
                raise WithdrawnError("the crawl is stopping") from error
            return _unreachable(reason_for(error))
        self._stats.inc_value("robotstxt/response_count")
        self._stats.inc_value(f"robotstxt/response_status_count/{response.status}")
        if response.status >= 500 or response.status == 429:
            return _unreachable(f"HTTP {response.status}; ROBOTSTXT_OBEY=False does without it")
        return _Rules(await self._parse(response, request) if response.status < 300 else None)

    async def _parse(self, response: Response, request: Request) -> RobotParser:
        crawler = self.crawler
        parser = build_from_crawler(self._parserimpl, crawler, response.body)
        await crawler.signals.send_catch_log_async(
            signals.robots_parsed, robotparser=parser, request=request, response=response
        )
        agent = self._robotstxt_useragent or request.headers.get("User-Agent")
        delay = parser.crawl_delay(agent or self._default_useragent or "*")
        if delay and (politeness := crawler.get_downloader_middleware(PolitenessMiddleware)):
            politeness.obey_crawl_delay(request, delay)
        return parser


def _unreachable(fault: str) -> _Rules:
    return _Rules(fault=fault, expires=time.monotonic() + _ASK_AGAIN_AFTER)
