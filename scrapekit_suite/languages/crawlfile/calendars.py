"""Ends a calendar that `follow` would turn for ever, at years that no real site has pages for."""

import re

from scrapekit_suite.core.notes import Lost

FIRST_YEAR, LAST_YEAR = 1600, 2100
_DATES = (
    re.compile(r"(?<!\d)(?P<year>\d{4})[-/_.](?P<month>\d\d?)(?!\d)"),
    re.compile(r"(?<!\d)(?P<year>\d{4})(?P<month>\d\d)(?:\d\d)?(?!\d)"),
    re.compile(r"(?<![\d.])(?P<month>\d\d?)[-/_.](?P<year>\d{4})(?!\d)"),
)
_YEAR = re.compile(r"(?<![a-z])(?:year|yr|y|jahr)[=/](\d{4})(?!\d)", re.IGNORECASE)
# For each end: its year and month, and those that lie beyond it.
_ENDS = ((LAST_YEAR, 12), (LAST_YEAR + 1, 1)), ((FIRST_YEAR, 1), (FIRST_YEAR - 1, 12))

ENDLESS_CALENDAR = Lost(
    f"a calendar that seems endless, as it goes beyond the years {FIRST_YEAR} to {LAST_YEAR}:"
    " add a 'deny' for it, or a 'max_depth'"
)


def links_past_the_end(page_url: str, urls: list[str]) -> list[str]:
    """Return the links that lead from a calendar's last year, or its first, to one beyond."""
    for end, beyond in _ENDS:
        if str(end[0]) not in page_url:
            continue
        if _year_in(page_url) == end[0]:
            return [url for url in urls if _year_in(url) == beyond[0]]
        # The month tells a date from an id that happens to be 2100.
        if end in _months_in(page_url):
            return [url for url in urls if beyond in _months_in(url)]
    return []


def _year_in(url: str) -> int | None:
    found = _YEAR.search(url)
    return int(found[1]) if found else None


def _months_in(url: str) -> set[tuple[int, int]]:
    dates = (found for pattern in _DATES for found in pattern.finditer(url))
    return {(int(date["year"]), int(date["month"])) for date in dates}
