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
from scrapekit_suite.testing.crawling import fetch_pages
from scrapekit_suite.testing.errors import FetchError, SavedTestError
from scrapekit_suite.testing.loading import Loaded
from scrapekit_suite.testing.saved import TEST_SUFFIX, folder_of, read_test
from scrapekit_suite.testing.tasks import FetchTask

__all__ = ["FetchError", "fetch", "fetch_all", "revealed", "visit_for"]

_STARTS_SEARCHED = 10_000


def fetch(
    definition_file: str | Path | None,
    url: str,
    args: Mapping[str, Any],
    settings: Mapping[str, Any],
) -> Download:
    """Raises `FetchError`, or `DefinitionError` for a file that is there but broken.

    `settings` are those of `-s`, which override the project's. The download's `exchange` holds
    the session's cookies, so that a recording can leave them out.
    """
    if definition_file is None or _is_unwritten(Path(str(split_member(definition_file)[0]))):
        (answer,) = fetch_pages(FetchTask(None, {}, settings, [Visit(_address(url))]))
    else:
        loaded = Loaded.load(definition_file, args, settings)
        (answer,) = fetch_all(loaded, [visit_for(loaded, url)])
    if isinstance(answer, Download):
        return answer
    raise answer


def fetch_all(loaded: Loaded, visits: Sequence[Visit]) -> list[Download | FetchError]:
    """With one login for all of them."""
    answers = fetch_pages(FetchTask(loaded.file, loaded.args, loaded.settings, visits))
    scrub = loaded.scrubber().scrub
    return [at if isinstance(at, Download) else FetchError(scrub(str(at))) for at in answers]


def visit_for(loaded: Loaded, url: str) -> Visit:
    """As the definition starts at this URL, or else as a recorded page leads to it."""
    address = _address(url)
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


def revealed(loaded: Loaded, visit: Visit) -> Visit:
    """A recorded visit with its secrets back in place."""
    reveal = loaded.revealer().reveal
    is_json = visit.body.startswith(("{", "["))
    url, body = reveal(visit.url, in_url=True), reveal(visit.body, in_url=not is_json)
    headers = {name: reveal(value) for name, value in visit.headers.items()}
    with suppress(DefinitionError, StopIteration):
        first = next(loaded.definition.starts())
        if page_key(first.url) == page_key(url):
            headers |= first.headers
    if lost := STAND_IN.search(" ".join([url, body, *headers.values()])):
        hint = "write it as ${env.NAME} in the definition, and record the page again"
        raise FetchError(f"its request needs a secret that was not saved ({lost[0]}): {hint}")
    return visit._replace(url=url, body=body, headers=headers)


def _address(url: str) -> str:
    try:
        return web_url(url).partition("#")[0]
    except ValueError as error:
        raise FetchError(f"{error}: write a whole address, such as https://example.com/") from None


def _is_unwritten(path: Path) -> bool:
    return not path.exists() or (path.is_file() and not path.read_bytes().strip())
