"""Keeps a definition's secrets out of Scrapy's log and its disk queues."""

import logging
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.misc import build_from_crawler, load_object
from scrapy.utils.request import request_from_dict

from scrapekit_suite.core.secrets import Secrets

_PACKED = "scrapekit_packed"


def keep_secret(crawler: Crawler, secrets: Secrets) -> None:
    """Call it while the settings can still be changed."""
    settings = crawler.settings
    for name in ("SCHEDULER_DISK_QUEUE", "SCHEDULER_START_DISK_QUEUE"):
        if settings[name]:
            wrapper = type("Queue", (_SecretQueue,), {"inner": settings[name], "secrets": secrets})
            settings.set(name, wrapper, settings.getpriority(name) or 0)
    _mask_logs(secrets)


def _mask_logs(secrets: Secrets) -> None:
    """Mask records as they are made, since handlers come and go."""
    make_record = logging.getLogRecordFactory()

    def make_masked_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        message = record.getMessage()
        if (masked := secrets.mask(message)) != message:
            record.msg, record.args = masked, ()
        if record.exc_info:
            record.exc_text = secrets.mask(logging.Formatter().formatException(record.exc_info))
        return record

    logging.setLogRecordFactory(make_masked_record)


class _SecretQueue:
    """One of Scrapy's disk queues, given requests that only refer to their secrets."""

    inner: Any
    secrets: Secrets

    def __init__(self, crawler: Crawler, key: str) -> None:
        self._spider = crawler.spider
        self._queue = build_from_crawler(load_object(self.inner), crawler, key)

    @classmethod
    def from_crawler(cls, crawler: Crawler, key: str, *_: Any, **__: Any) -> Self:
        return cls(crawler, key)

    def push(self, request: Request) -> None:
        packed = self.secrets.hide(request.to_dict(spider=self._spider))
        self._queue.push(Request("data:,", meta={_PACKED: packed}))

    def pop(self) -> Request | None:
        return self._unpacked(self._queue.pop())

    def peek(self) -> Request | None:
        return self._unpacked(self._queue.peek())

    def __len__(self) -> int:
        return len(self._queue)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._queue, name)

    def _unpacked(self, carrier: Request | None) -> Request | None:
        if carrier is None:
            return None
        return request_from_dict(self.secrets.reveal(carrier.meta[_PACKED]), spider=self._spider)
