"""Puts a login's token into each request as it is sent, and keeps it out of everything else."""

import json
import re
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from typing import AnyStr
from urllib.parse import quote

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from scrapekit_suite._scrapy import header_lists, run_download_handler
from scrapekit_suite.components import Component, definition_of
from scrapekit_suite.convert import FILE, LOGGING_IN, TOKEN_HANDLER, VISIT
from scrapekit_suite.core.login import TOKEN_MARK
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.secrets.spellings import SHORTEST_UNIQUE, pattern_for
from scrapekit_suite.core.urls import WEB_SCHEMES, resolve
from scrapekit_suite.dupefilters import frontier_of
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.middlewares.headers import HeaderBounds
from scrapekit_suite.middlewares.secrets import CrawlLogMask

_MARK = TOKEN_MARK.encode()
# A meta key: the `download_handler` that the request had before ours took its place.
_OWN_HANDLER = "scrapekit_own_handler"
# A page that was fetched with an earlier token may be read after the next login.
_TOKENS_REMEMBERED = 3
_pattern_for = lru_cache(_TOKENS_REMEMBERED)(pattern_for)


class TokenMiddleware(Component):
    """Holds the token, and sends the requests that may have it to `TokenHandler`."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        definition = definition_of(crawler)
        assert definition
        self._bounds = HeaderBounds(definition)
        # The current one is the last.
        self.tokens: deque[str] = deque(maxlen=_TOKENS_REMEMBERED)
        self._log_mask = CrawlLogMask(Secrets())
        self._log_mask.follow(crawler)

    def set_token(self, token: str) -> None:
        if not self.tokens or token != self.tokens[-1]:
            self.tokens.append(token)
            by_age = {str(age): each for age, each in enumerate(self.tokens)}
            self._log_mask.change_to(by_age)
            health_of(self.crawler).health.tokens = Secrets(by_age)

    def marked(self, data: AnyStr) -> AnyStr:
        """Put the mark wherever a site has repeated a token."""
        if isinstance(data, bytes):
            text = data.decode(errors="surrogateescape")
            return self.marked(text).encode(errors="surrogateescape")
        for token in self.tokens:
            # A shorter one may be in a link by chance.
            if len(token) >= SHORTEST_UNIQUE:
                data = re.sub(_pattern_for(token), TOKEN_MARK, data)
        return data

    def process_request(self, request: Request) -> None:
        meta = request.meta
        if meta.get("download_handler") == TOKEN_HANDLER:  # it is a retry or a redirect
            del meta["download_handler"]
            meta.update(meta.pop(_OWN_HANDLER, {}))
        marked = [
            name
            for name, values in header_lists(request.headers).items()
            if any(_MARK in value for value in values)
        ]
        if not (marked or TOKEN_MARK in request.url or _MARK in request.body):
            return
        if not self._may_have_token(request):
            for name in marked:
                del request.headers[name]
            return
        if "download_handler" in meta:
            meta[_OWN_HANDLER] = {"download_handler": meta["download_handler"]}
        meta["download_handler"] = TOKEN_HANDLER

    def process_response(self, request: Request, response: Response) -> Response:
        """Take the token out of a redirect, whose URL is queued and becomes the page's own."""
        location = response.headers.get("Location")
        if location and (marked := self.marked(location)) != location:
            url = resolve(request.url, marked.decode(errors="replace"))
            if (
                url
                and url.startswith(WEB_SCHEMES)
                and self._may_have_token(request.replace(url=url))
            ):
                response.headers["Location"] = marked
        return response

    def _may_have_token(self, request: Request) -> bool:
        if LOGGING_IN in request.meta or not self.tokens:
            return False
        if FILE in request.meta and not self._bounds.is_own_origin(request):
            return False
        return self._bounds.allows(request) and not frontier_of(self.crawler).refusal(request.url)


def token_middleware_of(crawler: Crawler) -> TokenMiddleware:
    middleware = crawler.get_downloader_middleware(TokenMiddleware)
    assert middleware, "the add-on enables it for every login that has a token"
    return middleware


class TokenHandler(BaseDownloadHandler):
    """Has the usual handler download a copy with the token in it, which nothing else sees."""

    lazy = True

    async def download_request(self, request: Request) -> Response:
        token = token_middleware_of(self.crawler).tokens[-1]
        meta = {key: value for key, value in request.meta.items() if key != "download_handler"}
        content_type = (request.headers.get("Content-Type") or b"").decode("latin-1")
        copy = request.replace(
            url=request.url.replace(TOKEN_MARK, _in_url(token)),
            body=request.body.replace(_MARK, _in_body(token, content_type).encode()),
            headers=_changed_headers(request, lambda value: value.replace(_MARK, token.encode())),
            meta=meta | meta.get(_OWN_HANDLER, {}),
        )
        response = await run_download_handler(self.crawler, copy)
        if "download_latency" in copy.meta:
            request.meta["download_latency"] = copy.meta["download_latency"]
        if copy.url == request.url:
            return response
        return response.replace(url=request.url.partition("#")[0])


class EchoedTokenMiddleware(BaseSpiderMiddleware):
    """Takes the token out of the links that a site has put it into, before they are queued."""

    def get_processed_request(self, request: Request, response: Response | None) -> Request:
        marked = token_middleware_of(self.crawler).marked
        url, body = marked(request.url), marked(request.body)
        headers = _changed_headers(request, marked)
        if (url, body, headers) == (request.url, request.body, header_lists(request.headers)):
            return request
        request = request.replace(url=url, body=body, headers=headers)
        if VISIT in request.meta:
            visit = request.meta[VISIT]
            written = {name: marked(value) for name, value in visit["headers"].items()}
            changes = {"url": marked(visit["url"]), "body": marked(visit["body"])}
            request.meta[VISIT] = {**visit, **changes, "headers": written}
        return request


def _changed_headers(
    request: Request, change: Callable[[bytes], bytes]
) -> dict[bytes, list[bytes]]:
    return {name: list(map(change, each)) for name, each in header_lists(request.headers).items()}


def _in_url(token: str) -> str:
    return quote(token, safe="")


def _in_body(token: str, content_type: str) -> str:
    if "json" in content_type:
        return json.dumps(token)[1:-1]
    return _in_url(token) if "urlencoded" in content_type else token
