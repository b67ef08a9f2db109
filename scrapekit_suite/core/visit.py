"""A page still to fetch."""

from collections.abc import Mapping
from typing import Any, NamedTuple

START_STEP = "start"
# Not a page, but a list of more start URLs.
SITEMAP_STEP = "sitemap"
# Reads a page for a crawl file, in a language where that differs from the start step.
PART_STEP = "part"
# Ends the name of a step once for each detail on the way to it.
DETAIL_SUFFIX = ".detail"
# Begins the name of a value that holds a list which a detail's pages are still filling.
GATHERING_PREFIX = "into "


# A named tuple, since a crawl makes one for every link and it builds faster than a dataclass.
class Visit(NamedTuple):
    """Plain data, so that a queue can keep it across restarts."""

    url: str
    step: str = START_STEP
    # Links followed since a start URL. It stays 0 unless the definition limits them.
    depth: int = 0
    headers: Mapping[str, str] = {}
    method: str = "GET"
    body: str = ""
    # What its step needs to know from earlier pages, as JSON values.
    values: Mapping[str, Any] = {}
    # False for a page that is read again for each visit, and does not count as seen.
    once: bool = True
    # Visits in different lanes are not duplicates of each other.
    lane: str = ""
    # Changes when the page does, by what led to it: a sitemap's `lastmod`, or a list's row.
    stamp: str = ""

    @property
    def gatherings(self) -> list[Mapping[str, Any]]:
        """The state of each list that this page helps to fill, the innermost first."""
        return [state for key, state in self.values.items() if key.startswith(GATHERING_PREFIX)]
