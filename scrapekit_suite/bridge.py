"""Between the core's types and Scrapy's."""

from collections.abc import Callable
from typing import Any

from scrapy import Request
from scrapy.http import Response, TextResponse

from scrapekit_suite.core.page import Download
from scrapekit_suite.core.visit import Visit

# Retries and redirects copy meta, and a disk queue can store a plain dict.
_VISIT_KEY = "scrapekit_visit"


def request_for(visit: Visit, errback: Callable[..., Any]) -> Request:
    return Request(
        visit.url,
        errback=errback,
        headers=visit.headers or None,
        meta={_VISIT_KEY: {"step": visit.step, "depth": visit.depth}},
        # Nearest first, so that a page is seldom found again by a shorter way.
        priority=-visit.depth,
    )


def is_visit(request: Request) -> bool:
    return _VISIT_KEY in request.meta


def visit_of(request: Request) -> Visit:
    """A request that a user's own component made is read like a start URL."""
    return Visit(request.url, **request.meta.get(_VISIT_KEY, {}))


def download_of(response: Response, visit: Visit) -> Download | None:
    """Return None for a response that is not text."""
    if not isinstance(response, TextResponse):
        return None
    content_type = (response.headers.get(b"Content-Type") or b"").decode("latin-1")
    url = response.url.partition("#")[0]
    return Download(response.body, url, response.encoding, content_type, visit, response.status)
