"""Between the core's types and Scrapy's."""

from collections.abc import Callable
from typing import Any

from scrapy import Request
from scrapy.http import Response, TextResponse

from scrapekit_suite.core.page import Download
from scrapekit_suite.core.seen import request_key
from scrapekit_suite.core.visit import Visit

# Retries and redirects copy meta, and a disk queue can store a plain dict.
_VISIT_KEY = "scrapekit_visit"


def request_for(visit: Visit, errback: Callable[..., Any] | None = None) -> Request:
    return Request(
        visit.url,
        method=visit.method,
        body=visit.body,
        errback=errback,
        headers=visit.headers or None,
        meta={_VISIT_KEY: visit._asdict()},
        dont_filter=not visit.once,
        # Nearest first, so that a page is seldom found again by a shorter way.
        priority=-visit.depth,
    )


def is_visit(request: Request) -> bool:
    return _VISIT_KEY in request.meta


def visit_of(request: Request) -> Visit:
    """The visit as it was made, before redirects. A user's own request is like a start URL."""
    fields = request.meta.get(_VISIT_KEY)
    return Visit(**fields) if fields else Visit(request.url)


def key_of(request: Request) -> str:
    return request_key(request.url, request.method, request.body.decode(errors="replace"))


def download_of(response: Response, visit: Visit) -> Download | None:
    """Return None for a response that is not text."""
    if not isinstance(response, TextResponse):
        return None
    url = response.url.partition("#")[0]
    headers = {name: b", ".join(values) for name, values in dict.items(response.headers)}
    return Download(response.body, url, response.encoding, headers, visit, response.status)
