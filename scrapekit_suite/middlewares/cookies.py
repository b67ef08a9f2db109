"""Keeps the cookies of separate start URLs apart."""

from scrapy import Request
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response

from scrapekit_suite._scrapy import cookie_jars
from scrapekit_suite.components import Component
from scrapekit_suite.convert import is_visit, visit_of


class OwnCookiesMiddleware(Component):
    """Gives each start URL a cookie jar, which lasts through its redirects and retries."""

    def process_request(self, request: Request) -> None:
        if is_visit(request):
            request.meta.setdefault("cookiejar", visit_of(request).url)

    def process_response(self, request: Request, response: Response) -> Response:
        self._drop_jar(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._drop_jar(request)

    def _drop_jar(self, request: Request) -> None:
        cookies = self.crawler.get_downloader_middleware(CookiesMiddleware)
        if cookies and is_visit(request):
            cookie_jars(cookies).pop(visit_of(request).url, None)
