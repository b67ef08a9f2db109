"""Pages that are asked for by number: the next number, and the last."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.crawlfile.link_header import is_link_header, links_by_relation
from scrapekit_suite.languages.crawlfile.link_text import link_in
from scrapekit_suite.languages.crawlfile.links import is_later_page
from scrapekit_suite.languages.crawlfile.matches import Json, Match, elements_of, text_of
from scrapekit_suite.languages.crawlfile.parameters import get_parameter, with_parameter
from scrapekit_suite.languages.crawlfile.reading import Reading

_WHOLE_NUMBER = re.compile("-?[0-9]{1,18}")
_NUMBER_IN_TEXT = re.compile(r"\d{1,3}(?:[,.']\d{3}){1,5}(?!\d)|\d{1,18}")


class Counter(NamedTuple):
    """A parameter that grows by `step` from page to page."""

    param: str
    step: int

    def value_in(self, visit: Visit) -> int | None:
        value = get_parameter(visit, self.param)
        is_number = type(value) in (int, str) and _WHOLE_NUMBER.fullmatch(str(value))
        return int(value) if is_number else None

    def raised(self, visit: Visit) -> Visit | None:
        """Return the same request with the next number, or None if it has no number."""
        number = self.value_in(visit)
        if number is None:
            return None
        written = get_parameter(visit, self.param)
        if isinstance(written, int):
            return with_parameter(visit, self.param, number + self.step)
        width = len(written) if written.startswith("0") else 0
        return with_parameter(visit, self.param, str(number + self.step).zfill(width))

    def after(self, visit: Visit) -> Iterator[Visit]:
        """Yield the same request with each later number."""
        later = self.raised(visit)
        while later:
            yield later
            later = self.raised(later)

    def pages_left(self, matches: list[Match], number: int, page: int) -> int | None:
        """Count the pages after this one by what `last` has found, which may be a whole pager.

        `number` is this page's value of the parameter, and `page` its place in the list.
        """
        matches = elements_of(matches)
        linked = [value for value in map(self._value_in_link, matches) if value is not None]
        counts = [(value - number) // self.step for value in linked]
        for shown in map(_last_number_in, () if linked and self.step > 1 else matches):
            # An offset is no page's number, so there the pages are counted.
            counts += [] if shown is None else [shown - (number if self.step == 1 else page)]
        return max(0, *counts) if counts else None

    def _value_in_link(self, match: Match) -> int | None:
        link = link_in(match, images=False) or ""
        if is_link_header(link):
            link = links_by_relation(link).get("last", "")
        return self.value_in(Visit(link.partition("#")[0]))


def shows_more_pages(reading: Reading, counter: Counter) -> bool:
    """Whether a page that only repeats has links which show that its list goes on."""
    root, visit = reading.root, reading.page.visit
    number = counter.value_in(visit)
    if not isinstance(root, Node) or number is None:
        return False
    path = urlsplit(visit.url).path
    for element in root.select("a[href], link[rel~=next]"):
        link = (reading.absolute(element.attr("href") or "") or "").partition("#")[0]
        linked = counter.value_in(Visit(link))
        if linked is None:
            # The site numbers its pages in another way, and ignores the parameter.
            is_next = "next" in (element.attr("rel") or "").lower().split()
            if is_next and is_later_page(link) and urlsplit(link).path.startswith(path.rstrip("/")):
                return True
        # Some sites link to the number after the one that was asked for, even past the end.
        elif (linked - number) / counter.step > 1 and _is_same_list(link, visit.url, counter):
            return True
    return False


def _is_same_list(link: str, url: str, counter: Counter) -> bool:
    """One path may serve many lists, as a forum's `index.php` does its boards and topics."""
    linked, own = urlsplit(link), urlsplit(url)
    pairs = {pair for pair in parse_qsl(linked.query) if pair[0] != counter.param}
    own_pairs = {pair for pair in parse_qsl(own.query) if pair[0] != counter.param}
    return (linked.netloc, linked.path, pairs) == (own.netloc, own.path, own_pairs)


def _last_number_in(match: Match) -> int | None:
    """Read the 34 of "Page 1 of 34". The digits in an address or in "Next 20" are no such thing."""
    if isinstance(match, Json) and isinstance(match.value, float):
        return int(match.value) if match.value.is_integer() else None
    text = text_of(match)
    is_link = isinstance(match, Element) and match.tag == "a"
    if (is_link and not text.isdecimal()) or "?" in text or is_link_header(text):
        return None
    numbers = _NUMBER_IN_TEXT.findall(text)
    return int(re.sub(r"\D", "", numbers[-1])) if numbers else None
