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
# The weight of an address with a number that is one higher, but is not named as a page's.
ONE_HIGHER = 1.5
DESCRIPTIONS = ("aria-label", "title", "alt", "data-original-title", "value")
# The attributes by which an icon is loaded.
SOURCES = ("src", "href", "xlink:href")
_NAMING_ATTRIBUTES = ("class", "id", "name", "data-testid", "data-icon", "data-action", "data-role")
# An icon font draws a word such as `chevron_right` as a picture.
_ICON_WORD = re.compile(r"[a-z]+(?:_[a-z]+)+")
_CURSOR_IN_URL = re.compile(
    r"[?&_](?:after|before|cursor|continue|until|(?:page)?from|(?:updated-)?max(?:_id)?)=", re.I
)
# In `disabled:opacity-50`, it is only a condition.
_DISABLED_CLASS = re.compile(r"(?!not)[\w-]*disabled?", re.I)
_ENDS_IN_NUMBER = re.compile(r"\d(?:/|\.\w{3,5})?$")
_LONGEST_TEXT = 60

Signs = dict[str, float]


def signs_of(link: Element, step: Step | None) -> Signs:
    """Each sign with its weight. A link that cannot be the one has none."""
    href, text = link.attr("href") or "", text_of(link)
    if link.tag == "link":
        # Blogs name the next article in the same way, but with its title.
        has_number = ("?" in href or _ENDS_IN_NUMBER.search(href)) and not link.attr("title")
        is_back = step and step.is_to_start
        return {} if is_back else {"head": SURE if step or has_number else 1}
    if len(text) > _LONGEST_TEXT:
        return {}
    parts = _parts_of(link)
    described = [value for part in parts for name in DESCRIPTIONS if (value := part.attr(name))]
    names = _names_of(parts)
    if _ICON_WORD.fullmatch(text):
        names, text = f"{names}-{text}", ""
    text = text or next(filter(words.RIGHT_ARROW.fullmatch, described), "")
    signs = dict(_own_signs(link, text, described, names, step))
    counts_on = bool(step and step.counts_on)
    if not signs and not (counts_on and number_in(text) is None):
        return {}
    said = " ".join([text, *described])
    if "number" not in signs and (
        _is_disabled(parts) or _leads_away(link, text, said, names, step)
    ):
        return {}
    # A blog's next page has its previous posts, and may be to the left.
    if counts_on and (words.SAYS_PREVIOUS.search(said) or words.LEFT_ARROW.search(text)):
        # An offset does not say how far it leads, so only the link's words can.
        signs["earlier"] = 1 if step and step.is_one_page else 1.5
    if re.search(r"\b(?:last|first|prev|double)", names) and "next" not in names and not counts_on:
        signs["other name"] = -1.5 * ("text" not in signs and "number" not in signs)
    is_paged = "?" in href or (step and (step.is_same_path or step.is_one_page))
    if not is_paged and "number" not in signs and _is_a_title(text, href):
        signs["title"] = -SURE
    has_cursor = step is None and _CURSOR_IN_URL.search(href)
    signs["address"] = 1 if has_cursor else _address_weight(step, said)
    return signs | dict(_place_signs(link, counts_on))


def _own_signs(
    link: Element, text: str, described: list[str], names: str, step: Step | None
) -> Iterator[tuple[str, float]]:
    href = link.attr("href") or ""
    can_count = bool(re.search(r"[\d?]", href))
    has_place = bool(step or _CURSOR_IN_URL.search(href))
    if words.says_only_next(text):
        # With a plain address, the word may be a brand.
        yield "text", SURE if can_count else 2.5
    elif words.SAYS_NEXT.search(text):
        yield "text", 1.5
    elif words.SAYS_MORE.search(text) or words.NAMES_MORE.search(names):
        yield "more", 2.5 if has_place else 1
    others = [value for value in described if value.split() != text.split()]
    if any(map(words.says_only_next, others)):
        yield "description", SURE if can_count else 2.5
    elif any(map(words.SAYS_NEXT.search, others)):
        yield "description", 1
    if "next" in _relations(link):
        yield "rel", 2.5
    if words.NAMES_NEXT.search(names):
        # A class may only lend its looks to a link that says something else.
        yield "name", 2 if has_place or not words_in(text) else 1
    elif "right" in names.split("-") and link.select_one("img") and not text:
        yield "name", 1
    if words.RIGHT_ARROW.fullmatch(text):
        # Beside a single arrow, a double one leads to the last page.
        yield "arrow", 1.6 if text in (">", "\u203a") else 1.5
    elif step and words.RIGHT_ARROW.fullmatch(text[-1:]):
        yield "arrow", 1
    if current_page(link) is not None:
        yield "number", SURE if can_count else 1.5


def _is_disabled(parts: list[Element]) -> bool:
    return any(
        part.attr("aria-disabled") == "true"
        or part.attr("disabled") is not None
        or any(map(_DISABLED_CLASS.fullmatch, classes_of(part)))
        for part in parts
    )


def _leads_away(link: Element, text: str, said: str, names: str, step: Step | None) -> bool:
    """Whether it leads back, to an end of the list, or through something else than pages."""
    counts_on = bool(step and step.counts_on)
    if counts_on and words.says_only_next(text):
        return False
    if words.SAYS_ELSEWHERE.search(said):
        return True
    if step and step.is_to_start and step.is_same_path:
        return not words.SAYS_OLDER.search(said)
    says_back = words.SAYS_PREVIOUS.search(said) or "prev" in _relations(link)
    is_older = "older" in names.split("-")
    return bool(says_back) and not (counts_on or is_older or words.SAYS_NEXT.search(said))


def _is_a_title(text: str, href: str) -> bool:
    """Whether it has words of its own, as the link to the next article has."""
    if words.says_only_next(text) or words.SAYS_MORE.search(text) or words.SAYS_OLDER.search(text):
        return False
    longest_label = 3 if _ENDS_IN_NUMBER.search(href) else 1
    return len(words_in(text)) > longest_label


def _place_signs(link: Element, counts_on: bool) -> Iterator[tuple[str, float]]:
    marks = ("class", "id", "aria-label")
    outers = [outer for outer in upward(link)[:6] if outer.tag not in ("body", "html")]
    around = [" ".join(outer.attr(name) or "" for name in marks) for outer in outers]
    is_in_pager = words.NAMES_PAGER.search(" ".join(around[:4])) or is_among_numbers(link)
    # Further out, a slider may be only what a part of the layout is named for.
    reach = 4 if is_in_pager else 6
    if words.NAMES_SLIDES.search(" ".join(around[:reach])) and not counts_on:
        yield "slides", -SURE
    elif is_in_pager:
        yield "pager", 1.5
    elif _is_beside_previous(link):
        yield "pager", 0.5


def _is_beside_previous(link: Element) -> bool:
    return any(
        len(text := text_of(outer)) < _LONGEST_TEXT and words.SAYS_PREVIOUS.search(text)
        for outer in upward(link)[1:3]
    )


def _address_weight(step: Step | None, said: str) -> float:
    if step is None:
        return 0
    if step.is_one_page:
        return 2.5 if step.is_same_path else 1.5
    if step.is_same_path and step.size < 0:
        # Some archives count down.
        return 0 if words.SAYS_OLDER.search(said) else -2
    return 1.5 if step.counts_on else 0.6


def _parts_of(link: Element) -> list[Element]:
    """The link, its icon, and an element that holds no other link."""
    parts, holder = [link, *link.select("*")[:4]], link.parent
    if isinstance(holder, Element) and len(holder) < 6 and len(holder.select("a")) == 1:
        parts.append(holder)
    return parts


def _names_of(parts: list[Element]) -> str:
    names = [part.attr(name) or "" for part in parts for name in _NAMING_ATTRIBUTES]
    pictures = [
        re.split("[/#]", part.attr(name) or "")[-1]
        for part in parts
        for name in SOURCES
        if part.tag != "a"
    ]
    return "-".join(words_in(" ".join([*names, *pictures])))


def _relations(link: Element) -> list[str]:
    return (link.attr("rel") or "").lower().split()
