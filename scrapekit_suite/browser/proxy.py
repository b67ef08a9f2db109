"""Scrapy's choice of proxy, in the browser's terms."""

import base64
from typing import NamedTuple
from urllib.request import getproxies

from scrapy import Request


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
    """Of a request that has been through the downloader middlewares."""
    server = request.meta.get("proxy")
    return Proxy(server, request.headers.get("Proxy-Authorization")) if server else None
