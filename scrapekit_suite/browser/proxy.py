"""Scrapy's choice of proxy, in the browser's terms."""

import base64
from contextlib import suppress
from typing import NamedTuple
from urllib.request import getproxies

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http.request import NO_CALLBACK

from scrapekit_suite._scrapy import download_once
from scrapekit_suite.convert import NAVIGATION


class Proxy(NamedTuple):
    server: str
    authorization: bytes | None

    def for_playwright(self, encoding: str) -> dict[str, str]:
        options = {"server": self.server}
        if bypass := getproxies().get("no"):
            options["bypass"] = bypass
        if self.authorization and self.authorization.startswith(b"Basic "):
            login = base64.b64decode(self.authorization.removeprefix(b"Basic ")).decode(encoding)
            options["username"], _, options["password"] = login.partition(":")
        return options


def proxy_of(request: Request) -> Proxy | None:
    """Return the proxy of a request that has been through the downloader middlewares."""
    server = request.meta.get("proxy")
    return Proxy(server, request.headers.get("Proxy-Authorization")) if server else None


async def proxy_for(crawler: Crawler, url: str) -> Proxy | None:
    """Ask the downloader middlewares which proxy they would choose, without making a request."""
    probe = _Probe()
    meta = dict.fromkeys(("dont_cache", "dont_obey_robotstxt", "dont_retry"), True)
    with suppress(Exception):
        request = Request(url, NO_CALLBACK, meta={**meta, NAVIGATION: probe})
        await download_once(crawler, request)
    return probe.proxy


class _Probe:
    """Goes through the downloader middlewares in place of a navigation, and no further."""

    proxy: Proxy | None = None

    def route(self, request: Request) -> None:
        self.proxy = proxy_of(request)
        raise IgnoreRequest
