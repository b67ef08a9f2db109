"""What a definition adds to its requests."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from scrapekit_suite.convert import NAVIGATION, cookies_in, is_visit, jar_cookies, visit_of
from scrapekit_suite.core.model import Definition
from scrapekit_suite.middlewares.headers import HeaderBounds, harmless


class RequestOptionsMiddleware:
    """Adds them at the last moment, so that a queue on disk never holds a secret."""

    def __init__(self, definition: Definition) -> None:
        self._options = options = definition.requests
        self._bounds = HeaderBounds(definition)
        self._header_cookies = cookies_in(options.headers)
        self._sets_referer = "referer" in map(str.lower, options.headers)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.spider.compiled)  # type: ignore[union-attr]

    def process_request(self, request: Request) -> None:
        options = self._options
        if options.proxy:
            request.meta.setdefault("proxy", options.proxy)
        if not (is_visit(request) or NAVIGATION in request.meta):
            return
        if self._sets_referer and "referer" not in map(str.lower, visit_of(request).headers):
            request.headers.pop("Referer", None)
        is_allowed = not options.headers or self._bounds.confine(request)
        for name, value in (options.headers if is_allowed else harmless(options.headers)).items():
            request.headers.setdefault(name, value)
        if not is_allowed:
            return
        cookies = self._header_cookies
        if options.cookies and _is_first_try_at_a_start_url(request):
            cookies = {**cookies, **options.cookies}
        if cookies:
            own = {} if "redirect_urls" in request.meta else cookies_in(visit_of(request).headers)
            request.cookies = jar_cookies(cookies | own)


class OwnCookiesMiddleware:
    """A cookie jar for each start URL, kept through its redirects and retries and no longer."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if is_visit(request):
            request.meta.setdefault("cookiejar", visit_of(request).url)

    def process_response(self, request: Request, response: Response) -> Response:
        self._drop_jar(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._drop_jar(request)

    def _drop_jar(self, request: Request) -> None:
        # Not at the top: Scrapy's cookies read the environment that the add-on prepares.
        from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

        cookies = self._crawler.get_downloader_middleware(CookiesMiddleware)
        if cookies and is_visit(request):
            cookies.jars.pop(visit_of(request).url, None)


def _is_first_try_at_a_start_url(request: Request) -> bool:
    return bool(request.meta.get("is_start_request")) and "redirect_urls" not in request.meta
