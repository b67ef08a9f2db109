"""Keeps a crawl's secrets out of its log, its Referer headers and the queues of any scheduler."""

import os
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware
from scrapy.utils.request import request_from_dict

from scrapekit_suite.components import Component, DefinitionSpider, definition_of
from scrapekit_suite.convert import VISIT, visit_of
from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.secrets import Secrets, secrets_in
from scrapekit_suite.core.secrets.logs import LogMask
from scrapekit_suite.core.urls import WEB_SCHEMES, origin_of
from scrapekit_suite.settings import PROXIES

# Version 0.1.0 queued an empty request, with the real one under this key of its meta.
_PACKED = "scrapekit_packed"
# A long list of start URLs may have a signature in each, and every secret slows the log down.
_MAX_FOUND = 100


def mask_log(crawler: Crawler, definition: Definition, args: Mapping[str, Any]) -> None:
    """Mask secrets until the crawl has ended. Call it before Scrapy logs the settings."""
    settings = crawler.settings
    given = {name: settings[name] for name in settings if settings.getpriority(name)}
    with suppress(DefinitionError):  # the proxy middleware reports it
        given[PROXIES.name] = PROXIES.read(settings)  # which may be written with no scheme
    found = dict.fromkeys(secrets_in("", [given, definition.requests.proxy, args]))
    others = {str(number): secret for number, secret in enumerate(islice(found, _MAX_FOUND))}
    logged = definition.secrets.including(others)
    if logged:
        CrawlLogMask(logged).follow(crawler)


class CrawlLogMask(LogMask):
    """Masks the log for as long as one crawl lasts."""

    def change_to(self, secrets: Mapping[str, str]) -> None:
        self._secrets = Secrets(secrets)

    def follow(self, crawler: Crawler) -> None:
        self.attach()
        # Extensions may have added handlers by then.
        crawler.signals.connect(self.attach, signals.spider_opened)
        crawler.signals.connect(self._on_spider_closed, signals.spider_closed)
        # A crawl that could not begin sends no signal, and its error is still to be logged.
        weakref.finalize(crawler, self.detach)

    def _on_spider_closed(self, spider: Spider) -> None:
        # Connected only now, so that it comes after the others that may log.
        spider.crawler.signals.connect(self.detach, signals.engine_stopped)


class SecretsMiddleware(Component):
    """Cuts a Referer that holds a secret down to its origin, whatever the site's policy."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        spider = crawler.spider
        assert isinstance(spider, DefinitionSpider)
        self._secrets = spider.given_secrets()
        self._headers = spider.compiled.requests.headers

    def process_request(self, request: Request) -> Request | None:
        if _PACKED in request.meta:
            fields = self._secrets.reveal(request.meta[_PACKED])
            fields["meta"]["skip_dupefilter_once"] = True
            return request_from_dict(fields, spider=self.crawler.spider)
        referer = (request.headers.get("Referer") or b"").decode(errors="replace")
        if referer.startswith(WEB_SCHEMES) and self._is_in(referer):
            written = [*self._headers.values(), *visit_of(request).headers.values()]
            if referer not in written:
                self._cut(referer, request)
        return None

    def _cut(self, referer: str, request: Request) -> None:
        origin = origin_of(referer)
        is_same_origin = request.url.startswith(WEB_SCHEMES) and origin_of(request.url) == origin
        if not self._is_in(f"{origin}/"):
            request.headers["Referer"] = f"{origin}/"
        elif not is_same_origin:
            del request.headers["Referer"]
        # A site whose address comes from the environment knows that address.
        elif self._is_in(referer.removeprefix(origin)):
            request.headers["Referer"] = f"{origin}/"

    def _is_in(self, text: str) -> bool:
        return self._secrets.mask(text) != text


class SecretRequest(Request):
    """A request whose `to_dict`, which is what queues store, only refers to its secrets.

    `request_from_dict` calls the class with that dict, and the environment then supplies them.
    Retries and redirects keep the class.
    """

    attributes = (*Request.attributes, "secret_names", "hidden")
    # Only a dict has anything here.
    hidden = None

    def __init__(
        self, *args: Any, secret_names: Sequence[str] = (), hidden: Any = None, **fields: Any
    ) -> None:
        self.secret_names = tuple(secret_names)
        if hidden:
            carried = fields.pop("meta", {})
            fields |= self._secrets().reveal(hidden)
            fields["meta"].get(VISIT, {}).update(carried)
        super().__init__(*args, **fields)

    def to_dict(self, *, spider: Spider | None = None) -> dict[str, Any]:
        fields = super().to_dict(spider=spider)
        hidden = {name: fields.pop(name) for name in ("url", "headers", "body", "cookies", "meta")}
        if VISIT in self.meta:
            # What a request carries from earlier pages is scraped text, and stays as it is.
            visit = dict(self.meta[VISIT])
            fields["meta"] = {"values": visit.pop("values", {})}
            hidden["meta"] = {**self.meta, VISIT: visit}
        return {**fields, "hidden": self._secrets().hide(hidden)}

    def _secrets(self) -> Secrets:
        return _secrets_of(tuple((name, os.environ.get(name, "")) for name in self.secret_names))


@lru_cache(16)
def _secrets_of(variables: tuple[tuple[str, str], ...]) -> Secrets:
    return Secrets(dict(variables))


class SecretRequestMiddleware(BaseSpiderMiddleware):
    """Makes each request a `SecretRequest` on its way to a user's own scheduler."""

    def get_processed_request(self, request: Request, response: Response | None) -> Request:
        definition = definition_of(self.crawler)
        # A subclass of the user's own would lose what it adds.
        if not definition or type(request) is not Request:
            return request
        names = definition.secrets.names
        return request.replace(cls=SecretRequest, secret_names=names, parent_id=request.parent_id)
