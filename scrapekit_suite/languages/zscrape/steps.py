"""What ZScrape makes of one page."""

import re
from dataclasses import dataclass
from typing import Any

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.flow import BLANK, FlowError, Sandbox, extract_offline
from scrapekit_suite.core.model import Item
from scrapekit_suite.core.page import Exchange, Page
from scrapekit_suite.languages.zscrape.syntax import script

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_BODY_TAG = re.compile("<body", re.IGNORECASE)


class WholePage:
    """Gives the page's body and details as one item, for a file that has no parser."""

    def extract(self, page: Page) -> list[Item]:
        return [{"body": page.text, "info": _info(page)}]


# Not compared by value: each loaded definition gets tabs of its own.
@dataclass(frozen=True, eq=False)
class Parser:
    """Runs a parser's function on each page, in a browser."""

    function: str
    seconds: float | None
    # A crawl file takes what the parser returns as it is, and makes its own items of it.
    is_part: bool = False

    def extract(self, page: Page) -> list[Any]:
        return extract_offline(self, page)

    async def extract_in(self, sandbox: Sandbox, page: Page) -> list[Any]:
        info = _info(page)
        # A saved page has no headers to go by.
        kind = page.media_type
        if page.exchange and kind not in _HTML_TYPES and not _BODY_TAG.search(page.text):
            raise ExtractionError("not an HTML page", page.url)
        try:
            result = await sandbox.evaluate(
                script("parse"), self.function, page.text, info, timeout=self.seconds
            )
        except FlowError as error:
            raise ExtractionError(str(error).partition("\n")[0], page.url) from None
        if self.is_part:
            return [] if result is None else [result]
        values = result if isinstance(result, list) else [result]
        return [
            value if isinstance(value, dict) else {"value": value}
            for value in values
            if value is not None
        ]


def _info(page: Page) -> dict[str, Any]:
    """Describe the request and its response, as the parser sees them in `window.zscrape`."""
    if page.status != 200:
        raise ExtractionError(f"HTTP {page.status}", page.url)
    url, exchange = page.url or BLANK, page.exchange or Exchange()
    headers: dict[str, Any] = {
        name.decode(errors="replace").lower(): value.decode(errors="replace")
        for name, value in page.headers.items()
    }
    if exchange.set_cookies:
        headers["set-cookie"] = list(exchange.set_cookies)
    request = {
        "originalUrl": page.visit.url or url,
        "url": url,
        "redirects": [
            {"statusCode": code, "redirectUri": target} for code, target in exchange.redirects
        ],
        "headers": dict(exchange.sent_headers),
    }
    return {"href": url, "request": request, "response": {"status": 200, "headers": headers}}
