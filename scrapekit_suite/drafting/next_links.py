"""Finds a list's link to its next page."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.core.urls import host_of, resolve
from scrapekit_suite.drafting.elements import upward
from scrapekit_suite.drafting.next_signs import ONE_HIGHER, SURE, Signs, signs_of
from scrapekit_suite.drafting.page_numbers import (
    Step,
    is_one_higher,
    is_same_page,
    leads_past,
    leads_to_a_page,
    number_in,
    step_between,
)
from scrapekit_suite.drafting.pager_words import SAYS_ELSEWHERE
from scrapekit_suite.languages.crawlfile.matches import text_of

# Like links to so many pages belong to the rows, as "More »" or a thread's own pager does.
_IN_EVERY_ROW = 3


class _Candidate(NamedTuple):
    link: Element
    target: str
    step: Step | None
    signs: Signs


def next_link(root: Node, url: str | None) -> Element | None:
    """The element with the most signs of leading to the next page, if there are enough."""
    by_target = defaultdict(list)
    for candidate in _outside_rows(list(_candidates(root, url))):
        by_target[candidate.target].append(candidate)
    ranked = sorted(by_target.values(), key=_weight, reverse=True)
    sure = [group for group in ranked if _weight(group) >= SURE]
    # A poll or a box of comments may have a pager of its own, with another path.
    if any(group[0].step and group[0].step.counts_on for group in sure):
        sure = [group for group in sure if not group[0].step or group[0].step.is_same_path]
    numbered = [group for group in sure if any("number" in own.signs for own in group)]
    for group in sure:
        # A link that says "Next" is easier to find again than one that says "2".
        worded = [own for own in group if "number" not in own.signs]
        # But it may lead to the next ten pages, and lose those between.
        if worded and not (numbered and leads_past(group[0].target, numbered[0][0].target)):
            return max(worded, key=lambda own: _weight([own])).link
    return _twin_of(numbered[0][0].link) if numbered else None


def _candidates(root: Node, url: str | None) -> Iterator[_Candidate]:
    base = root.select_one("base[href]")
    base_url = resolve(url, base.attr("href") or "") if base else url
    own_url = (url or "").partition("#")[0]
    for link in filter(leads_to_a_page, root.select("a[href], link[rel~=next]")):
        href = (link.attr("href") or "").strip()
        target = (resolve(base_url, href) or href).partition("#")[0]
        step = step_between(own_url, target)
        signs = signs_of(link, step)
        if not signs or (url and _site_of(target) != _site_of(url)):
            continue
        if target == own_url or is_same_page(own_url, target):
            continue
        if not (step and step.size) and is_one_higher(own_url, target):
            signs["address"] = ONE_HIGHER
        yield _Candidate(link, target, step, signs)


def _outside_rows(candidates: list[_Candidate]) -> Iterator[_Candidate]:
    def looks(link: Element) -> tuple[str, ...]:
        return text_of(link), link.attr("class") or "", *(outer.tag for outer in upward(link))

    targets = defaultdict(set)
    for own in candidates:
        targets[looks(own.link)].add(own.target)
    for own in candidates:
        is_in_a_row = len(targets[looks(own.link)]) >= _IN_EVERY_ROW and own.link.text.strip()
        if not is_in_a_row or (own.step and own.step.is_same_path and own.step.is_one_page):
            yield own


def _weight(group: list[_Candidate]) -> float:
    """Links to one page bear each other out, but each kind of sign counts once."""
    kinds = {kind for own in group for kind in own.signs}
    return sum(max(own.signs.get(kind, 0) for own in group) for kind in kinds)


def _twin_of(numbered: Element) -> Element:
    """In a language that is not known here, "Next" still leads where the next number does."""
    for pager in upward(numbered)[1:4]:
        for link in pager.select("a"):
            text = text_of(link)
            is_worded = number_in(text) is None and not SAYS_ELSEWHERE.search(link.html)
            if link.attr("href") == numbered.attr("href") and is_worded:
                return link
    return numbered


def _site_of(url: str) -> list[str]:
    return host_of(url).split(".")[-2:]
