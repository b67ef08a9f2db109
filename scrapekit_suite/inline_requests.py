"""Requests that the spider waits for, outside the scheduler: sitemaps, and logging in."""

from collections.abc import Mapping
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from scrapekit_suite.convert import request_for
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.visit import SITEMAP_STEP, Visit
from scrapekit_suite.exceptions import reason_for

_SITEMAP_TIMEOUT = 300


async def fetch_now(
    crawler: Crawler, visit: Visit, meta: Mapping[str, Any] | None = None, is_foreign: bool = False
) -> Response:
    """Download a page. Raise `ExtractionError` for anything but a 2xx response.

    One that `is_foreign` gets no header or cookie of the crawl's, and is not held to the scope.
    """
    request = request_for(visit._replace(once=False))
    if is_foreign:
        request = Request(visit.url, NO_CALLBACK, meta={"dont_merge_cookies": True})
    if visit.step == SITEMAP_STEP:
        request.meta.update(_sitemap_limits(crawler.settings))
    request.meta.update(meta or {})
    try:
        response = await crawler.engine.download_async(request)
    except Exception as error:
        raise ExtractionError(reason_for(error)) from error
    if response.status // 100 != 2:
        raise ExtractionError(f"HTTP {response.status}")
    return response


def _sitemap_limits(settings: BaseSettings) -> dict[str, float]:
    """A sitemap may be larger, and take longer, than a page. A limit that the user set holds."""
    from scrapekit_suite.core.sitemaps import MAX_SITEMAP_BYTES  # it imports an XML parser

    limits = {"DOWNLOAD_MAXSIZE": MAX_SITEMAP_BYTES, "DOWNLOAD_TIMEOUT": _SITEMAP_TIMEOUT}
    return {
        name.lower(): limit
        for name, limit in limits.items()
        if (settings.getpriority(name) or 0) <= SETTINGS_PRIORITIES["addon"]
    }
