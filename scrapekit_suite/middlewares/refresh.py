"""Follows the `Refresh` header, as Scrapy follows the `meta` tag of that name."""

import re
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response, TextResponse

from scrapekit_suite.convert import NAVIGATION
from scrapekit_suite.core.urls import WEB_SCHEMES, page_key, resolve

_REFRESH = re.compile(r"\s*([\d.]+)[\s;,]+(?:url\s*=\s*)?(.*)", re.IGNORECASE)
# With any of these, the request's sender wants the response as it is.
_KEEPS_RESPONSE = ("dont_redirect", "handle_httpstatus_all", NAVIGATION)


class RefreshMiddleware:
    """Turns the response into a redirect, so that Scrapy's limits and the crawl's scope apply."""

    def __init__(self, max_delay: int) -> None:
        self._max_delay = max_delay

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        settings = crawler.settings
        if not (settings.getbool("METAREFRESH_ENABLED") and settings.getbool("REDIRECT_ENABLED")):
            raise NotConfigured
        return cls(settings.getint("METAREFRESH_MAXDELAY"))

    def process_response(self, request: Request, response: Response) -> Response:
        header = response.headers.get(b"Refresh")
        if not header or not _is_page(response) or any(map(request.meta.get, _KEEPS_RESPONSE)):
            return response
        url = self._target(header.decode(errors="replace"), response.url)
        if url is None:
            return response
        headers = response.headers.copy()
        headers["Location"] = url
        headers.pop("Content-Encoding", None)
        # After a 303 the next request is a GET, as it is after a refresh.
        return response.replace(status=303, headers=headers, body=b"")

    def _target(self, header: str, page_url: str) -> str | None:
        """None for a long wait, and for a page that only reloads itself."""
        found = _REFRESH.match(header)
        if not found or float(found[1].partition(".")[0] or 0) >= self._max_delay:
            return None
        link = found[2].strip()
        if link.startswith(("'", '"')):
            link = link[1:].partition(link[0])[0]
        url = resolve(page_url, link)
        if url and url.startswith(WEB_SCHEMES) and page_key(url) != page_key(page_url):
            return url
        return None


def _is_page(response: Response) -> bool:
    """A browser shows a page and then moves on, but it keeps a file that it downloads."""
    is_file = (response.headers.get(b"Content-Disposition") or b"").startswith(b"attachment")
    is_text = isinstance(response, TextResponse) or not response.body
    return 200 <= response.status < 300 and is_text and not is_file
