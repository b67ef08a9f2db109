"""Requests that the spider waits for, outside the scheduler: sitemaps, and logging in."""

from collections.abc import Mapping
from typing import Any

from scrapy.crawler import Crawler
from scrapy.http import Response

from scrapekit_suite.convert import request_for
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.extensions.health import reason_for


async def fetch_now(
    crawler: Crawler, visit: Visit, meta: Mapping[str, Any] | None = None
) -> Response:
    """Raises `ExtractionError` for anything but a 2xx answer."""
    request = request_for(visit._replace(once=False))
    request.meta.update(meta or {})
    try:
        response = await crawler.engine.download_async(request)
    except Exception as error:
        raise ExtractionError(reason_for(error)) from error
    if response.status // 100 != 2:
        raise ExtractionError(f"HTTP {response.status}")
    return response
