"""Slows down for a host that asks for it, by Crawl-delay, Retry-After, a 429 or a 503."""

import logging
import re
import time
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple, Self

from scrapy import Request, signals
from scrapy.core.engine import EngineState
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError, NotConfigured
from scrapy.http import Headers, Response
from scrapy.settings import BaseSettings
from scrapy.utils.asyncio import create_looping_call
from scrapy.utils.misc import load_object

from scrapekit_suite.convert import RENDER
from scrapekit_suite.exceptions import HostUnavailableError, WithdrawnError
from scrapekit_suite.middlewares.slots import HostSlot, PoliteDownloader
from scrapekit_suite.settings import GIVE_UP_AFTER, MAX_CRAWL_DELAY, MAX_PAUSE

logger = logging.getLogger(__name__)

# Sent with `key`, the name of the host's slot, and `seconds`.
host_paused = object()

# The first pause without a Retry-After. A lone 503 is often chance, and costs none.
_FIRST_PAUSE = {429: 1.0, 503: 0.25}
_LONGEST_GUESS = 60
_WORTH_A_WARNING = 5
_MOST_TRIES = 10
# How many good answers the host had given when it last turned this request away.
_ANSWERS_THEN = "scrapekit_answers_then"


class Pace(NamedTuple):
    key: str
    concurrency: int
    delay: float


class Patience(NamedTuple):
    """In seconds."""

    max_crawl_delay: float
    max_pause: float
    give_up_after: float

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self:
        return cls(*(limit.read(settings) for limit in (MAX_CRAWL_DELAY, MAX_PAUSE, GIVE_UP_AFTER)))


def pace_of(crawler: Crawler, request: Request) -> Pace:
    """The limits for a request's host. Past the robots.txt middleware, they include its delay."""
    downloader = crawler.engine.downloader
    if not isinstance(downloader, PoliteDownloader):
        key, slot = downloader._get_slot(request)
        return Pace(key, slot.concurrency, slot.delay)
    key, own = downloader.slot_for(request)
    return Pace(key, own.concurrency, max(own.delay, own.limits.crawl_delay))


def retry_after(headers: Headers) -> float:
    """Seconds, or 0 if the header is missing, unreadable or past. The server's clock counts."""
    text = (headers.get("Retry-After") or b"").decode("latin-1").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return float(text)
    now = _moment((headers.get("Date") or b"").decode("latin-1")) or time.time()
    return max(0, (_moment(text) or now) - now)


def _moment(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


@dataclass(slots=True)
class _Refusals:
    """Of one host."""

    # Pages turned away since the last good answer, and when the first was.
    in_a_row: int = 0
    since: float | None = None
    good_answers: int = 0
    # Sent before the last pause, so their answers say nothing of whether it has helped.
    overtaken: set[Request] = field(default_factory=set)


class PolitenessMiddleware:
    """It hears answers by a signal, which comes before the slot sends its next request."""

    def __init__(self, crawler: Crawler) -> None:
        if not issubclass(load_object(crawler.settings["DOWNLOADER"]), PoliteDownloader):
            logger.warning("With this DOWNLOADER, Crawl-delay and Retry-After are not obeyed")
            raise NotConfigured
        self._crawler = crawler
        self._patience = Patience.from_settings(crawler.settings)
        self._refusals: dict[str, _Refusals] = {}
        self._watch: Any = None
        crawler.signals.connect(self._on_answer, signals.response_downloaded)
        crawler.signals.connect(self._on_closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @property
    def _downloader(self) -> PoliteDownloader:
        downloader = self._crawler.engine.downloader
        assert isinstance(downloader, PoliteDownloader)
        return downloader

    def obey_crawl_delay(self, request: Request, asked: float) -> None:
        if not (seconds := min(asked, self._patience.max_crawl_delay)) > 0:
            return
        key, slot = self._limited_slot(request)
        if seconds > max(slot.delay, slot.limits.crawl_delay):
            capped = f", cut to {seconds:g} s by SCRAPEKIT_MAX_CRAWL_DELAY" * (seconds < asked)
            logger.warning("The robots.txt of %s asks for %g s between pages%s", key, asked, capped)
        slot.limits.crawl_delay = max(slot.limits.crawl_delay, seconds)
        slot.take_crawl_delay()

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        """A withdrawn page goes back to the scheduler, so that a resumed job still has it."""
        # Of a navigation that was withdrawn, a rendered request learns only that it failed.
        is_rendering = RENDER in request.meta and isinstance(exception, DownloadFailedError)
        is_withdrawn = isinstance(exception, WithdrawnError) or (is_rendering and self._is_closing)
        # One with no errback did not come from the scheduler, and would be sent again at once.
        if not (is_withdrawn and request.errback):
            return None
        return request.replace(meta={**request.meta, "skip_dupefilter_once": True})

    def _on_answer(self, response: Response, request: Request) -> None:
        if response.status in _FIRST_PAUSE:
            if self._patience.max_pause:
                self._on_refusal(response, request)
        elif self._refusals and (refusals := self._refusals.get(request.meta["download_slot"])):
            refusals.good_answers += 1
            if request not in refusals.overtaken:
                refusals.in_a_row, refusals.since = 0, None
                self._downloader.slot_for(request)[1].limits.is_wary = False

    def _on_refusal(self, response: Response, request: Request) -> None:
        key, slot = self._limited_slot(request)
        refusals, now = self._refusals.setdefault(key, _Refusals()), time.monotonic()
        if response.status == 429:
            self._spare_a_try(request, refusals.good_answers)
        seconds = retry_after(response.headers)
        if request not in refusals.overtaken:
            retries = request.meta.get("retry_times", 0)
            if not seconds and (
                (level := max(refusals.in_a_row, retries)) or response.status == 429
            ):
                seconds = min(_FIRST_PAUSE[response.status] * 2 ** min(level, 10), _LONGEST_GUESS)
            # A few pages that always fail, retried at the end of a crawl, are no outage.
            refusals.in_a_row += not retries
        if refusals.since is None:
            refusals.since = now
        if 0 < self._patience.give_up_after < now - refusals.since:
            slot.limits.given_up = f"{key} keeps answering HTTP {response.status}"
            self._downloader.empty(slot, HostUnavailableError, slot.limits.given_up)
        elif seconds:
            refusals.overtaken = set(slot.transferring)
            self._pause(key, slot, min(seconds, self._patience.max_pause), response.status)

    def _spare_a_try(self, request: Request, good_answers: int) -> None:
        """A rate limit that lets other pages through is no fault of this one."""
        meta = request.meta
        allowed = meta.get("max_retry_times", self._crawler.settings.getint("RETRY_TIMES"))
        if meta.get(_ANSWERS_THEN, good_answers) < good_answers and allowed + 1 < _MOST_TRIES:
            meta["max_retry_times"] = allowed + 1
        meta[_ANSWERS_THEN] = good_answers

    def _pause(self, key: str, slot: HostSlot, seconds: float, status: int) -> None:
        limits, now = slot.limits, time.monotonic()
        if limits.paused_until < now:
            level = logging.WARNING if seconds >= _WORTH_A_WARNING else logging.INFO
            logger.log(level, "%s answered HTTP %d: pausing it for %g s", key, status, seconds)
            self._crawler.stats.inc_value("scrapekit/pauses")
        limits.paused_until, limits.is_wary = max(limits.paused_until, now + seconds), True
        self._crawler.signals.send_catch_log(host_paused, key=key, seconds=seconds)

    def _limited_slot(self, request: Request) -> tuple[str, HostSlot]:
        key, slot = self._downloader.slot_for(request)
        self._downloader.limits[key] = slot.limits
        if not self._watch:
            # A stopping crawl waits for all that is in its slots, and no signal says it has begun.
            self._watch = create_looping_call(self._withdraw_if_closing)
            self._watch.start(0.2, now=False)
        return key, slot

    @property
    def _is_closing(self) -> bool:
        return self._crawler.engine.state is EngineState.SPIDER_CLOSING

    def _withdraw_if_closing(self) -> None:
        downloader = self._downloader
        for key, slot in list(downloader.slots.items()) if self._is_closing else ():
            if key in downloader.limits and slot.latercall:
                downloader.empty(slot, WithdrawnError, "the crawl is stopping")

    def _on_closed(self) -> None:
        if self._watch:
            self._watch.stop()
