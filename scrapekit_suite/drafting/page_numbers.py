"""Reads which page a link leads to, from its address or from the numbers of a pager."""

import re
from collections import Counter
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from scrapekit_suite.core.html import Element, Text
from scrapekit_suite.drafting.elements import children_of, upward
from scrapekit_suite.languages.crawlfile.matches import text_of

_PAGE_IN_URL = re.compile(
    r"[?&;/,_\[-](?P<name>(?P<offset>(?:limit)?start(?:_?(?:row|index|at))?|offset|from|skip|st(?==))"
    r"|p|pg|pgn|pn|pagen_\d(?==)"
    r"|(?:cur|current)?(?<!per[_-])pag(?:ed?|ina)?[_-]?(?:no|nr|num|number|index)?"
    r"|seite|strona|strana|stranica|sayfa|sida|side|sivu|oldal|trang|halaman)"
    r"\]?[=/:,_-]?(?P<number>\d{1,9})(?![\da-z])",
    re.I,
)
_NUMBER = re.compile(
    r"\W*(?:(?:page|p[aá]gina|seite|strona|страница) ?|第)?(\d{1,5})[页頁]?\W*", re.I
)
_NAMES_CURRENT = re.compile(r"(?<!in)(?<!non)activ|current|select|\bcur\b|\bon\b|disabled", re.I)
_LONGEST_PAGER = 2000
_YEARS = range(1990, 2100)


class Step(NamedTuple):
    """How a link's address differs from that of its page."""

    # How many pages, or with `is_offset` rows, it leads on. A step back is negative.
    size: int
    is_offset: bool
    is_same_path: bool
    # Whether it leads to the list's first page.
    is_to_start: bool = False

    @property
    def is_one_page(self) -> bool:
        return self.size == 1 and not self.is_offset

    @property
    def counts_on(self) -> bool:
        """Whether it leads to the following page of this very list."""
        return self.is_same_path and (self.size > 0 if self.is_offset else self.size == 1)


def step_between(url: str, target: str) -> Step | None:
    """The step to an address that has a page number or an offset.

    >>> step = step_between("/blog/page/4/", "/blog/page/5/?pageSize=20")
    >>> step.size, step.is_same_path
    (1, True)
    """
    ours, theirs = _pages_in(url), _pages_in(target)
    is_same_path = _list_path(url) == _list_path(target)
    steps = []
    for name, found in theirs.items():
        is_offset, number = bool(found["offset"]), int(found["number"])
        first = 0 if is_offset else 1
        # Under another name, the page's own number still says where it is.
        alike = [own for own in ours.values() if bool(own["offset"]) == is_offset]
        own = ours.get(name) or next(reversed(alike), None)
        size = number - (int(own["number"]) if own else first)
        steps.append(Step(size, is_offset, is_same_path, size < 0 and number <= first))
    if not steps and ours and _tokens(_PAGE_IN_URL.sub("/", unquote(url))) == _tokens(target):
        return Step(-1, False, True, is_to_start=True)
    # Of several numbers, the one that changes is the page's.
    return max(reversed(steps), key=lambda step: step.size != 0, default=None)


def is_one_higher(url: str, target: str) -> bool:
    """Whether a number that has no telling name is all that sets two addresses apart.

    >>> is_one_higher("/forum-12-3.html", "/forum-12-4.html"), is_one_higher("/news", "/news/2/")
    (True, True)
    """
    ours, theirs = _tokens(url), _tokens(target)
    lost, gained = list((ours - theirs).elements()), list((theirs - ours).elements())
    numbers = [int(token) for token in gained if token.isdecimal()]
    if lost:
        return (
            len(lost) == len(gained) == 1 and lost[0].isdecimal() and numbers == [int(lost[0]) + 1]
        )
    # The first page seldom has a number, and some sites count from 0.
    names = set(gained) - {"1", "2"}
    if numbers == [1]:
        return bool(_pages_in(target)) and len(names) == 1
    return numbers == [2] and len(names) <= ("?" in target)


def is_same_page(url: str, target: str) -> bool:
    """Whether an address repeats the page's own with its number, as "Next" may on the last page."""
    has_number = any(name.startswith("pag") for name in _pages_in(url))
    gained = _tokens(target) - _tokens(url)
    counts_on = any(token.isdecimal() and int(token) > 1 for token in gained)
    return has_number and _tokens(url) <= _tokens(target) and not counts_on


def leads_past(target: str, other: str) -> bool:
    """Whether two addresses differ only in numbers, and the first one's are higher."""
    if re.sub(r"\d+", "0", target) != re.sub(r"\d+", "0", other):
        return False
    return _numbers(target) > _numbers(other)


def number_in(text: str) -> int | None:
    found = _NUMBER.fullmatch(text)
    return int(found[1]) if found else None


def current_page(link: Element) -> Text | None:
    """The number before a numbered link, if it is one less and is marked as the current page."""
    number = number_in(text_of(link))
    if number is None or _is_a_date(link, number):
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


def _is_a_date(link: Element, number: int) -> bool:
    """Archives and calendars have rows of numbers too."""
    if number in _YEARS:
        return not _pages_in(link.attr("href") or "")
    table = link.closest("table")
    if table is None or len(table.text) > _LONGEST_PAGER:
        return False
    weeks = [row for row in table.select("tr") if len(children_of(row)) >= 7]
    return len(weeks) >= 3


def _pages_in(url: str) -> dict[str, re.Match[str]]:
    return {found["name"].lower(): found for found in _PAGE_IN_URL.finditer(unquote(url))}


def _tokens(url: str) -> Counter[str]:
    """The words and numbers of a path and a query, without those of `index.html`."""
    parts = urlsplit(url)
    path = re.sub(r"\bindex(?![a-z])|\.[a-z]{3,5}$", "", parts.path)
    return Counter(re.findall(r"[^\W\d_]+|\d{1,18}", unquote(f"{path} {parts.query}")))


def _list_path(url: str) -> str:
    path = _PAGE_IN_URL.sub("", urlsplit(url).path)
    return re.sub(r"(?:/index)?\.\w{3,5}$", "", path).strip("/")


def _numbers(url: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,18}", url)]
