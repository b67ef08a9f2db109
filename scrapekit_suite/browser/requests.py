"""The Scrapy request that stands for a navigation in the downloader."""

import base64
from typing import Any

from scrapy import Request
from scrapy.http import Headers
from scrapy.http.request import NO_CALLBACK

from scrapekit_suite.browser.navigation import Navigation
from scrapekit_suite.convert import LOGGING_IN, NAVIGATION
from scrapekit_suite.core.urls import host_of, origin_of

# The browser follows redirects and keeps cookies, and whoever drives the tab retries.
ONE_EXCHANGE = dict.fromkeys(("dont_cache", "dont_merge_cookies", "dont_redirect"), True)
# The beginnings of the meta keys that are about a rendered request as a whole.
_OUTER_META = ("download_handler", "is_start_request", "redirect_", "scrapekit_")
_OUTER_HEADERS = frozenset({b"accept", b"accept-encoding", b"cookie", b"content-length"})


def navigation_request(navigation: Navigation, rendered: Request | None) -> Request:
    """Make the Scrapy request for a navigation, after the one being rendered if there is one."""
    wanted = navigation.browser_request
    url, method, headers = wanted["url"], wanted["method"], Headers(wanted["headers"])
    parts = wanted.get("postDataEntries", ())
    body = b"".join(base64.b64decode(part.get("bytes", "")) for part in parts)
    meta: dict[str, Any] = {}
    if rendered:
        meta = {
            key: value
            for key, value in rendered.meta.items()
            if not str(key).startswith(_OUTER_META)
        }
        if LOGGING_IN in rendered.meta:
            meta[LOGGING_IN] = True
        first = navigation.first_url
        is_home = origin_of(url) in (origin_of(first), f"https://{host_of(first)}")
        for name in rendered.headers:
            kind = name.lower()
            is_about_the_first = kind in (b"content-type", b"referer")
            is_for_home = is_home and kind not in _OUTER_HEADERS
            is_wanted = navigation.is_first if is_about_the_first else is_for_home
            if is_wanted or kind == b"proxy-authorization":
                headers[name] = rendered.headers.getlist(name)
        if navigation.is_first:
            method, body = rendered.method, rendered.body
    meta |= {**ONE_EXCHANGE, "dont_retry": True, NAVIGATION: navigation}
    return Request(url, NO_CALLBACK, method, headers, body, meta=meta)
