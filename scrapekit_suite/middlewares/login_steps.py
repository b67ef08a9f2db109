"""The requests that make up one login."""

from scrapy.crawler import Crawler

from scrapekit_suite.convert import LOGGING_IN, RENDER, download_of
from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.login import IS_REPEATED, TOKEN_FIELD
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.page import Download, Page
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.inline_requests import fetch_now
from scrapekit_suite.middlewares.login_signs import LoginSigns
from scrapekit_suite.middlewares.login_token import token_middleware_of

# A login is the user's own act, not a crawler's. And a cached form has a stale token.
_META = {LOGGING_IN: True, "dont_obey_robotstxt": True, "dont_cache": True}


async def run_login(
    crawler: Crawler, definition: Definition, signs: LoginSigns, is_repeated: bool
) -> None:
    """Log in, or raise `ExtractionError`."""
    assert definition.login
    first = definition.login._replace(values={IS_REPEATED: True} if is_repeated else {})
    visit: Visit | None = first
    while visit:
        page = await _fetch(crawler, definition, visit)
        found = definition.read(page)
        following = next((result for result in found if isinstance(result, Visit)), None)
        if visit is first and following:
            signs.learn_login_page(page)
        for result in found:
            if isinstance(result, dict):
                token_middleware_of(crawler).set_token(result[TOKEN_FIELD])
        visit = following


async def _fetch(crawler: Crawler, definition: Definition, visit: Visit) -> Page:
    is_rendered = definition.rendering and definition.rendering(visit)
    try:
        response = await fetch_now(crawler, visit, _META | ({RENDER: True} if is_rendered else {}))
    except ExtractionError as error:
        raise ExtractionError(f"{visit.url.partition('?')[0]}: {error.message}") from error
    # A response with no body may still have a cookie, or a token in a header.
    download = download_of(response, visit)
    if download is None and response.body:
        raise ExtractionError("the login page is not text")
    headers = {name: b", ".join(response.headers.getlist(name)) for name in response.headers}
    return (download or Download(b"", response.url, headers=headers, visit=visit)).page()
