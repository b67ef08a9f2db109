"""Scrapy's downloader, with slots that also keep to what each host has asked for."""

from dataclasses import dataclass, field

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader, Slot
from scrapy.crawler import Crawler

from scrapekit_suite.exceptions import HostUnavailableError


@dataclass(slots=True)
class Limits:
    """They outlive the slot, which Scrapy drops when it has been idle."""

    crawl_delay: float = 0
    # On the monotonic clock.
    paused_until: float = 0
    # From a pause until the next good answer, requests go one at a time.
    is_wary: bool = False
    # Why nothing more is asked of the host.
    given_up: str = ""


@dataclass(slots=True, eq=False, init=False)
class HostSlot(Slot):
    limits: Limits = field(init=False)

    def download_delay(self) -> float:
        """A floor, so neither jitter nor AutoThrottle can go below what the host has asked for."""
        limits = self.limits
        own = Slot.download_delay(self)
        return max(own, limits.crawl_delay, limits.paused_until - self.lastseen)

    def free_transfer_slots(self) -> int:
        return (1 if self.limits.is_wary else self.concurrency) - len(self.transferring)

    def take_crawl_delay(self) -> None:
        if self.limits.crawl_delay > self.delay:
            self.delay, self.jitter = self.limits.crawl_delay, 0


class PoliteDownloader(Downloader):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # Only of the hosts that have asked for something.
        self.limits: dict[str, Limits] = {}

    def slot_for(self, request: Request) -> tuple[str, HostSlot]:
        key, slot = super()._get_slot(request)
        if not isinstance(slot, HostSlot):
            slot = self.slots[key] = HostSlot(slot.concurrency, slot.delay, slot.jitter)
            slot.limits = self.limits.get(key) or Limits()
            slot.take_crawl_delay()
        return key, slot

    def empty(self, slot: Slot, kind: type[Exception], reason: str) -> None:
        """Fail the requests that wait in a slot."""
        while slot.queue:
            request, answer = slot.queue.popleft()
            answer.errback(kind(reason))
            self.signals.send_catch_log(
                signals.request_left_downloader, request=request, spider=self.crawler.spider
            )

    def _get_slot(self, request: Request, spider: Spider | None = None) -> tuple[str, Slot]:
        key, slot = self.slot_for(request)
        if slot.limits.given_up:
            raise HostUnavailableError(slot.limits.given_up)
        return key, slot
