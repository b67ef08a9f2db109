"""Where a definition's headers may go. Any of them may be a secret, but for a few well known."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice

from scrapy import Request

from scrapekit_suite.convert import NAVIGATION, cookies_in, visit_of
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.urls import host_of, origin_of

_HARMLESS = frozenset(
    {"accept", "accept-encoding", "accept-language", "content-type", "user-agent"}
)
_STARTS_READ = 10_000
_JAR_IS_SHUT = "scrapekit_jar_is_shut"


class HeaderBounds:
    """Keeps headers from going along with a redirect to another site, or over plain http."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition

    def confine(self, request: Request) -> bool:
        """Take the headers off a request that may not have them. Return whether it may."""
        is_allowed = self.allows(request)
        if request.meta.pop(_JAR_IS_SHUT, False):
            request.meta.pop("dont_merge_cookies", None)
        if not is_allowed:
            written = {**self._definition.requests.headers, **visit_of(request).headers}
            for name in written.keys() - harmless(written).keys():
                request.headers.pop(name, None)
            # A Cookie header has gone into the jar, which minds neither port nor scheme.
            if cookies_in(written) and "dont_merge_cookies" not in request.meta:
                request.meta.update({_JAR_IS_SHUT: True, "dont_merge_cookies": True})
        return is_allowed

    def is_own_origin(self, request: Request) -> bool:
        """Whether a request began on the host and port of a start URL."""
        first = request.meta.get("redirect_urls", [request.url])[0]
        return _site(first) in self._later_start_sites

    def allows(self, request: Request) -> bool:
        """Whether a request's redirects and its scheme leave it the right to the headers."""
        url, meta = request.url, request.meta
        first = meta.get("redirect_urls", [url])[0]
        # A browser follows redirects by itself.
        first = getattr(meta.get(NAVIGATION), "first_url", first)
        if first != url and origin_of(url) not in (origin_of(first), f"https://{host_of(first)}"):
            return False
        return url.startswith("https:") or self._is_plain_by_choice(_site(url))

    def _is_plain_by_choice(self, site: str) -> bool:
        """Whether the definition's author, and not a page, has chosen http."""
        plain, secure = self._start_sites
        if site in plain or site in secure:
            return site in plain
        return bool(plain) or site in self._later_start_sites

    @cached_property
    def _start_sites(self) -> tuple[set[str], set[str]]:
        """The sites that start on http, and those that start on https."""
        urls = [visit.url for visit in islice(self._definition.starts(), _STARTS_READ)]
        plain = {_site(url) for url in urls if url.startswith("http:")}
        return plain, {_site(url) for url in urls if url.startswith("https:")}

    @cached_property
    def _later_start_sites(self) -> set[str]:
        hosts: Iterable[str] = getattr(self._definition.start, "hosts", ())
        return {host.removeprefix("www.") for host in hosts}


def harmless(headers: Mapping[str, str]) -> dict[str, str]:
    """Return those of the headers that are no secret."""
    return {name: value for name, value in headers.items() if name.lower() in _HARMLESS}


def _site(url: str) -> str:
    return host_of(url).removeprefix("www.")
