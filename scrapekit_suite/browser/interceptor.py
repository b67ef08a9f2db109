"""Pauses every top-level navigation in the browser until Scrapy lets it through."""

import logging
import re
from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, CDPSession
from playwright.async_api import Error as PlaywrightError
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response

from scrapekit_suite._scrapy import download_once
from scrapekit_suite.browser.challenges import Challenges
from scrapekit_suite.browser.charsets import browser_name_of, is_text, with_charset
from scrapekit_suite.browser.live import in_background
from scrapekit_suite.browser.navigation import Navigation, RedirectedError, headers_of
from scrapekit_suite.browser.policy import Policy
from scrapekit_suite.browser.proxy import Proxy
from scrapekit_suite.browser.requests import navigation_request
from scrapekit_suite.browser.tab_state import TabState
from scrapekit_suite.core.flow import FlowError, RefusedError, RetryableError, TaskError
from scrapekit_suite.exceptions import HostUnavailableError
from scrapekit_suite.settings import ENCODING

logger = logging.getLogger(__name__)

_REDIRECTS = (301, 302, 303, 307, 308)
_NOT_STATIC = ("Font", "Image", "Media", "Script", "Stylesheet")


class Interceptor:
    """Sees the requests of the whole browser, so frames, workers and pop-ups pass it too."""

    _cdp: CDPSession

    def __init__(
        self, crawler: Crawler, policy: Policy, proxy: Proxy | None, challenges: Challenges
    ) -> None:
        self._crawler = crawler
        self._max_size = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        codec = ENCODING.read(crawler.settings)
        self._charset = browser_name_of(codec) if codec else None
        self._challenges = challenges
        self._policy = policy
        self._proxy = proxy
        self._tabs: dict[str, TabState] = {}
        self._contexts: set[str] = set()
        self._hears_all = False

    async def install(self, context: BrowserContext) -> None:
        assert context.browser
        cdp = await context.browser.new_browser_cdp_session()
        cdp.on(
            "Fetch.authRequired", lambda event: in_background(self._challenges.respond(cdp, event))
        )
        cdp.on("Fetch.requestPaused", lambda event: in_background(self._on_paused(cdp, event)))
        self._cdp = cdp
        await self._listen()
        if self._policy.blocked_urls:
            # Fetch does not see these.
            await context.route_web_socket(self._policy.blocks, lambda socket: socket.close())

    def hear_every_request(self) -> None:
        """Intercept all requests: any other that gets a 401 waits for a password for ever.

        Hearing all costs a round trip for each image, so it begins only when a load has stalled.
        """
        if not self._hears_all:
            self._hears_all = True
            in_background(self._listen())

    async def _listen(self) -> None:
        kinds = ["Document", *(_NOT_STATIC if self._policy.is_static else ())]
        patterns = [{"resourceType": kind} for kind in kinds]
        for blocked in ("",) if self._hears_all else self._policy.blocked_urls:
            patterns.append({"urlPattern": "*" + re.sub(r"[?\\]", r"\\\g<0>", blocked) + "*"})
        wanted = {"patterns": patterns, "handleAuthRequests": self._challenges.is_ours}
        await self._cdp.send("Fetch.enable", wanted)

    def watch(self, tab: TabState) -> None:
        live = tab.live
        self._tabs[live.id] = tab
        self._contexts.add(live.context_id)
        live.on_death.append(lambda: self._tabs.pop(live.id))

    async def _on_paused(self, cdp: CDPSession, event: dict[str, Any]) -> None:
        is_document = event["resourceType"] == "Document"
        tab = self._tabs.get(event["frameId"]) if is_document else None
        request = {"requestId": event["requestId"]}
        if "responseStatusCode" in event or "responseErrorReason" in event:
            if not (tab and await self._on_response(tab, event)):
                await cdp.send("Fetch.continueRequest", request)
        elif tab and tab.is_in_use:
            await self._pass(tab, Navigation(cdp, event, tab.live, self._proxy))
        elif tab or (is_document and await self._is_pop_up(cdp, event["frameId"])):
            await cdp.send("Fetch.failRequest", {**request, "errorReason": "Aborted"})
            if not tab:
                await cdp.send("Target.closeTarget", {"targetId": event["frameId"]})
        elif self._policy.is_static or self._policy.blocks(event["request"]["url"]):
            await cdp.send("Fetch.failRequest", {**request, "errorReason": "BlockedByClient"})
        else:
            await cdp.send("Fetch.continueRequest", request)

    async def _is_pop_up(self, cdp: CDPSession, frame_id: str) -> bool:
        with suppress(Exception):  # most frames are no target at all
            target = (await cdp.send("Target.getTargetInfo", {"targetId": frame_id}))["targetInfo"]
            return target["type"] == "page" and target["browserContextId"] in self._contexts
        return False

    async def _on_response(self, tab: TabState, event: dict[str, Any]) -> bool:
        """Return whether the browser has been given another response."""
        navigation = tab.navigation
        if not navigation or navigation.id != event["requestId"]:
            return False
        status, headers = event.get("responseStatusCode", 0), headers_of(event)
        tab.expect(status, headers)
        navigation.receive(event)
        length = headers.get("Content-Length") or b""
        if self._max_size and length.isdigit() and float(length) > self._max_size:
            tab.fail(TaskError("the page is larger than DOWNLOAD_MAXSIZE"))
            await navigation.tell("failRequest", errorReason="Aborted")
            return True
        if status >= 400 and length == b"0":
            await self._fulfil(navigation, status, headers, b"")
            return True
        if await _hand_redirect_over(tab, navigation, status, headers):
            return True
        if self._charset and status and status not in _REDIRECTS and is_text(headers):
            # Chromium has chosen the charset by now, and chooses again only for a whole response.
            try:
                await self._fulfil(navigation, status, headers, await navigation.body())
            except PlaywrightError:
                tab.fail(RetryableError("the page could not be loaded"))
                await navigation.tell("failRequest", errorReason="Aborted")
            return True
        return False

    async def _pass(self, tab: TabState, navigation: Navigation) -> None:
        url = navigation.browser_request["url"]
        if tab.rendered:
            navigation.first_url = tab.rendered.meta.get("redirect_urls", [tab.rendered.url])[0]
        elif navigation.is_redirect and tab.navigation:
            navigation.first_url = tab.navigation.first_url
        tab.begin(navigation)
        try:
            self._policy.check(url)
            response = await self._download(
                navigation_request(navigation, tab.rendered), tab.rendered
            )
            if not navigation.is_sent and not navigation.is_abandoned:
                tab.expect(response.status, response.headers)
                if not await _hand_redirect_over(
                    tab, navigation, response.status, response.headers
                ):
                    await self._fulfil(navigation, response.status, response.headers, response.body)
        except Exception as error:
            # Of a request that it made itself, the browser gives a better account.
            if navigation.is_abandoned or (navigation.is_sent and tab.has_response):
                return
            tab.fail(self.error_for(error, url, is_counted=not tab.rendered))
            await navigation.tell("failRequest", errorReason="Aborted")
        finally:
            navigation.stop_holding()

    async def _download(self, request: Request, rendered: Request | None) -> Response:
        engine = self._crawler.engine
        if not rendered:
            return await engine.download_async(request)
        # Past the engine, which is already counting the request that is being rendered.
        result: Request | Response = request
        while isinstance(result, Request):
            result = await download_once(self._crawler, result)
        return result

    def error_for(self, error: Exception, url: str, is_counted: bool = True) -> FlowError:
        if isinstance(error, HostUnavailableError):
            return RetryableError(str(error))
        if not isinstance(error, IgnoreRequest | RefusedError):
            logger.debug("Could not load %s: %r", url, error)
            return RetryableError(type(error).__name__)
        reason = str(error)[:100] or "ignored by a middleware"
        if is_counted:
            self._policy.count_refusal(reason, url)
        return RefusedError(reason)

    async def _fulfil(
        self, navigation: Navigation, status: int, headers: Headers, body: bytes
    ) -> None:
        if status >= 400 and not body:
            # In place of an empty error page Chromium shows its own, whose text is not the site's.
            body, headers["Content-Type"] = b" ", "text/html"
        if self._charset and is_text(headers):
            headers = with_charset(headers, self._charset)
        await navigation.fulfil(status, headers, body)


async def _hand_redirect_over(
    tab: TabState, navigation: Navigation, status: int, headers: Headers
) -> bool:
    """Stop a rendered request at its redirect, and return whether it has one."""
    if not (
        tab.rendered and navigation.is_first and status in _REDIRECTS and "Location" in headers
    ):
        return False
    tab.fail(RedirectedError(status, headers))
    await navigation.tell("failRequest", errorReason="Aborted")
    return True
