"""Gives a Scrapy request the page as the browser has built it."""

from collections.abc import Mapping
from typing import Any

from playwright.async_api import TimeoutError as PlaywrightTimeoutError
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError, IgnoreRequest
from scrapy.http import HtmlResponse

from scrapekit_suite.browser.extension import browser_of
from scrapekit_suite.browser.live import DocumentGoneError
from scrapekit_suite.browser.policy import Policy
from scrapekit_suite.browser.proxy import proxy_of
from scrapekit_suite.browser.scripts import script
from scrapekit_suite.browser.tab import BrowserTab, NotAPageError
from scrapekit_suite.convert import RENDER
from scrapekit_suite.core.flow import RefusedError, RetryableError

_SECONDS = 30.0
_HTML = ("text/html", "application/xhtml+xml")


class Renderer:
    """It works outside the downloader's slots, where each of its navigations takes a turn."""

    def __init__(self, crawler: Crawler) -> None:
        self._browser = browser_of(crawler)

    async def render(self, request: Request) -> HtmlResponse | None:
        """Return None for what is not an HTML page, which is better downloaded as it is."""
        options = request.meta[RENDER] if isinstance(request.meta[RENDER], Mapping) else {}
        user_agent = (request.headers.get("User-Agent") or b"").decode(errors="replace")
        pool = self._browser.pool(proxy_of(request))
        try:
            async with pool.lend(user_agent or None, rendered=request) as tab:
                await self._browser.cookies.hand_over(tab, request)
                return await _load(tab, request, options, pool.policy)
        except NotAPageError:
            return None
        except RefusedError as error:
            raise IgnoreRequest(str(error)) from None
        except RetryableError as error:
            raise DownloadFailedError(str(error)) from None


async def _load(
    tab: BrowserTab, request: Request, options: Mapping[str, Any], policy: Policy
) -> HtmlResponse | None:
    seconds = float(options.get("timeout") or _SECONDS)
    await tab.goto(request.url, timeout=seconds)
    if tab.mime_type not in _HTML and request.method == "GET":
        return None
    is_turned_away = tab.status >= 400 or (policy.is_login and policy.is_login(tab.url))
    if (wait := options.get("wait")) and not is_turned_away:
        async with tab.acting(timeout=seconds):
            try:
                waiting = tab.state.live.page.locator(f"css={wait}").first
                await waiting.wait_for(state="attached", timeout=seconds * 1000)
            except PlaywrightTimeoutError:
                raise RetryableError(f"nothing matched {wait!r} within {seconds:g} s") from None
    try:
        html = await tab.evaluate(script("markup"))
    except DocumentGoneError:
        html = await tab.evaluate(script("markup"))
    headers = tab.state.headers.copy()
    for name in ("Content-Encoding", "Content-Length", "Refresh"):
        headers.pop(name, None)
    headers["Content-Type"] = "text/html; charset=utf-8"
    return HtmlResponse(
        tab.url, status=tab.status, headers=headers, body=html, encoding="utf-8", flags=["rendered"]
    )
