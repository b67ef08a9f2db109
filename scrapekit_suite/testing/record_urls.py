"""Records the pages that the user names, and pages of the steps that those lead to."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from scrapekit_suite.core.page import Download
from scrapekit_suite.core.scope import Scope
from scrapekit_suite.core.urls import host_of
from scrapekit_suite.core.visit import SITEMAP_STEP, START_STEP, Visit
from scrapekit_suite.testing.errors import SavedTestError
from scrapekit_suite.testing.fetching import fetch_all, revealed, visit_for
from scrapekit_suite.testing.loading import LoadedDefinition
from scrapekit_suite.testing.outcome import PageResults
from scrapekit_suite.testing.recording import save

Recorded = tuple[Path, PageResults] | SavedTestError


def record_urls(loaded: LoadedDefinition, urls: Sequence[str], follow: int) -> Iterator[Recorded]:
    """Record these pages, and `follow` pages of each later step: a `detail` or a `next`."""
    visits = [visit_for(loaded, url) for url in urls] or _first_start(loaded)
    taken: Counter[str] = Counter()
    while visits:
        downloads = None if loaded.definition.flow else fetch_all(loaded, visits)
        later = []
        for number, visit in enumerate(visits):
            try:
                download = downloads[number] if downloads else None
                if isinstance(download, SavedTestError):
                    raise download
                path, outcome = save(loaded, visit, download)
                yield path, outcome
                for link in _links(loaded, download, outcome) if follow else ():
                    if link.step != START_STEP and taken[link.step] < follow:
                        taken[link.step] += 1
                        later.append(_in_scope(loaded, link, visit))
            except SavedTestError as error:
                yield error
        visits = later


def _links(
    loaded: LoadedDefinition, download: Download | None, outcome: PageResults
) -> Iterator[Visit]:
    """Return them as the page itself gives them, with any token that its recording lacks."""
    if download and not loaded.definition.reads_in_browser:
        found = loaded.definition.read(download.page())
        return (link for link in found if isinstance(link, Visit))
    return (revealed(loaded, link) for link in outcome.visits if link.step != START_STEP)


def _in_scope(loaded: LoadedDefinition, link: Visit, parent: Visit) -> Visit:
    """Refuse a link out of scope, since the definition's headers would be sent to it."""
    definition = loaded.definition
    hosts = [*getattr(definition.start, "hosts", ()), host_of(parent.url)]
    if not Scope(hosts, definition.hosts).allows(link.url):
        raise SavedTestError(f"a link was not followed: {host_of(link.url)} is out of scope")
    return link


def _first_start(loaded: LoadedDefinition) -> list[Visit]:
    pages = (visit for visit in loaded.definition.starts() if visit.step != SITEMAP_STEP)
    first = list(islice(pages, 1))
    if first:
        return first
    raise SavedTestError(f"{loaded.file} has no page to start at: give a URL")
