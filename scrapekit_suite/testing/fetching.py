"""Gets single pages as a crawl would. Any thread may call it, any number of times."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.secrets.stand_ins import STAND_IN
from scrapekit_suite.core.source import split_member
from scrapekit_suite.core.urls import page_key, web_url
from scrapekit_suite.core.visit import SITEMAP_STEP, START_STEP, Visit
from scrapekit_suite.testing import TEST_SUFFIX
from scrapekit_suite.testing.crawling import fetch_pages
from scrapekit_suite.testing.errors import FetchError, SavedTestError
from scrapekit_suite.testing.folders import folder_of
from scrapekit_suite.testing.loading import LoadedDefinition
from scrapekit_suite.testing.saved import read_test
from scrapekit_suite.testing.tasks import FetchTask

__all__ = ["FetchError", "fetch", "fetch_all", "page_url", "revealed", "visit_for"]

_STARTS_SEARCHED = 10_000


def fetch(
    definition_file: str | Path | None,
    url: str,
    args: Mapping[str, Any],
    settings: Mapping[str, Any],
) -> Download:
    """Download one page. Raises `FetchError`, or `DefinitionError` for a broken file.

    `settings` are those of `-s`, which override the project's. The download's `exchange` holds
    the session's cookies, so that a recording can leave them out.
    """
    if definition_file is None or _is_unwritten(Path(str(split_member(definition_file)[0]))):
        (result,) = fetch_pages(FetchTask(None, {}, settings, [Visit(page_url(url))]))
    else:
        loaded = LoadedDefinition.load(definition_file, args, settings)
        (result,) = fetch_all(loaded, [visit_for(loaded, url)])
    if isinstance(result, Download):
        return result
    raise result


def fetch_all(loaded: LoadedDefinition, visits: Sequence[Visit]) -> list[Download | FetchError]:
    """Download several pages, with one login for all of them."""
    results = fetch_pages(FetchTask(loaded.file, loaded.args, loaded.settings, visits))
    scrub = loaded.scrubber().scrub
    return [
        result if isinstance(result, Download) else FetchError(scrub(str(result)))
        for result in results
    ]


def visit_for(loaded: LoadedDefinition, url: str) -> Visit:
    """Make the visit with which the definition starts at a URL, or a recorded page leads to it."""
    address = page_url(url)
    key, definition = page_key(address), loaded.definition
    if definition.flow:
        return Visit(web_url(url))
    with suppress(DefinitionError):
        for visit in islice(definition.starts(), _STARTS_SEARCHED):
            if visit.step != SITEMAP_STEP and page_key(visit.url) == key:
                return visit
    public_key = page_key(loaded.scrubber().scrub(address))
    for path in sorted(folder_of(loaded.file).glob(f"*{TEST_SUFFIX}")):
        with suppress(SavedTestError):
            test = read_test(path)
            for visit in (*test.expected.visits, test.visit):
                is_later = visit.step != START_STEP and visit.step in definition.steps
                if is_later and page_key(visit.url) == public_key:
                    return revealed(loaded, visit)._replace(url=address)
    return Visit(address)


def revealed(loaded: LoadedDefinition, visit: Visit) -> Visit:
    """Return a recorded visit with its secrets back in place."""
    reveal = loaded.full_scrubber().reveal
    is_json = visit.body.startswith(("{", "["))
    url, body = reveal(visit.url, in_url=True), reveal(visit.body, in_url=not is_json)
    headers = {name: reveal(value) for name, value in visit.headers.items()}
    with suppress(DefinitionError, StopIteration):
        first = next(loaded.definition.starts())
        if page_key(first.url) == page_key(url):
            headers |= first.headers
    lost = STAND_IN.search(" ".join([url, body, *headers.values()]))
    if lost:
        hint = "write it as ${env.NAME} in the definition, and record the page again"
        raise FetchError(f"its request needs a secret that was not saved ({lost[0]}): {hint}")
    return visit._replace(url=url, body=body, headers=headers)


def page_url(url: str) -> str:
    try:
        return web_url(url).partition("#")[0]
    except ValueError as error:
        raise FetchError(f"{error}: write a whole address, such as https://example.com/") from None


def _is_unwritten(path: Path) -> bool:
    return not path.exists() or (path.is_file() and not path.read_bytes().strip())
