"""Adds a definition's headers, cookies and proxy to its requests."""

from collections.abc import Mapping

from scrapy import Request
from scrapy.crawler import Crawler

from scrapekit_suite.components import Component, definition_of
from scrapekit_suite.convert import FILE, NAVIGATION, cookies_in, is_visit, jar_cookies, visit_of
from scrapekit_suite.middlewares.headers import HeaderBounds, harmless


class RequestOptionsMiddleware(Component):
    """Adds the options at the last moment, so that a queue on disk never holds a secret."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        definition = definition_of(crawler)
        assert definition
        self._options = options = definition.requests
        self._bounds = HeaderBounds(definition)
        self._header_cookies = cookies_in(options.headers)
        self._sets_referer = "referer" in map(str.lower, options.headers)

    def process_request(self, request: Request) -> None:
        options = self._options
        if options.proxy:
            request.meta.setdefault("proxy", options.proxy)
        if FILE in request.meta and self._bounds.is_own_origin(request):
            if self._bounds.confine(request):
                self._add_headers(request, options.headers)
            return
        if not (is_visit(request) or NAVIGATION in request.meta):
            return
        if self._sets_referer and "referer" not in map(str.lower, visit_of(request).headers):
            request.headers.pop("Referer", None)
        may_have_secrets = not options.headers or self._bounds.confine(request)
        headers = options.headers if may_have_secrets else harmless(options.headers)
        self._add_headers(request, headers)
        if may_have_secrets:
            self._add_cookies(request)

    def _add_headers(self, request: Request, headers: Mapping[str, str]) -> None:
        for name, value in headers.items():
            request.headers.setdefault(name, value)

    def _add_cookies(self, request: Request) -> None:
        is_redirected = "redirect_urls" in request.meta
        cookies = self._header_cookies
        # They are given once. From then on the jar has them, and the site may change them.
        if request.meta.get("is_start_request") and not is_redirected:
            cookies = {**cookies, **self._options.cookies}
        if cookies:
            own = {} if is_redirected else cookies_in(visit_of(request).headers)
            request.cookies = jar_cookies(cookies | own)
