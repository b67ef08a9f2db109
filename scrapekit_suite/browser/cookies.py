"""Takes cookies from Scrapy's jar to the browser."""

from scrapy import Request

from scrapekit_suite.browser.tab import BrowserTab
from scrapekit_suite.core.urls import origin_of


class CookieCarrier:
    def __init__(self) -> None:
        # The Cookie header that each origin's pages were last given.
        self._given: dict[str, set[str]] = {}

    async def hand_over(self, tab: BrowserTab, request: Request) -> None:
        """Only those that have changed in Scrapy's jar: the browser's own may be newer."""
        header = (request.headers.get("Cookie") or b"").decode(errors="replace")
        origin, pairs = origin_of(request.url), set(filter(None, header.split("; ")))
        changed = [pair.partition("=") for pair in pairs - self._given.get(origin, set())]
        if changed:
            async with tab.state.live.limited(None):
                await tab.state.live.page.context.add_cookies(
                    [{"name": name, "value": value, "url": origin} for name, _, value in changed]
                )
            self._given[origin] = pairs
