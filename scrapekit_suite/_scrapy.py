"""Every use of a private or undocumented part of Scrapy.

Each has a test in tests/test_scrapy_contract.py, which says what to mend for a new Scrapy. Import
nothing here that a crawl would not import anyway.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Mapping, MutableMapping
from functools import partial
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider
from scrapy.core.downloader import Downloader, Slot
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exporters import BaseItemExporter
from scrapy.extensions.feedexport import FeedExporter, FeedSlot
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from scrapy.robotstxt import RobotParser
from scrapy.settings import BaseSettings
from scrapy.spiderloader import SpiderLoader
from scrapy.utils import conf
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.python.failure import Failure
from twisted.web import iweb

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

# The engine.


def wake_engine(crawler: Crawler) -> None:
    """Make the engine look for requests to start now, not at its next heartbeat in 5 s."""
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()


def fail_request(crawler: Crawler, request: Request, error: Exception) -> None:
    """Have a request's errback called, and its output handled, as if its download had failed."""
    crawler.engine.scraper.enqueue_scrape(Failure(error), request)  # type: ignore[no-untyped-call]


def run_pipelines(crawler: Crawler, item: Any) -> Coroutine[Any, Any, None]:
    """Send an item that no callback gave through the pipelines, with Scrapy's signals for it."""
    return crawler.engine.scraper.start_itemproc_async(item, response=None)


def own_task() -> asyncio.Task[Any]:
    """Return the task that Scrapy runs this one piece of work in, and ends with it.

    One pass through the downloader middlewares is such a piece. So is the callback or errback of
    one response, with the pipelines of its items.
    """
    task = asyncio.current_task()
    assert task
    return task


# The downloader.


class GatedDownloader(Downloader):
    """Scrapy's downloader, with a hook between a request's slot and its download handler."""

    async def transfer(
        self, request: Request, slot: Slot, send: Callable[[], Awaitable[Response]]
    ) -> Response:
        """Call `send` when the request may go, or raise. It keeps its place in `slot` meanwhile."""
        return await send()

    async def _download(self, slot: Slot, request: Request) -> Response:
        return await self.transfer(request, slot, partial(super()._download, slot, request))


def slot_of(crawler: Crawler, request: Request) -> tuple[str, Slot]:
    """Return the name of a request's download slot, and the slot, which is made if need be."""
    return crawler.engine.downloader._get_slot(request)


def slot_name(crawler: Crawler, request: Request) -> str:
    """Return the name of the download slot that a request would go into."""
    return crawler.engine.downloader.get_slot_key(request)


def slot_concurrency(downloader: Downloader, name: str) -> int:
    """Return how many requests a download slot transfers at once, whether or not it exists yet."""
    slot = downloader.slots.get(name)
    if slot:
        return slot.concurrency
    own = downloader.per_slot_settings.get(name, {})
    return int(own.get("concurrency", downloader.ip_concurrency or downloader.domain_concurrency))


async def download_once(crawler: Crawler, request: Request) -> Request | Response:
    """Pass a request through the downloader alone. A retry or a redirect is given back."""
    return await maybe_deferred_to_future(crawler.engine.downloader.fetch(request))


async def run_download_handler(crawler: Crawler, request: Request) -> Response:
    """Give a request straight to its download handler, past the middlewares and the slots."""
    return await crawler.engine.downloader.handlers.download_request_async(request)


def tunnel_error() -> type[Exception]:
    """Return the class of error for a proxy that refuses CONNECT. RETRY_EXCEPTIONS has it."""
    from scrapy.core.downloader.handlers.http11 import TunnelError

    return TunnelError


# Messages.

# The `body_length` of the signal `headers_received`, for a response that declares none.
UNKNOWN_LENGTH = iweb.UNKNOWN_LENGTH


def header_lists(headers: Headers) -> dict[bytes, list[bytes]]:
    """Return each header's own list of values, without the cost of normalising them again."""
    return dict(dict.items(headers))


def put_header_lists(headers: Headers, lists: Mapping[bytes, list[bytes]]) -> None:
    """Add headers as they are. None of them may be there yet, in any letter case."""
    dict.update(headers, lists)


def response_class(headers: Headers, url: str, body: bytes) -> type[Response]:
    """Return the class that Scrapy's own handlers would give a response.

    The headers' names must be in title case, as in `Content-Type`.
    """
    # A plain dict, since `Headers` compares every name before it reports one as missing.
    last_values = {name: values[-1] for name, values in dict.items(headers)}
    return responsetypes.from_args(headers=last_values, url=url, body=body)


def was_read_from_cache(request: Request) -> bool:
    """Whether the HTTP cache gave the response to this request, or to one that led to it."""
    return "cache_timestamp" in request.meta


# Middlewares.


class DecodingMiddleware(HttpCompressionMiddleware):
    """Scrapy's middleware for compressed responses, with a hook in place of its decoders."""

    def decode(self, body: bytes, encoding: str, max_size: int) -> bytes:
        """Undo one content encoding. It may be called in a thread."""
        raise NotImplementedError

    def _decode(self, body: bytes, encoding: bytes, max_size: int) -> bytes:  # type: ignore[override]
        return self.decode(body, encoding.decode(), max_size)


class RobotsRulesMiddleware(RobotsTxtMiddleware):
    """Scrapy's middleware for robots.txt, for a subclass that fetches the files itself."""

    # With these, it would wait for ever if a crawl's own request for robots.txt is redirected.
    process_response = process_exception = None  # type: ignore[assignment]

    def enforce(self, rules: RobotParser | None, request: Request) -> None:
        """Count a request that the rules forbid, and raise `IgnoreRequest` for it."""
        self.process_request_2(rules, request)


def cookie_jars(middleware: "CookiesMiddleware") -> MutableMapping[Any, Any]:
    """Return the jars by their `cookiejar` meta key. There is none until one is first used."""
    return middleware.jars


# Feeds.


class GuardedFeedExporter(FeedExporter):
    """Scrapy's feed exporter, with a hook for the errors that it would lose."""

    def on_closing_error(self, slot: FeedSlot, error: Exception) -> None:
        """Deal with an error that came while a feed's format was writing its end."""
        raise error

    async def _close_slot(self, slot: FeedSlot, spider: Spider) -> None:
        try:
            await super()._close_slot(slot, spider)
        except Exception as error:
            self.on_closing_error(slot, error)


def unknown_options(exporter: BaseItemExporter) -> dict[str, Any]:
    """Return the options that an exporter was given and that its base class does not know."""
    return exporter._kwargs


# Projects and settings.

build_component_list = conf.build_component_list
closest_scrapy_cfg = conf.closest_scrapy_cfg
feed_complete_default_values_from_settings = conf.feed_complete_default_values_from_settings
feed_process_params_from_cli = conf.feed_process_params_from_cli
get_config = conf.get_config


def found_spiders(loader: SpiderLoader) -> dict[str, type[Spider]]:
    """Return the classes in SPIDER_MODULES by name, whatever a subclass's `list` adds to them."""
    return loader._spiders


def leave_unimported(settings: BaseSettings, name: str, path: str) -> None:
    """Switch off one of Scrapy's components. With a priority of None, it would be imported."""
    settings[f"{name}_BASE"].pop(path, None)


def keep_download_handlers(settings: BaseSettings) -> None:
    """Make an add-on's DOWNLOAD_HANDLERS hold in a crawl that runs without a reactor.

    There, Scrapy later puts in other defaults, with the priority of a project's settings.
    """
    if not settings.getbool("TWISTED_REACTOR_ENABLED"):
        handlers = settings["DOWNLOAD_HANDLERS"]
        handlers.update(dict(handlers), "project")


# Errors.

TOO_LARGE = "larger than DOWNLOAD_MAXSIZE"
_REASONS_BY_TEXT = {
    "max redirections reached": "too many redirects",
    "DOWNLOAD_MAXSIZE": TOO_LARGE,
    "download max size": TOO_LARGE,
    "COMPRESSION_MAX_ENCODINGS": "compressed more than once",
    "certificate verify failed": "TLS certificate not trusted",
}


def reason_in_text(error: BaseException | None) -> str | None:
    """Name the failures for which Scrapy has no exception of their own."""
    text = str(error)
    return next((reason for sign, reason in _REASONS_BY_TEXT.items() if sign in text), None)
