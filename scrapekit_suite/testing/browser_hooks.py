"""The browser's part in fetching, recording and replaying."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrapekit_suite.browser.test_hooks import BrowserHooks, Clock
from scrapekit_suite.testing.har import Archive

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Route

# For what no route sees: look-ups, early connections, WebRTC.
NO_NETWORK = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)


class WatchingHooks(BrowserHooks):
    """Knows the browser's cookies, which a page may echo."""

    def __init__(self) -> None:
        super().__init__()
        self._contexts: list[BrowserContext] = []

    async def prepare(self, context: "BrowserContext") -> None:
        self._contexts.append(context)

    async def cookies(self) -> list[str]:
        cookies = []
        for context in self._contexts:
            with suppress(Exception):  # its browser may have crashed
                cookies += [
                    f"{cookie['name']}={cookie['value']}" for cookie in await context.cookies()
                ]
        return cookies


class RecordingHooks(WatchingHooks):
    """Has Playwright write a HAR into the folder for each context, when that is closed."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._files = 0
        self.last_cookies: list[str] = []

    def context_options(self) -> dict[str, Any]:
        self._files += 1
        path = self._folder / f"{self._files:04}.har"
        return {"record_har_path": path, "record_har_content": "embed"}

    async def finish(self) -> None:
        self.last_cookies = await self.cookies()
        for context in self._contexts:
            await context.close()


class ReplayingHooks(BrowserHooks):
    """Serves the browser from a HAR, and lets nothing else through."""

    def __init__(self, clock: Clock | None, har: Path, archive: Archive) -> None:
        super().__init__(clock)
        self._har, self._archive = har, archive

    async def prepare(self, context: "BrowserContext") -> None:
        await super().prepare(context)
        # The last of these is asked first.
        await context.route("**/*", self._respond)
        await context.route_from_har(self._har, not_found="fallback")
        await context.route("**/*", self._dispatch)
        await context.route_web_socket("**/*", lambda socket: socket.close())

    async def _dispatch(self, route: "Route") -> None:
        request = route.request
        if request.is_navigation_request() and not request.frame.parent_frame:
            # A tab learns of its pages from Scrapy's downloader, so they are served there.
            await route.continue_()
        elif self._archive.is_repeated(request.method, request.url):
            await self._respond(route)
        else:
            await route.fallback()

    async def _respond(self, route: "Route") -> None:
        request = route.request
        body = (request.post_data_buffer or b"").decode(errors="replace")
        response = self._archive.response_to(request.method, request.url, body)
        if response:
            await route.fulfill(
                status=response.status, headers=dict(response.headers), body=response.body
            )
        else:
            await route.abort()
