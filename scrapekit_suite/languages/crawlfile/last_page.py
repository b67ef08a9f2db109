"""What a page says of being the last of its list, in the ways that are common among APIs."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from scrapekit_suite.languages.crawlfile.link_header import links_by_relation
from scrapekit_suite.languages.crawlfile.matches import Json
from scrapekit_suite.languages.crawlfile.paging import Paging, page_number
from scrapekit_suite.languages.crawlfile.parameters import get_parameter
from scrapekit_suite.languages.crawlfile.reading import Reading

# Names of headers, JSON keys and parameters, in lower case and without `-` and `_`.
_PAGE_COUNT = re.compile(r"x?(?:wp|pagination)?(?:totalpages|pagecount|lastpage|n(?:b|um)pages)")
_ROW_COUNT = re.compile(r"x?(?:wp|pagination)?total(?:count|items|results|elements)?")
_HAS_MORE = re.compile(r"x?has(?:more|next)(?:pages?)?|more")
_NEXT = re.compile(r"x?next(?:page|url|link)?")
_PAGE_SIZE = re.compile(r"(?:items|results)?perpage|(?:page)?size|limit|count|rows")
_PAGING_RELATIONS = frozenset({"next", "prev", "previous", "first", "last"})


def says_it_is_last(reading: Reading, paging: Paging, rows: int, rows_so_far: int) -> bool | None:
    """Return whether a page is the last, or None if it does not say."""
    visit = reading.page.visit
    relations = links_by_relation(reading.page.header("Link") or "")
    if _PAGING_RELATIONS.intersection(relations):
        return "next" not in relations
    counter = _number(get_parameter(visit, paging.param)) if paging.param else None
    # The counter may have begun at 0, or further on.
    page = max(page_number(visit), counter or 0 if paging.step == 1 else 0)
    for name, value in _statements(reading):
        number = _number(value)
        if _PAGE_COUNT.fullmatch(name) and number is not None:
            return page >= number
        if _HAS_MORE.fullmatch(name) and str(value).lower() in ("true", "false"):
            return str(value).lower() == "false"
        if _NEXT.fullmatch(name) and value in (None, "", False):
            return True
        if _ROW_COUNT.fullmatch(name) and number is not None and rows < number <= rows_so_far:
            return True
        if _ROW_COUNT.fullmatch(name) and number == rows and page_number(visit) == 1:
            return True
    parameters = parse_qsl(urlsplit(visit.url).query)
    sizes = [_number(value) for name, value in parameters if _PAGE_SIZE.fullmatch(_plain(name))]
    # A server may give less than was asked for, so only its own earlier pages outweigh this.
    asked_for = max([paging.step, *filter(None, sizes)])
    return True if page_number(visit) == 1 and 0 < rows < asked_for else None


def states_its_length(reading: Reading, rows_so_far: int) -> bool:
    """Return whether a page gives a count of pages or rows that the list has yet to reach."""
    page = page_number(reading.page.visit)
    return any(
        (_PAGE_COUNT.fullmatch(name) and page <= (_number(value) or 0))
        or (_ROW_COUNT.fullmatch(name) and rows_so_far <= (_number(value) or 0))
        for name, value in _statements(reading)
    )


def _statements(reading: Reading) -> Iterator[tuple[str, Any]]:
    """Yield the response's headers, and the values near the top of its JSON."""
    for header, text in reading.page.headers.items():
        yield _plain(header.decode("latin-1")), text.decode("latin-1")
    top = reading.root.value if isinstance(reading.root, Json) else None
    if isinstance(top, dict):
        for part in (top, *(member for member in top.values() if isinstance(member, dict))):
            yield from ((_plain(name), value) for name, value in part.items())


def _plain(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")


def _number(value: object) -> int | None:
    text = str(value) if isinstance(value, str | int) else ""
    return int(text) if text.isdecimal() and len(text) < 19 else None
