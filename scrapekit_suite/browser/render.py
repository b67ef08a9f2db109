"""Gives a Scrapy request the page as the browser has built it."""

from collections.abc import Mapping

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError, IgnoreRequest
from scrapy.http import HtmlResponse, Response

from scrapekit_suite.browser.extension import browser_of
from scrapekit_suite.browser.listing import Listing
from scrapekit_suite.browser.live import DocumentGoneError
from scrapekit_suite.browser.navigation import RedirectedError
from scrapekit_suite.browser.page_actions import perform
from scrapekit_suite.browser.proxy import proxy_of
from scrapekit_suite.browser.scripts import script
from scrapekit_suite.browser.tab import BrowserTab, NotAPageError
from scrapekit_suite.browser.traffic import Traffic
from scrapekit_suite.components import definition_of
from scrapekit_suite.convert import LOGGING_IN, PROXIES_TRIED, RENDER, is_visit, visit_of
from scrapekit_suite.core.actions import Target
from scrapekit_suite.core.flow import (
    FlowError,
    RefusedError,
    RetryableError,
    SessionStorage,
    TaskError,
)
from scrapekit_suite.core.rendering import RENDER_SECONDS, Rendering
from scrapekit_suite.core.views import Views, pack_views

_HTML = ("text/html", "application/xhtml+xml")


class RenderError(IgnoreRequest):
    """The page could not be rendered, and another try would fail too."""


class Renderer:
    """Renders requests outside the downloader's slots, where each navigation takes a turn."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._browser = browser_of(crawler)
        # What a login has left in its own tab, which every later tab begins with.
        self._storage: SessionStorage | None = None

    async def render(self, request: Request) -> Response | None:
        """Return None for what is not an HTML page, which is better downloaded as it is."""
        user_agent = (request.headers.get("User-Agent") or b"").decode(errors="replace")
        if PROXIES_TRIED in request.meta:
            self._browser.move_to(proxy_of(request))
        pool, cookies = self._browser.pool(proxy_of(request)), self._browser.cookies
        try:
            async with pool.lend(user_agent or None, self._storage, request) as tab:
                await cookies.to_browser(tab, request)
                try:
                    response = await self._load(tab, request)
                    if LOGGING_IN in request.meta and isinstance(response, HtmlResponse):
                        self._storage = await tab.session_storage()
                finally:
                    await cookies.from_browser(tab.state.live.page.context, request)
        except NotAPageError:
            return None
        except RefusedError as error:
            raise IgnoreRequest(str(error)) from None
        except RetryableError as error:
            raise DownloadFailedError(str(error)) from None
        except TaskError as error:
            raise RenderError(str(error)) from None
        if response:
            cookies.drop_outdated(response, request)
        return response

    def _rendering_of(self, request: Request) -> Rendering:
        definition = definition_of(self._crawler)
        if definition and definition.rendering and is_visit(request):
            visit = visit_of(request)
            # After a redirect, the page is read by the rule for where it led.
            for url in (request.url, visit.url):
                rendering = definition.rendering(visit._replace(url=url))
                if rendering:
                    return rendering
        options = request.meta[RENDER] if isinstance(request.meta[RENDER], Mapping) else {}
        return Rendering(options.get("wait"), float(options.get("timeout") or RENDER_SECONDS))

    async def _load(self, tab: BrowserTab, request: Request) -> Response | None:
        rendering = self._rendering_of(request)
        with tab.actions.watching(rendering.capture) as traffic:
            try:
                await tab.goto(request.url, timeout=rendering.timeout)
            except RedirectedError as redirect:
                return Response(request.url, redirect.status, redirect.headers)
            if tab.mime_type not in _HTML and request.method == "GET":
                return None
            # A definition that says what to wait for need not sit out the page's timers.
            has_timers = bool(rendering.actions or rendering.make_keeper or not rendering.wait)
            if not self._is_turned_away(tab):
                await tab.actions.settle(timers=has_timers)
            # Where the actions lead is no redirect: two searches may end at one URL.
            arrived = _after_redirects(request, tab)
            for action in rendering.actions:
                if not self._is_turned_away(tab):
                    await perform(tab.actions, action, rendering.timeout)
            if rendering.wait and not self._is_turned_away(tab):
                if not await tab.actions.wait_for(Target(rendering.wait), rendering.timeout):
                    within = f"within {rendering.timeout:g} s"
                    raise RetryableError(f"nothing matched {rendering.wait!r} {within}")
                await tab.actions.settle(timers=False)
                if not rendering.actions:
                    arrived = _after_redirects(request, tab)
            response = await _response_in(tab, arrived)
            if rendering.make_keeper and not self._is_turned_away(tab):
                body = await self._with_views(response, tab, traffic, rendering)
                response = response.replace(body=body)
        return response

    def _is_turned_away(self, tab: BrowserTab) -> bool:
        """Whether the tab shows an error or the login page, which is not worth waiting on."""
        is_login = self._browser.policy.is_login
        if tab.state.rendered and LOGGING_IN in tab.state.rendered.meta:
            is_login = None
        return tab.status >= 400 or bool(is_login and is_login(tab.url))

    async def _with_views(
        self, first: HtmlResponse, tab: BrowserTab, traffic: Traffic, rendering: Rendering
    ) -> str:
        """Return a body with the page's views. On the last try, a part is better than none."""
        assert first.request
        max_size = self._crawler.settings.getint("DOWNLOAD_MAXSIZE")
        listing = Listing(tab, traffic, rendering, self._browser.policy, max_size)
        reason = None
        try:
            await listing.read(lambda: self._crawler.engine.running)
        except FlowError as error:
            attempt = first.request.meta.get("retry_times", 0) + 1
            # Only from the start: a page that is clicked again may skip the rows that it missed.
            is_retried = (
                isinstance(error, RetryableError) and attempt < self._browser.settings.attempts
            )
            if is_retried or not listing.keeper.views:
                raise
            reason = str(error)
        views = listing.keeper.views
        markup = first.text if rendering.capture else views[0].text
        return pack_views(markup, Views(views, reason))


def _after_redirects(request: Request, tab: BrowserTab) -> Request:
    """Return the request as Scrapy would have it, had it followed the page's own redirects."""
    if not tab.state.redirects:
        return request
    urls, reasons = zip(*tab.state.redirects, strict=True)
    meta = request.meta | {
        "redirect_urls": [*request.meta.get("redirect_urls", ()), *urls],
        "redirect_reasons": [*request.meta.get("redirect_reasons", ()), *reasons],
        "redirect_times": request.meta.get("redirect_times", 0) + len(urls),
    }
    return request.replace(url=tab.state.document_url, method="GET", body=b"", meta=meta)


async def _response_in(tab: BrowserTab, request: Request) -> HtmlResponse:
    try:
        markup = await tab.evaluate(script("markup"))
    except DocumentGoneError:
        markup = await tab.evaluate(script("markup"))
    headers = tab.state.headers.copy()
    for name in ("Content-Encoding", "Content-Length", "Refresh"):
        headers.pop(name, None)
    headers["Content-Type"] = "text/html; charset=utf-8"
    return HtmlResponse(
        tab.url,
        status=tab.status,
        headers=headers,
        body=markup,
        encoding="utf-8",
        flags=["rendered"],
        request=request,
    )
