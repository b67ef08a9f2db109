"""`refresh`: spares the site the pages that have not changed since the last healthy run."""

import time
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response, TextResponse

from scrapekit_suite.components import Component, definition_of
from scrapekit_suite.convert import RENDER, REUSED, is_visit, visit_of
from scrapekit_suite.core.model import Found
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.secrets.spellings import SHORTEST_UNIQUE
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.extensions.page_memory import PageMemory
from scrapekit_suite.storage.page_result import PageResult, packed

# The ways in which a page is reused, as the report names them.
NOT_ASKED, NOT_MODIFIED = "not_asked", "not_modified"
# Meta with the names of the headers that were added. Redirects and retries copy both.
_ADDED = "scrapekit_conditions"


class _Reuse(NamedTuple):
    result: PageResult
    way: str


class ReuseMiddleware(Component):
    """Gives the spider an empty response in place of an unchanged page, and then its results."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        memory = crawler.get_extension(PageMemory)
        if not memory:
            raise NotConfigured
        self._memory = memory
        self._health = health_of(crawler).health
        # The cache would keep a 304 as if it were the page.
        self._may_ask = not crawler.settings.getbool("HTTPCACHE_ENABLED")
        self._offered: WeakKeyDictionary[Request, _Reuse] = WeakKeyDictionary()
        self._taken: WeakKeyDictionary[Request, _Reuse] = WeakKeyDictionary()

    def process_request(self, request: Request) -> Response | None:
        for name in request.meta.pop(_ADDED, ()):
            request.headers.pop(name, None)
        max_age = self._memory.max_age
        if max_age is None or not is_visit(request):
            return None
        visit = visit_of(request)
        result = self._memory.recall(visit)
        if not result:
            return None
        is_young = 0 <= time.time() - result.checked < max_age
        if is_young and visit.stamp and visit.stamp == result.stamp:
            self._offered[request] = _Reuse(result, NOT_ASKED)
            return Response(request.url, status=304)
        # A validator holds for one address, and not for a redirect on the way to it.
        if self._may_ask and result.conditions and request.url == result.url:
            self._offered[request] = _Reuse(result, NOT_MODIFIED)
            request.headers.update(result.conditions)
            request.meta[_ADDED] = list(result.conditions)
        return None

    def process_response(self, request: Request, response: Response) -> Response:
        reuse = self._offered.pop(request, None)
        if not reuse or response.status != 304:
            return response
        url = reuse.result.url
        # As after its redirects, so that two ways to one page still count as one.
        last = request if request.url == url else request.replace(url=url)
        self._taken[last] = reuse
        return TextResponse(url, encoding="utf-8", flags=[REUSED], request=last)

    def reused(self, response: Response, visit: Visit) -> list[Found] | None:
        """Return the results of the page that a response stands in for, if it does."""
        reuse = self._taken.pop(response.request, None) if response.request else None
        if not reuse:
            return None
        result = reuse.result
        if reuse.way == NOT_MODIFIED:
            result = result._replace(checked=time.time(), stamp=visit.stamp)
        self._memory.remember(visit, result)
        self._health.count_reuse(reuse.way)
        return result.found()

    def remember(self, response: Response, visit: Visit, found: list[Found]) -> None:
        """Keep what a page has given, if a later run could tell that it is unchanged."""
        conditions = _conditions_for(response)
        parts = packed(found) if conditions or visit.stamp else None
        if parts is None or self._holds_token([response.url, parts]):
            return
        result = PageResult(response.url, time.time(), visit.stamp, conditions, parts)
        if result.is_empty:
            # It may be an error page with the status 200, so it is believed only the second time.
            earlier = self._memory.recall(visit)
            if not (earlier and earlier.is_empty):
                result = result._replace(stamp="")
        self._memory.remember(visit, result)

    def _holds_token(self, parts: list[Any]) -> bool:
        """Whether the site has repeated a login's token, which is a secret and soon stale."""
        definition = definition_of(self.crawler)
        if not (definition and definition.has_token):
            return False
        from scrapekit_suite.middlewares.login_token import token_middleware_of

        tokens = token_middleware_of(self.crawler).tokens
        unique = (token for token in tokens if len(token) >= SHORTEST_UNIQUE)
        secrets = Secrets({str(age): token for age, token in enumerate(unique)})
        return bool(secrets.mask_within(parts) != parts)


def _conditions_for(response: Response) -> dict[str, str]:
    """Return the headers that ask whether a page is still the same."""
    request = response.request
    # Scripts may fill a rendered page with other content, while its markup stays the same.
    if not request or request.method != "GET" or RENDER in request.meta:
        return {}
    etag, modified = response.headers.get("ETag"), response.headers.get("Last-Modified")
    # A second change within the same second would go unseen.
    if modified == response.headers.get("Date"):
        modified = None
    values = {"If-None-Match": etag, "If-Modified-Since": modified}
    return {name: value.decode() for name, value in values.items() if value and value.isascii()}
