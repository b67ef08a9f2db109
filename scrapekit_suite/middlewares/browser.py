"""Renders the requests that ask for it, and sends the browser's navigations on their way."""

from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.http import Response

from scrapekit_suite.components import Component
from scrapekit_suite.convert import NAVIGATION, wants_rendering
from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.flow import require_browser_extra
from scrapekit_suite.extensions.health import health_of

if TYPE_CHECKING:
    from scrapekit_suite.browser.render import Renderer


class BrowserMiddleware(Component):
    """Renders a request whose meta has `scrapekit_render`: True, or `wait` and `timeout`."""

    _renderer: "Renderer | None" = None

    async def process_request(self, request: Request) -> Response | None:
        if NAVIGATION in request.meta:
            request.meta[NAVIGATION].route(request)
        elif wants_rendering(request):
            return await self._render(request)
        return None

    async def _render(self, request: Request) -> Response | None:
        try:
            if not self._renderer:
                require_browser_extra()
                from scrapekit_suite.browser.render import Renderer

                self._renderer = Renderer(self.crawler)
            return await self._renderer.render(request)
        except DefinitionError as error:
            raise health_of(self.crawler).no_browser(error) from None
