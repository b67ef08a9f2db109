"""Between the core's types and Scrapy's."""

from collections.abc import Callable, Mapping
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.http import Response, TextResponse
from scrapy.http.request import VerboseCookie

from scrapekit_suite._scrapy import header_lists
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.page import Download, Exchange, is_workbook
from scrapekit_suite.core.rendering import Rendering
from scrapekit_suite.core.seen import request_key
from scrapekit_suite.core.visit import DETAIL_SUFFIX, Visit

# Retries and redirects copy meta, and a disk queue can store a plain dict.
VISIT = "scrapekit_visit"
# Meta of a request to render: True, or a mapping with `wait` (CSS) and `timeout` (seconds).
RENDER = "scrapekit_render"
# Meta of a request that stands for a navigation in the browser. Such a request is never queued.
NAVIGATION = "scrapekit_navigation"
# The flag of an empty response that stands in for a page which `refresh` knows.
REUSED = "reused"
NAVIGATION_HANDLER = "scrapekit-browser"
# Meta of a request that is part of a login, and of one for a file that an item points to.
LOGGING_IN = "scrapekit_logging_in"
FILE = "scrapekit_file"
TOKEN_HANDLER = "scrapekit-token"
# Meta of a request whose proxy is one of SCRAPEKIT_PROXIES: the index of each that it has had.
PROXIES_TRIED = "scrapekit_proxies_tried"


def request_for(
    visit: Visit,
    errback: Callable[..., Any] | None = None,
    rendering: Callable[[Visit], Rendering | None] | None = None,
) -> Request:
    meta: dict[str, Any] = {VISIT: visit._asdict()}
    if rendering and rendering(visit):
        meta[RENDER] = True  # the browser asks the definition how, so a queue holds no secret
    return Request(
        visit.url,
        method=visit.method,
        body=visit.body,
        errback=errback,
        headers=visit.headers or None,
        cookies=jar_cookies(cookies_in(visit.headers)) if visit.headers else None,
        meta=meta,
        dont_filter=not visit.once,
        # Nearest first, so that a page is seldom found again by a shorter way. Details come before
        # the next page of their list, or they would pile up in the scheduler.
        priority=visit.step.count(DETAIL_SUFFIX) - visit.depth,
    )


def cookies_in(headers: Mapping[str, str]) -> dict[str, str]:
    """Scrapy replaces a Cookie header with what is in its jar, so the jar must be told of them."""
    text = ";".join(value for name, value in headers.items() if name.lower() == "cookie")
    pairs = (pair.partition("=") for pair in text.split(";") if pair.strip())
    return {name.strip(): value.strip() for name, _, value in pairs}


def jar_cookies(cookies: Mapping[str, str]) -> list[VerboseCookie]:
    """The jar takes them to the rest of the request's host, and to no other."""
    return [
        {"name": name, "value": value, "path": "/", "secure": False}
        for name, value in cookies.items()
    ]


def wants_rendering(request: Request) -> bool:
    return bool(request.meta.get(RENDER)) or request.meta.get(RENDER) == {}


def is_visit(request: Request) -> bool:
    return VISIT in request.meta


def visit_of(request: Request) -> Visit:
    """The visit as it was made, before redirects. A user's own request is like a start URL."""
    fields = request.meta.get(VISIT)
    return Visit(**fields) if fields else Visit(request.url)


def key_of(request: Request) -> str:
    lane = request.meta.get(VISIT, {}).get("lane", "")
    return request_key(request.url, request.method, request.body.decode(errors="replace"), lane)


def download_of(response: Response, visit: Visit, workbooks: bool = False) -> Download | None:
    """Return None for a response that is not text, unless it is one of the `workbooks` wanted."""
    charset = response.encoding if isinstance(response, TextResponse) else None
    if not (charset or (workbooks and is_workbook(response.body))):
        return None
    url = response.url.partition("#")[0]
    headers = {name: b", ".join(values) for name, values in header_lists(response.headers).items()}
    return Download(response.body, url, charset, headers, visit, response.status)


def exchange_of(response: Response, visit: Visit) -> Download:
    """Any response as text, with how it was come by."""
    request = response.request
    text = response if isinstance(response, TextResponse) else response.replace(cls=TextResponse)
    download = download_of(text, visit)
    assert request
    assert download
    led_to = [*request.meta.get("redirect_urls", ())[1:], response.url.partition("#")[0]]
    sent = dict(request.headers.to_tuple_list())
    # The proxy's password is no part of what the site was sent.
    sent.pop("Proxy-Authorization", None)
    exchange = Exchange(
        sent,
        tuple(zip(request.meta.get("redirect_reasons", ()), led_to, strict=False)),
        tuple(value.decode(errors="replace") for value in response.headers.getlist("Set-Cookie")),
    )
    return download._replace(exchange=exchange)


def as_item(item_class: Callable[..., Any] | None, record: Any) -> Any:
    """Make a Scrapy item of what a definition gave."""
    if not isinstance(record, dict):
        return record if ItemAdapter.is_item(record) else {"value": record}
    try:
        return item_class(**record) if item_class else record
    except (TypeError, KeyError, ValueError) as error:
        raise ExtractionError(f"SCRAPEKIT_ITEM_CLASS does not take the item: {error}") from error
