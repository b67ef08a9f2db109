"""Scrapy's cookies, which cost nothing until there is one.

Import it only once the add-on has run: Scrapy's module reads the environment that it prepares.
"""

from scrapy import Request
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response

from scrapekit_suite._scrapy import cookie_jars


class IdleCookiesMiddleware(CookiesMiddleware):
    """Calls Scrapy's middleware only when a cookie is kept, sent or received."""

    REPLACES = (CookiesMiddleware,)

    def process_request(self, request: Request) -> Request | Response | None:  # type: ignore[override]
        if cookie_jars(self) or request.cookies or b"Cookie" in request.headers:
            return super().process_request(request)
        return None

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        if b"set-cookie" in b"".join(response.headers).lower():
            return super().process_response(request, response)
        return response
