"""Reads which page a link leads to, from its address or from the numbers of a pager."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from scrapekit_suite.core.html import Element, Text
from scrapekit_suite.drafting.elements import upward
from scrapekit_suite.languages.crawlfile.matches import text_of

_PAGE_IN_URL = re.compile(
    r"[?&;/,_-](?:(?P<offset>(?:limit)?start|offset|from|skip)|p|pg|pn|pagen_\d(?==)"
    r"|(?:cur|current)?(?<!per[_-])pag(?:ed?|ina)?[_-]?(?:no|nr|num|number|index)?"
    r"|seite|strona|strana|sayfa|sida|sivu|oldal|trang)[=/:,_-]?(?P<number>\d{1,9})(?![\da-z])",
    re.I,
)
_NAMES_CURRENT = re.compile(r"(?<!in)(?<!non)activ|current|select|\bcur\b|\bon\b|disabled", re.I)
_LONGEST_PAGER = 2000


class Step(NamedTuple):
    """How a link's address differs from that of its page."""

    # How many pages, or with `is_offset` rows, it leads on. A step back is negative.
    size: int
    is_offset: bool
    is_same_path: bool

    @property
    def is_one_page(self) -> bool:
        return self.size == 1 and not self.is_offset


def step_between(url: str, target: str) -> Step | None:
    """The step to an address that has a page number or an offset.

    >>> step_between("/blog/page/4/", "/blog/page/5/?pageSize=20")
    Step(size=1, is_offset=False, is_same_path=True)
    """
    ours, theirs = _page_in(url), _page_in(target)
    if theirs is None:
        return None
    is_offset = bool(theirs["offset"])
    here = int(ours["number"]) if ours else 0 if is_offset else 1
    return Step(int(theirs["number"]) - here, is_offset, _list_path(url) == _list_path(target))


def leads_past(target: str, other: str) -> bool:
    """Whether two addresses differ only in numbers, and the first one's are higher."""
    if re.sub(r"\d+", "0", target) != re.sub(r"\d+", "0", other):
        return False
    return _numbers(target) > _numbers(other)


def number_in(text: str) -> int | None:
    found = re.fullmatch(r"\W*(?:page )?(\d{1,5})\W*", text, re.IGNORECASE)
    return int(found[1]) if found else None


def current_page(link: Element) -> Text | None:
    """The number before a numbered link, if it is one less and is marked as the current page."""
    number = number_in(text_of(link))
    if number is None:
        return None
    for pager in upward(link)[1:4]:
        if len(pager.text) > _LONGEST_PAGER or pager.tag == "tbody":
            return None
        texts = [node for node in pager.descendants if isinstance(node, Text)]
        numbered = [text for text in texts if number_in(text.data.strip()) is not None]
        place = next((place for place, text in enumerate(numbered) if link in text.ancestors), 0)
        if place:
            before = numbered[place - 1]
            is_one_less = number_in(before.data.strip()) == number - 1
            return before if is_one_less and _is_current(before, pager) else None
    return None


def is_among_numbers(link: Element) -> bool:
    """Whether a link stands in a row of page numbers."""
    for pager in upward(link)[1:3]:
        if len(pager.text) <= _LONGEST_PAGER:
            numbers = {number_in(text) for text in pager.stripped_strings}
            if any(number and number + 1 in numbers for number in numbers):
                return True
    return False


def leads_to_a_page(link: Element) -> bool:
    href = (link.attr("href") or "").strip().lower()
    return bool(href) and not href.startswith(("#", "javascript:", "mailto:"))


def _is_current(number: Text, pager: Element) -> bool:
    around = upward(number, pager)[:-1]
    return not any(map(leads_to_a_page, around)) or any(
        part.attr("aria-current") or _NAMES_CURRENT.search(part.attr("class") or "")
        for part in around
    )


def _page_in(url: str) -> re.Match[str] | None:
    found = list(_PAGE_IN_URL.finditer(unquote(url)))
    return found[-1] if found else None


def _list_path(url: str) -> str:
    path = _PAGE_IN_URL.sub("", urlsplit(url).path)
    return re.sub(r"(?:/index)?\.\w{3,5}$", "", path).strip("/")


def _numbers(url: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,18}", url)]
