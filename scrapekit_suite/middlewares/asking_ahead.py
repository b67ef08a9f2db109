"""Downloads the coming pages of a counter early, while the crawl still reads its pages in order.

The scheduler and the spider know nothing of it. A page's own request passes every middleware as
usual, and just before the network it is given the response that has come early, if there is one.
So retries, redirects, losses and the end of a list are judged as if nothing had been asked ahead.
"""

import asyncio
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from scrapekit_suite._scrapy import download_once, slot_of, wake_engine
from scrapekit_suite.components import Component, definition_of
from scrapekit_suite.convert import PROXIES_TRIED, VISIT, is_visit, key_of, visit_of
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.middlewares.slots import pace_of

# A meta key: the `_EarlyPage` that a request fetches.
_EARLY = "scrapekit_early"
# Of a page's own request, and not of those that are copied from it.
_OWN_META = ("scrapekit_lease", "skip_dupefilter_once", "scrapekit_answered")
# If one of these has changed since, the early response may be for another session or version.
_DECISIVE_HEADERS = ("Cookie", "Authorization", "If-None-Match", "If-Modified-Since")
# Any other error may be due to asking early, so the page is asked for again in its turn.
_USABLE_ERRORS = (404, 410)
_MOST_AHEAD = 16
_MOST_PAGES_KEPT, _MOST_BYTES_KEPT = 64, 64 * 2**20
_MOST_LISTS = 1000
# A request past the end of a list must not hold up the end of the crawl for long.
_LEAST_TIMEOUT, _TIMEOUT_FACTOR = 5, 4


@dataclass(slots=True)
class _Streak:
    """The pages of one list that this process has asked for in a row."""

    pages: int = 0
    # Whether asking ahead has failed for this list.
    is_spoilt: bool = False


@dataclass(slots=True)
class _EarlyPage:
    streak: _Streak
    # As it went out, once the middlewares were done with it.
    sent: Request | None = None
    response: Response | None = None
    has_ended: asyncio.Event = field(default_factory=asyncio.Event)
    is_dropped: bool = False


class AskAheadMiddleware(Component):
    """Makes the early requests. It comes first, where a request is still fit to be copied."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        definition = definition_of(crawler)
        assert definition
        assert definition.forecast
        self._forecast = definition.forecast
        # Both by the key of a request that is expected.
        self.pages: OrderedDict[str, _EarlyPage] = OrderedDict()
        self._streaks: OrderedDict[str, _Streak] = OrderedDict()
        self._tasks: set[asyncio.Task[None]] = set()
        self.longest_latency = 0.0

    def process_request(self, request: Request) -> None:
        meta = request.meta
        if not is_visit(request) or _EARLY in meta or "retry_times" in meta:
            return
        visit = visit_of(request)
        forecast = self._forecast(visit)
        if not forecast or "redirect_urls" in meta or not _is_unchanged(request, visit):
            return
        pace = pace_of(self.crawler, request)
        coming = list(islice(forecast.visits, min(pace.concurrency, _MOST_AHEAD)))
        if not coming or pace.delay or pace.concurrency < 2:
            return
        streak = self._streaks.pop(key_of(request), None) or _Streak()
        streak.pages += 1
        previous = request
        # Where the end is unknown it begins slowly, so that a short list costs little more.
        wanted = len(coming) if forecast.is_sure else streak.pages - 1
        places = 0 if streak.is_spoilt else pace.concurrency + 1 - self._in_slot(request)
        for number, later in enumerate(coming[: max(wanted, 1)]):
            previous = self._request_for(later, previous)
            key = key_of(previous)
            if number == 0:
                self._streaks[key] = streak
            if wanted and places > 0 and key not in self.pages and self._has_room():
                places -= 1
                self._begin(previous, self.pages.setdefault(key, _EarlyPage(streak)))
        if len(self._streaks) > _MOST_LISTS:
            self._streaks.popitem(last=False)

    def _in_slot(self, request: Request) -> int:
        """Count the host's requests, this one too, unless an early one stands for it."""
        _, slot = slot_of(self.crawler, request)
        return len(slot.active) + (key_of(request) not in self.pages)

    def _has_room(self) -> bool:
        """Forget the oldest pages, which lay past the ends of their lists, to make room."""
        while self.pages:
            size = sum(len(page.response.body) for page in self.pages.values() if page.response)
            if len(self.pages) < _MOST_PAGES_KEPT and size < _MOST_BYTES_KEPT:
                break
            self.pages.popitem(last=False)[1].is_dropped = True
        return not self.crawler.engine.needs_backout()

    def _request_for(self, visit: Visit, before: Request) -> Request:
        """Copy the request for the page before, with all that the user's code has added to it."""
        meta = {name: value for name, value in before.meta.items() if name not in _OWN_META}
        meta[VISIT] = visit._asdict()
        request = before.replace(url=visit.url, body=visit.body, meta=meta, errback=None)
        referer = (request.headers.get("Referer") or b"").decode(errors="replace")
        if "?" in referer and before.url.startswith(referer.partition("?")[0]):
            request.headers["Referer"] = before.url
        return request

    def _begin(self, request: Request, page: _EarlyPage) -> None:
        usual = self.crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        timeout = min(usual, max(_LEAST_TIMEOUT, _TIMEOUT_FACTOR * self.longest_latency))
        meta = {**request.meta, _EARLY: page, "download_timeout": timeout, "dont_retry": True}
        task = asyncio.create_task(self._download(request.replace(meta=meta), page))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _download(self, request: Request, page: _EarlyPage) -> None:
        try:
            # Whatever goes wrong, the page's own request finds out for itself.
            with suppress(Exception):
                await download_once(self.crawler, request)
        finally:
            page.streak.is_spoilt |= page.sent is not None and page.response is None
            page.has_ended.set()
            # It may be all that has kept the crawl from closing.
            wake_engine(self.crawler)


class EarlyResponseMiddleware(Component):
    """Keeps early responses from the other middlewares, until their own requests come."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._stats = crawler.stats

    @property
    def _asker(self) -> AskAheadMiddleware:
        asker = self.crawler.get_downloader_middleware(AskAheadMiddleware)
        assert asker
        return asker

    async def process_request(self, request: Request) -> Request | Response | None:
        early: _EarlyPage | None = request.meta.get(_EARLY)
        if early and early.is_dropped:
            self._uncount(request)
            return request
        if early:
            early.sent = request
            self._stats.inc_value("scrapekit/asked_ahead")
            return None
        pages = self._asker.pages
        page = pages.pop(key_of(request), None) if pages and is_visit(request) else None
        return await self._response_from(page, request) if page else None

    def process_response(self, request: Request, response: Response) -> Request | Response:
        early: _EarlyPage | None = request.meta.get(_EARLY)
        asker = self._asker
        asker.longest_latency = max(asker.longest_latency, request.meta.get("download_latency", 0))
        if not early:
            return response
        if early.sent and (response.status < 400 or response.status in _USABLE_ERRORS):
            # Scrapy stops downloading while it sees too many of its own responses alive.
            early.response = response.replace(request=None)
        return request

    async def _response_from(self, page: _EarlyPage, request: Request) -> Response | None:
        sent = page.sent
        # One that is still among the middlewares may be waiting for this one, as for a login.
        if sent is None:
            page.is_dropped = True
            return None
        if any(sent.headers.get(name) != request.headers.get(name) for name in _DECISIVE_HEADERS):
            page.streak.is_spoilt = True
            return None
        await page.has_ended.wait()
        if page.response:
            self._uncount(request)
            self._stats.inc_value("scrapekit/asked_ahead/used")
            facts = ("download_latency", PROXIES_TRIED)
            request.meta.update({name: sent.meta[name] for name in facts if name in sent.meta})
        return page.response

    def _uncount(self, request: Request) -> None:
        """Take a request that never reaches the network out of Scrapy's counts."""
        for name in ("request_count", f"request_method_count/{request.method}"):
            if self._stats.get_value(f"downloader/{name}"):
                self._stats.inc_value(f"downloader/{name}", -1)


def _is_unchanged(request: Request, visit: Visit) -> bool:
    """Whether no code of the user's has rewritten a request, as it might the later ones."""
    return key_of(request) == key_of(request.replace(url=visit.url, body=visit.body))
