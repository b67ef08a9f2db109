"""Between the core's types and Scrapy's."""

from collections.abc import Callable
from typing import Any

from scrapy import Request
from scrapy.http import Response, TextResponse

from scrapekit_suite.core.page import Download, Exchange
from scrapekit_suite.core.seen import request_key
from scrapekit_suite.core.visit import Visit

# Retries and redirects copy meta, and a disk queue can store a plain dict.
_VISIT_KEY = "scrapekit_visit"
# Meta of a request to render: True, or a mapping with `wait` (CSS) and `timeout` (seconds).
RENDER = "scrapekit_render"
# Meta of a request that stands for a navigation in the browser. Such a request is never queued.
PASSAGE = "scrapekit_passage"
PASSAGE_HANDLER = "scrapekit-browser"


def request_for(visit: Visit, errback: Callable[..., Any] | None = None) -> Request:
    meta: dict[str, Any] = {_VISIT_KEY: visit._asdict()}
    if visit.render is not None:
        meta[RENDER] = dict(visit.render) or True
    return Request(
        visit.url,
        method=visit.method,
        body=visit.body,
        errback=errback,
        headers=visit.headers or None,
        meta=meta,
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


def exchange_of(response: Response, visit: Visit) -> Download:
    """Any response as text, with how it was come by."""
    request = response.request
    text = response if isinstance(response, TextResponse) else response.replace(cls=TextResponse)
    download = download_of(text, visit)
    assert request
    assert download
    led_to = [*request.meta.get("redirect_urls", ())[1:], response.url.partition("#")[0]]
    sent = request.headers.to_unicode_dict()
    # The proxy's password is no part of what the site was sent.
    sent.pop("Proxy-Authorization", None)
    exchange = Exchange(
        {str(name): value for name, value in sent.items()},
        tuple(zip(request.meta.get("redirect_reasons", ()), led_to, strict=False)),
        tuple(value.decode(errors="replace") for value in response.headers.getlist("Set-Cookie")),
    )
    return download._replace(exchange=exchange)
