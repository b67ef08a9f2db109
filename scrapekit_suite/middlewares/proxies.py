"""Spreads requests over several proxies, and rests one that keeps failing."""

import logging
import time
from collections.abc import Collection
from dataclasses import dataclass

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadCancelledError,
    DownloadConnectionRefusedError,
    IgnoreRequest,
)
from scrapy.http import Response

from scrapekit_suite._scrapy import tunnel_error
from scrapekit_suite.components import Component
from scrapekit_suite.convert import NAVIGATION, PROXIES_TRIED, wants_rendering
from scrapekit_suite.core.errors import bad_setting
from scrapekit_suite.core.secrets import without_login
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.settings import PROXIES

logger = logging.getLogger(__name__)

FAILURES_BEFORE_A_REST = 3
_FIRST_REST, _LONGEST_REST = 30, 600
# A request that has not got past this many proxies is left to Scrapy's retries.
_MOST_TRIED = 10
# The statuses that a proxy, or a site that has banned it, may be the cause of.
_FAILING_STATUSES = frozenset({403, 407, 429, 502, 503, 504})
# A meta key: the `retry_times` for which the request's proxy was chosen.
_CHOSEN_FOR = "scrapekit_proxy_chosen_for"


@dataclass(slots=True)
class _Record:
    """How one proxy has done since it last worked."""

    failures: int = 0
    rests: int = 0
    resting_until: float = 0


class Rotation:
    """Takes proxies in turn. Each is known by its index, so that meta holds no password."""

    def __init__(self, count: int) -> None:
        self._records = [_Record() for _ in range(count)]
        self._last = -1

    def take(self, tried: Collection[int]) -> int:
        """Return the next that is untried and not resting, or the best that there is."""
        count = len(self._records)
        in_turn = [(self._last + step) % count for step in range(1, count + 1)]
        untried = [index for index in in_turn if index not in tried] or in_turn
        self._last = next((index for index in untried if not self.is_resting(index)), untried[0])
        return self._last

    def is_resting(self, index: int) -> bool:
        return self._records[index].resting_until > time.monotonic()

    def count_success(self, index: int) -> None:
        self._records[index] = _Record()

    def count_failure(self, index: int) -> int:
        """Return the seconds of the rest that this failure begins, or 0."""
        record = self._records[index]
        record.failures += 1
        if record.failures < FAILURES_BEFORE_A_REST or self.is_resting(index):
            return 0
        seconds = min(_FIRST_REST << min(record.rests, 10), _LONGEST_REST)
        record.rests += 1
        record.resting_until = time.monotonic() + seconds
        return seconds


class ProxiesMiddleware(Component):
    """Gives each request the next proxy, and a retry another. A redirect keeps its proxy."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        with told_as_load_error(crawler.settings):
            self._proxies = PROXIES.read(crawler.settings)
            if not crawler.settings.getbool("HTTPPROXY_ENABLED"):
                raise bad_setting("proxies need HTTPPROXY_ENABLED", "set that to True")
        self._rotation = Rotation(len(self._proxies))
        self._of_browser: int | None = None
        self._last_good: int | None = None

    def process_request(self, request: Request) -> None:
        meta = request.meta
        if PROXIES_TRIED not in meta and "proxy" in meta:  # it has chosen for itself
            return
        retries = meta.get("retry_times", 0)
        if meta.get(_CHOSEN_FOR) == retries:
            return
        tried = meta.get(PROXIES_TRIED, [])
        index = self._choose(request, tried)
        meta[PROXIES_TRIED], meta[_CHOSEN_FOR] = [*tried, index], retries
        meta["proxy"] = self._proxies[index]
        if tried:
            request.headers.pop("Proxy-Authorization", None)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if PROXIES_TRIED not in request.meta or "cached" in response.flags:
            return response
        if response.status not in _FAILING_STATUSES:
            self._last_good = index = request.meta[PROXIES_TRIED][-1]
            self._rotation.count_success(index)
            return response
        self._count_failure(request, f"HTTP {response.status}")
        return (response.status == 407 and self._through_another(request)) or response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        is_our_doing = isinstance(exception, IgnoreRequest | DownloadCancelledError)
        if PROXIES_TRIED not in request.meta or is_our_doing:
            return None
        self._count_failure(request, type(exception).__name__)
        unsent = (CannotResolveHostError, DownloadConnectionRefusedError, tunnel_error())
        return self._through_another(request) if isinstance(exception, unsent) else None

    def _choose(self, request: Request, tried: list[int]) -> int:
        if not (wants_rendering(request) or NAVIGATION in request.meta):
            return self._rotation.take(tried)
        # A browser has one proxy for all its tabs, so it keeps one for as long as that works.
        kept = self._last_good if self._of_browser is None else self._of_browser
        if kept is None or kept in tried or self._rotation.is_resting(kept):
            kept = self._rotation.take(tried)
        self._of_browser = kept
        return kept

    def _through_another(self, request: Request) -> Request | None:
        """Repeat a request that never reached the site. That costs no retry, and no wait."""
        meta = request.meta
        has_untried = len(meta[PROXIES_TRIED]) < min(len(self._proxies), _MOST_TRIED)
        if meta.get("dont_retry") or not has_untried:
            return None
        return request.replace(meta={**meta, _CHOSEN_FOR: None, "skip_dupefilter_once": True})

    def _count_failure(self, request: Request, reason: str) -> None:
        index = request.meta[PROXIES_TRIED][-1]
        self.crawler.stats.inc_value("scrapekit/proxy_failures")
        seconds = self._rotation.count_failure(index)
        if seconds and len(self._proxies) > 1:
            proxy = without_login(self._proxies[index])
            logger.warning("The proxy %s keeps failing (%s): it rests %d s", proxy, reason, seconds)
            self.crawler.stats.inc_value("scrapekit/proxy_rests")
