"""Tells an expired session from a forbidden page, and both from a login that is of no use."""

from collections.abc import Awaitable, Callable

from scrapy import Request

from scrapekit_suite.convert import is_visit, visit_of
from scrapekit_suite.core.visit import Visit

# The ways in which a site refuses a request. Each completes "the response is".
REDIRECT, FORM = "a redirect to the login page", "the login form"
UNAUTHORIZED, FORBIDDEN = "HTTP 401", "HTTP 403"

# How many pages in a row may be refused in spite of a login. Whole sections are often forbidden.
MAX_REFUSED, MAX_FORBIDDEN = 10, 50
# After this many logins that have not helped, a 403 is taken at its word while the session works.
_MOST_VAIN_LOGINS = 3
# The page that shows that it works may be a public one, so a login is still tried this often.
_LOGIN_ALL_THE_SAME = 20


class Refusals:
    """Counts what logging in again has come to. `is_served` asks the site for a page again."""

    def __init__(self, is_served: Callable[[Visit], Awaitable[bool]]) -> None:
        self._is_served = is_served
        self.has_been_served = False
        self.in_a_row = 0
        self._vain_logins = 0
        self._forbidden = 0
        # A page that the site has served, if possible one that is known to need the login.
        self._sample: Visit | None = None
        self._sample_needs_login = False

    def count_served(self, request: Request, is_cured: bool = False) -> None:
        """`is_cured` is for a page that was refused until the crawl logged in again."""
        self.has_been_served, self.in_a_row = True, 0
        if is_cured:
            self._vain_logins = 0
        if is_visit(request) and (is_cured or not self._sample_needs_login):
            visit = visit_of(request)
            if visit.method == "GET":
                self._sample, self._sample_needs_login = visit, is_cured

    def count_vain_login(self) -> None:
        self._vain_logins += 1

    async def is_worth_a_login(self, refusal: str) -> bool:
        if refusal != FORBIDDEN or self._vain_logins < _MOST_VAIN_LOGINS:
            return True
        self._forbidden += 1
        if not self._forbidden % _LOGIN_ALL_THE_SAME and not self._sample_needs_login:
            return True
        return self._sample is not None and not await self._session_works()

    async def is_hopeless(self, refusal: str) -> bool:
        """Count a page that stays refused, and return whether to give up the run."""
        self.in_a_row += 1
        if refusal == REDIRECT and not self.has_been_served:
            return True
        limit = MAX_FORBIDDEN if refusal == FORBIDDEN else MAX_REFUSED
        return self.in_a_row >= limit and not await self._session_works()

    async def _session_works(self) -> bool:
        if self._sample and await self._is_served(self._sample):
            self.in_a_row = 0
            return True
        return False
