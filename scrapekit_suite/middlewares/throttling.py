"""Slows down for a host that asks for it, by Crawl-delay, a 429 or a 503."""

import logging
import time
from dataclasses import dataclass

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError, NotConfigured
from scrapy.http import Response
from scrapy.utils.misc import load_object

from scrapekit_suite.components import Component
from scrapekit_suite.convert import RENDER
from scrapekit_suite.exceptions import WithdrawnError
from scrapekit_suite.middlewares.backoff import retry_after
from scrapekit_suite.middlewares.slots import (
    HostLimits,
    PoliteDownloader,
    host_name,
    pace_of,
)
from scrapekit_suite.scheduling import is_scheduled
from scrapekit_suite.settings import GIVE_UP_AFTER, MAX_CRAWL_DELAY, MAX_PAUSE

logger = logging.getLogger(__name__)

# A signal, sent with `key`, which is the host's name, and `seconds`.
host_paused = object()

# By status: the first pause without a Retry-After. A lone 503 is often chance, and costs none.
_FIRST_PAUSE = {429: 1.0, 503: 0.25}
_LONGEST_GUESSED_PAUSE = 60
_PAUSE_WORTH_A_WARNING = 5
_MOST_TRIES = 10
# A meta key: how many good responses the host had given when it last rejected this request.
_GOOD_RESPONSES_THEN = "scrapekit_good_responses_then"


@dataclass(slots=True)
class _Rejections:
    """One host's responses with status 429 or 503."""

    # How many pages have had one since the last good response, and when the first did.
    in_a_row: int = 0
    since: float | None = None
    good_responses: int = 0
    last_pause_began: float = 0


class ThrottlingMiddleware(Component):
    """Sets the limits that `PoliteDownloader` keeps to.

    It hears of responses by a signal, which comes before the host's next request is sent.
    """

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        if not issubclass(load_object(settings["DOWNLOADER"]), PoliteDownloader):
            logger.warning("With this DOWNLOADER, Crawl-delay and Retry-After are not obeyed")
            raise NotConfigured
        super().__init__(crawler)
        self._max_crawl_delay = MAX_CRAWL_DELAY.read(settings)
        self._max_pause = MAX_PAUSE.read(settings)
        self._give_up_after = GIVE_UP_AFTER.read(settings)
        self._rejections: dict[str, _Rejections] = {}
        crawler.signals.connect(self._on_response, signals.response_downloaded)

    @property
    def _downloader(self) -> PoliteDownloader:
        downloader = self.crawler.engine.downloader
        assert isinstance(downloader, PoliteDownloader)
        return downloader

    def obey_crawl_delay(self, request: Request, asked: float) -> None:
        seconds = min(asked, self._max_crawl_delay)
        if not seconds > 0:  # it may be NaN
            return
        host = host_name(request)
        if seconds > pace_of(self.crawler, request).delay:
            cut = f", cut to {seconds:g} s by SCRAPEKIT_MAX_CRAWL_DELAY" if seconds < asked else ""
            logger.warning("The robots.txt of %s asks for %g s between pages%s", host, asked, cut)
        limits = self._limits_of(host)
        limits.crawl_delay = max(limits.crawl_delay, seconds)

    def process_request(self, request: Request) -> None:
        """Fail the pages of a host that is given up, before each waits out a DOWNLOAD_DELAY."""
        if self._rejections and host_name(request) in self._rejections:
            self._limits_of(host_name(request)).check()

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        """Give a withdrawn page back to the scheduler, so that a resumed job still has it."""
        is_withdrawn = isinstance(exception, WithdrawnError)
        if RENDER in request.meta and isinstance(exception, DownloadFailedError):
            # Of a navigation that was withdrawn, a rendered request learns only that it failed.
            is_withdrawn = self._downloader.is_stopping
        if is_withdrawn and is_scheduled(request):
            return request.replace(meta={**request.meta, "skip_dupefilter_once": True})
        return None

    def _on_response(self, response: Response, request: Request) -> None:
        if response.status in _FIRST_PAUSE:
            if self._max_pause:
                self._on_rejection(response, request)
        elif self._rejections and host_name(request) in self._rejections:
            self._on_good_response(request)

    def _on_good_response(self, request: Request) -> None:
        host = host_name(request)
        rejections = self._rejections[host]
        rejections.good_responses += 1
        if self._was_sent_since_pause(request, rejections):
            rejections.in_a_row, rejections.since = 0, None
            self._limits_of(host).is_probing = False

    def _on_rejection(self, response: Response, request: Request) -> None:
        host, status, now = host_name(request), response.status, time.monotonic()
        rejections = self._rejections.setdefault(host, _Rejections())
        if status == 429:
            self._spare_a_retry(request, rejections.good_responses)
        seconds = retry_after(response.headers)
        if self._was_sent_since_pause(request, rejections):
            retries = request.meta.get("retry_times", 0)
            seconds = seconds or _guess_pause(status, max(rejections.in_a_row, retries))
            # A few pages that always fail, retried at the end of a crawl, are no outage.
            if not retries:
                rejections.in_a_row += 1
        if rejections.since is None:
            rejections.since = now
        if 0 < self._give_up_after < now - rejections.since:
            self._limits_of(host).given_up = f"{host} keeps answering HTTP {status}"
        elif seconds:
            rejections.last_pause_began = now
            self._pause(host, min(seconds, self._max_pause), status)

    def _was_sent_since_pause(self, request: Request, rejections: _Rejections) -> bool:
        """The response to an earlier request says nothing of whether the pause has helped."""
        return self._downloader.sent_at.get(request, 0) >= rejections.last_pause_began

    def _spare_a_retry(self, request: Request, good_responses: int) -> None:
        """A 429 does not use up a retry while the host still serves other pages."""
        meta = request.meta
        allowed = meta.get("max_retry_times", self.crawler.settings.getint("RETRY_TIMES"))
        has_served_others = meta.get(_GOOD_RESPONSES_THEN, good_responses) < good_responses
        if has_served_others and allowed + 1 < _MOST_TRIES:
            meta["max_retry_times"] = allowed + 1
        meta[_GOOD_RESPONSES_THEN] = good_responses

    def _pause(self, host: str, seconds: float, status: int) -> None:
        limits, now = self._limits_of(host), time.monotonic()
        if limits.paused_until < now:
            level = logging.WARNING if seconds >= _PAUSE_WORTH_A_WARNING else logging.INFO
            logger.log(level, "%s answered HTTP %d: pausing it for %g s", host, status, seconds)
            self.crawler.stats.inc_value("scrapekit/pauses")
        limits.paused_until = max(limits.paused_until, now + seconds)
        limits.is_probing = True
        self.crawler.signals.send_catch_log(host_paused, key=host, seconds=seconds)

    def _limits_of(self, host: str) -> HostLimits:
        return self._downloader.limits.setdefault(host, HostLimits())


def _guess_pause(status: int, rejections_before: int) -> float:
    if status == 503 and not rejections_before:
        return 0
    doubled: float = _FIRST_PAUSE[status] * 2 ** min(rejections_before, 10)
    return min(doubled, _LONGEST_GUESSED_PAUSE)
