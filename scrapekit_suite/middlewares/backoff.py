"""How long to wait before a request is retried, or its redirect is followed."""

import re
import time
from datetime import UTC
from email.utils import parsedate_to_datetime
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response

from scrapekit_suite.core.backoff import seconds_before_retry
from scrapekit_suite.settings import MAX_PAUSE, RETRY_DELAY


class Backoff:
    """Gives the wait for any retry that counts `retry_times`, whichever middleware made it."""

    def __init__(self, crawler: Crawler) -> None:
        self._first_delay = RETRY_DELAY.read(crawler.settings)
        self._max_pause = MAX_PAUSE.read(crawler.settings)
        self._retry_after: WeakKeyDictionary[Request, float] = WeakKeyDictionary()

    def seconds(self, request: Request, successor: Request) -> float:
        """Return the wait between a request and the one that the middlewares put in its place."""
        asked = self._retry_after.pop(request, 0)
        retries = successor.meta.get("retry_times", 0)
        has_own_delay = "delay" in successor.meta
        if has_own_delay or retries <= request.meta.get("retry_times", 0):
            return asked
        return max(asked, seconds_before_retry(retries, self._first_delay))

    def note_response(self, request: Request, response: Response) -> None:
        if response.status >= 300 and (seconds := retry_after(response.headers)):
            self._retry_after[request] = min(seconds, self._max_pause)


def retry_after(headers: Headers) -> float:
    """Return the seconds of Retry-After, or 0 if it is missing, unreadable or past.

    A date is read against the server's own clock.
    """
    text = (headers.get("Retry-After") or b"").decode("latin-1").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return float(text)
    now = _timestamp((headers.get("Date") or b"").decode("latin-1")) or time.time()
    return max(0, (_timestamp(text) or now) - now)


def _timestamp(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
