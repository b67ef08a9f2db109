"""The requests that make up one login, and the pages that ask for one."""

from typing import NamedTuple
from urllib.parse import parse_qsl

from scrapy.crawler import Crawler

from scrapekit_suite.convert import download_of
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.inline_requests import fetch_now

# The meta key of a request that is part of a login.
LOGGING_IN = "scrapekit_logging_in"
# A login is the user's own act, not a crawler's. And a cached form has a stale token.
_META = {LOGGING_IN: True, "dont_obey_robotstxt": True, "dont_cache": True}


class _PageName(NamedTuple):
    """What tells one page from another, whatever its scheme."""

    address: str
    parameters: frozenset[tuple[str, str]] = frozenset()


class LoginSteps:
    """Goes through a definition's login, and learns from it where the login page is."""

    def __init__(self, crawler: Crawler, definition: Definition) -> None:
        assert definition.login
        self._crawler = crawler
        self._definition = definition
        self._first = definition.login
        self._login_pages = {_name_of(self._first.url)}

    def is_login_page(self, url: str) -> bool:
        """Whether a URL is the login page, which may be given more parameters, such as `next`."""
        name = _name_of(url)
        return any(
            name.address == known.address and name.parameters >= known.parameters
            for known in self._login_pages
        )

    async def run(self) -> None:
        """Log in, or raise `ExtractionError`."""
        visit: Visit | None = self._first
        while visit:
            try:
                response = await fetch_now(self._crawler, visit, _META)
            except ExtractionError as error:
                raise ExtractionError(f"{visit.url.partition('?')[0]}: {error.message}") from error
            download = download_of(response, visit)
            if download is None:
                raise ExtractionError("the login page is not text")
            found = self._definition.read(download.page())
            address = _name_of(response.url).address
            if visit is self._first and found and address != _name_of(visit.url).address:
                # It redirects to the form, whose query is new each time.
                self._login_pages.add(_PageName(address))
            visit = next((result for result in found if isinstance(result, Visit)), None)


def _name_of(url: str) -> _PageName:
    address, _, query = url.partition("#")[0].partition("?")
    # A parameter that names the page to come back to is no part of which page this is.
    parameters = frozenset(
        (name, value)
        for name, value in parse_qsl(query, keep_blank_values=True)
        if not value.startswith(("/", "http"))
    )
    return _PageName(address.partition("://")[2].rstrip("/"), parameters)
