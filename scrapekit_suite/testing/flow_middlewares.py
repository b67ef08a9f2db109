"""The downloader middlewares with which a flow's test is recorded and replayed."""

import base64
from typing import Any

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response

from scrapekit_suite.convert import NAVIGATION
from scrapekit_suite.testing.har import Archive

# A chain of "next" buttons may have no end.
MAX_PAGES = 20


class PageLimitMiddleware:
    def __init__(self) -> None:
        self._pages = 0

    def process_request(self, request: Request) -> None:
        self._pages += NAVIGATION in request.meta and _is_real(request)
        if self._pages > MAX_PAGES:
            raise IgnoreRequest(f"a test loads at most {MAX_PAGES} pages")


def recording_middleware(entries: list[dict[str, Any]]) -> type:
    """Make one that adds a flow's downloads to a HAR, since Playwright does not see them."""

    class RecordingMiddleware:
        def process_response(self, request: Request, response: Response) -> Response:
            if NAVIGATION not in request.meta and _is_real(request):
                entries.append(_har_entry(request, response))
            return response

    return RecordingMiddleware


def replaying_middleware(archive: Archive) -> type:
    """Make one that responds from a HAR. It must come before any that makes a request."""

    class ReplayingMiddleware:
        def process_request(self, request: Request) -> Response:
            body = request.body.decode(errors="replace")
            recorded = _is_real(request) and archive.response_to(request.method, request.url, body)
            if not recorded:
                raise IgnoreRequest("this page was not recorded")
            headers = Headers()
            for name, value in recorded.headers:
                headers.appendlist(name, value)
            return Response(request.url, recorded.status, headers, recorded.body)

    return ReplayingMiddleware


def _har_entry(request: Request, response: Response) -> dict[str, Any]:
    headers = [{"name": name, "value": value} for name, value in response.headers.to_tuple_list()]
    content = {
        "mimeType": (response.headers.get("Content-Type") or b"").decode("latin-1"),
        "encoding": "base64",
        "text": base64.b64encode(response.body).decode(),
    }
    return {
        "request": {"method": request.method, "url": request.url, "headers": []},
        "response": {"status": response.status, "headers": headers, "content": content},
    }


def _is_real(request: Request) -> bool:
    """Whether it is neither robots.txt nor the request that only asks for a proxy."""
    return not request.meta.get("dont_obey_robotstxt")
