"""The signs by which a site asks for a login."""

from typing import NamedTuple
from urllib.parse import parse_qsl

from scrapy import Request
from scrapy.http import HtmlResponse, Response

from scrapekit_suite.convert import FILE, RENDER, download_of, is_visit, visit_of
from scrapekit_suite.core.login import LoginForm
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.scope import Scope
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.middlewares.login_refusals import FORBIDDEN, FORM, REDIRECT, UNAUTHORIZED

_BY_STATUS = {401: UNAUTHORIZED, 403: FORBIDDEN}


class _PageName(NamedTuple):
    """What tells one page from another, whatever its scheme."""

    address: str
    parameters: frozenset[tuple[str, str]] = frozenset()


class LoginSigns:
    """Knows the login page by its URL and by its form, and learns both from each login."""

    def __init__(self, definition: Definition) -> None:
        assert definition.login
        step = definition.steps[definition.login.step]
        self._form = step if isinstance(step, LoginForm) else None
        self._scope = Scope(getattr(definition.start, "hosts", ()), definition.hosts)
        self._first_page = _name_of(definition.login.url)
        self._login_pages = {self._first_page}
        self._headings: list[str] = []
        self._is_form_beside_pages = False

    def learn_login_page(self, page: Page) -> None:
        self._headings = _headings_of(page)
        address = _name_of(page.url or "").address
        if address != self._first_page.address:
            # It redirects to the form, whose query is new each time.
            self._login_pages.add(_PageName(address))

    def is_login_page(self, url: str) -> bool:
        """Whether a URL is the login page, which may be given more parameters, such as `next`."""
        name = _name_of(url)
        return any(
            name.address == known.address and name.parameters >= known.parameters
            for known in self._login_pages
        )

    def is_redirect_to_login(self, request: Request) -> bool:
        return "redirect_urls" in request.meta and self._is_sent_to_login(request, request.url)

    def refusal_in(self, request: Request, response: Response) -> str | None:
        """Return the way in which a response asks for a login, if it does."""
        if FILE in request.meta and not self._scope.allows(request.url):
            return None
        # The browser follows a script's redirects by itself.
        if RENDER in request.meta and self._is_sent_to_login(request, response.url):
            return REDIRECT
        if response.status in _BY_STATUS:
            return _BY_STATUS[response.status]
        return FORM if self._shows_form(request, response) else None

    def accept_form_beside(self, response: Response) -> bool:
        """Return whether the form that a login has not removed is only a part of this page.

        If so, the site's other pages may have it too, and from now on it is no sign in them.
        """
        is_beside = _headings_of(_page_of(response)) != self._headings
        self._is_form_beside_pages |= is_beside
        return is_beside

    def _shows_form(self, request: Request, response: Response) -> bool:
        form = self._form
        if not (form and isinstance(response, HtmlResponse) and form.may_be_in(response.body)):
            return False
        if response.status >= 300 or self.is_login_page(_first_url(request)):
            return False
        page = _page_of(response)
        is_telling = not self._is_form_beside_pages or _headings_of(page) == self._headings
        return is_telling and form.is_shown(page)

    def _is_sent_to_login(self, request: Request, led_to: str) -> bool:
        return self.is_login_page(led_to) and not self.is_login_page(_first_url(request))


def _first_url(request: Request) -> str:
    if is_visit(request):
        return visit_of(request).url
    return str(request.meta.get("redirect_urls", [request.url])[0])


def _page_of(response: Response) -> Page:
    download = download_of(response, Visit(response.url))
    assert download
    return download.page()


def _headings_of(page: Page) -> list[str]:
    return [" ".join(heading.text.split()) for heading in page.tree.select("title, h1")]


def _name_of(url: str) -> _PageName:
    address, _, query = url.partition("#")[0].partition("?")
    # A parameter that names the page to come back to is no part of which page this is.
    parameters = frozenset(
        (name, value)
        for name, value in parse_qsl(query, keep_blank_values=True)
        if not value.startswith(("/", "http"))
    )
    return _PageName(address.partition("://")[2].rstrip("/"), parameters)
