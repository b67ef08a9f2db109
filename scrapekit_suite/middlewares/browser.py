"""Renders the requests that ask for it, and sends the browser's navigations on their way."""

from typing import TYPE_CHECKING, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from scrapekit_suite.browser.extension import BrowserExtension
from scrapekit_suite.components import add_entries
from scrapekit_suite.convert import NAVIGATION, NAVIGATION_HANDLER, RENDER
from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.flow import require_browser_extra
from scrapekit_suite.extensions.load_errors import stop_for

if TYPE_CHECKING:
    from scrapekit_suite.browser.render import Renderer

_HANDLER = "scrapekit_suite.browser.navigation.NavigationHandler"


class BrowserMiddleware:
    """Renders a request whose meta has `scrapekit_render`: True, or `wait` and `timeout`."""

    # Last, when robots.txt, the cache, cookies and the proxy have all had their say.
    PRIORITY = 950

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._renderer: Renderer | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def add_to(cls, settings: BaseSettings) -> None:
        settings.setdefault_in_component_priority_dict("DOWNLOADER_MIDDLEWARES", cls, cls.PRIORITY)
        settings.setdefault_in_component_priority_dict("EXTENSIONS", BrowserExtension, 0)
        add_entries(settings, "DOWNLOAD_HANDLERS_BY_NAME", {NAVIGATION_HANDLER: _HANDLER})

    async def process_request(self, request: Request) -> Response | None:
        if NAVIGATION in request.meta:
            request.meta[NAVIGATION].route(request)
        elif request.meta.get(RENDER) or request.meta.get(RENDER) == {}:
            return await self._render(request)
        return None

    async def _render(self, request: Request) -> Response | None:
        try:
            if not self._renderer:
                require_browser_extra()
                from scrapekit_suite.browser.render import Renderer

                self._renderer = Renderer(self._crawler)
            return await self._renderer.render(request)
        except DefinitionError as error:
            raise stop_for(self._crawler, error) from None
