"""Weighs what speaks for and against one link being that to the next page."""

import re
from collections.abc import Iterator

from scrapekit_suite.core.html import Element
from scrapekit_suite.drafting import pager_words as words
from scrapekit_suite.drafting.elements import classes_of, upward, words_in
from scrapekit_suite.drafting.page_numbers import Step, current_page, is_among_numbers, number_in
from scrapekit_suite.languages.crawlfile.matches import text_of

# Signs that add up to this are enough.
SURE = 3
DESCRIPTIONS = ("aria-label", "title", "alt")
_NAMING_ATTRIBUTES = ("class", "id", "name", "data-testid", "data-icon")
_LONGEST_TEXT = 60

Signs = dict[str, float]


def signs_of(link: Element, step: Step | None) -> Signs:
    """Each sign with its weight. A link that cannot be the one has none."""
    href, text = link.attr("href") or "", text_of(link)
    if link.tag == "link":
        # Blogs name the next article in the same way.
        return {"head": SURE if step or re.search(r"\d(?:/|\.html?)?$", href) else 1}
    if len(text) > _LONGEST_TEXT:
        return {}
    parts = _parts_of(link)
    described = [value for part in parts for name in DESCRIPTIONS if (value := part.attr(name))]
    names = _names_of(parts)
    signs = dict(_own_signs(link, text, described, names, step))
    counts_on = bool(step and step.is_one_page and step.is_same_path)
    if not signs and not (counts_on and number_in(text) is None):
        return {}
    said = " ".join([text, *described])
    if "number" not in signs and _is_ruled_out(link, parts, said, counts_on):
        return {}
    # A blog's next page has its previous posts, and may be to the left.
    if counts_on and (words.SAYS_PREVIOUS.search(said) or words.LEFT_ARROW.search(text)):
        signs["earlier"] = 1
    if re.search(r"\b(?:last|first|prev|double)", names) and "next" not in names and not counts_on:
        signs["other name"] = -1.5 * ("text" not in signs and "number" not in signs)
    return signs | dict(_place_signs(link)) | {"address": _address_weight(step, said)}


def _own_signs(
    link: Element, text: str, described: list[str], names: str, step: Step | None
) -> Iterator[tuple[str, float]]:
    can_count = bool(re.search(r"[\d?]", link.attr("href") or ""))
    if words.says_only_next(text):
        # With a plain address, the word may be a brand.
        yield "text", SURE if can_count else 2.5
    elif words.SAYS_NEXT.search(text):
        yield "text", 1.5
    elif words.SAYS_MORE.search(text):
        yield "more", 2.5 if step else 1
    others = [value for value in described if value.split() != text.split()]
    if any(map(words.says_only_next, others)):
        yield "description", SURE if can_count else 2.5
    elif any(map(words.SAYS_NEXT.search, others)):
        yield "description", 1
    if "next" in _relations(link):
        yield "rel", 2.5
    if words.NAMES_NEXT.search(names):
        # A class may only lend its looks to a link that says something else.
        yield "name", 2 if step or not words_in(text) else 1
    if words.RIGHT_ARROW.fullmatch(text):
        # Beside a single arrow, a double one leads to the last page.
        yield "arrow", 1.6 if text in (">", "\u203a") else 1.5
    elif step and words.RIGHT_ARROW.fullmatch(text[-1:]):
        yield "arrow", 1
    if current_page(link) is not None:
        yield "number", SURE if can_count else 1.5


def _is_ruled_out(link: Element, parts: list[Element], said: str, counts_on: bool) -> bool:
    for part in parts:
        if "disabled" in classes_of(part) or part.attr("aria-disabled") == "true":
            return True
    if words.SAYS_ELSEWHERE.search(said):
        return True
    says_back = words.SAYS_PREVIOUS.search(said) or "prev" in _relations(link)
    return bool(says_back) and not (counts_on or words.SAYS_NEXT.search(said))


def _place_signs(link: Element) -> Iterator[tuple[str, float]]:
    marks = ("class", "id", "aria-label")
    around = " ".join(outer.attr(name) or "" for outer in upward(link)[:4] for name in marks)
    if words.NAMES_SLIDES.search(around):
        yield "slides", -SURE
    elif words.NAMES_PAGER.search(around) or is_among_numbers(link):
        yield "pager", 1.5


def _address_weight(step: Step | None, said: str) -> float:
    if step is None:
        return 0
    if step.is_one_page:
        return 2.5 if step.is_same_path else 1.5
    if step.is_same_path and step.size < 0:
        # Some archives count down.
        return 0 if words.SAYS_OLDER.search(said) else -2
    return 1.5 if step.is_same_path and step.is_offset and step.size else 0.6


def _parts_of(link: Element) -> list[Element]:
    """The link, its icon, and an element that holds no other link."""
    parts, holder = [link, *link.select("*")[:4]], link.parent
    if isinstance(holder, Element) and len(holder) < 6 and len(holder.select("a")) == 1:
        parts.append(holder)
    return parts


def _names_of(parts: list[Element]) -> str:
    names = [part.attr(name) or "" for part in parts for name in _NAMING_ATTRIBUTES]
    pictures = [(part.attr("src") or "").rpartition("/")[2] for part in parts]
    return "-".join(words_in(" ".join([*names, *pictures])))


def _relations(link: Element) -> list[str]:
    return (link.attr("rel") or "").lower().split()
