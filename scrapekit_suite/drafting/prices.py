"""Tells a price from the crossed-out one beside it, which may hold the very value recorded."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from scrapekit_suite.core.html import Element, Node, Text
from scrapekit_suite.drafting.element_names import MEANING_ATTRIBUTES
from scrapekit_suite.drafting.elements import upward
from scrapekit_suite.drafting.spots import Spot, select
from scrapekit_suite.languages.crawlfile.text import EDGE, number_text

CENTS_APART = "its cents have no decimal mark, so no number can be read from it"

_NUMBER = r"\d(?:[\d.,'\xa0\u202f]*\d)?"
# Beside a currency, a space before three digits groups thousands.
_AMOUNT = rf"(?:\d{{1,3}}(?: \d{{3}}){{1,3}}(?:[.,]\d\d?)?(?![\d.,]?\d)|{_NUMBER})"
_CURRENCY = (
    r"(?:[$\xa2-\xa5\u20a0-\u20bf\uffe5฿円元원]|\b(?!GMT|UTC|[CEP][DES]T)[A-Z]{3}\b"
    r"|\b(?:kr|zł|Kč|Ft|Rs|Rp|lei|TL|\u0440\u0443\u0431|грн|лв|тг)\b)"
)
_MONEY = re.compile(
    rf"{_CURRENCY}\s*({_AMOUNT})|(?<![\d.,])({_AMOUNT})(?:\s*{_CURRENCY}|(?<=[.,]\d\d)(?![\d.,]))"
)
_OLD_WORDS = frozenset(
    "before compare cross crossed former msrp old orig original prev previous rrp strike striked "
    "strikeout strikethrough struck through was listprice oldprice wasprice priceold "
    "pricewas".split()
)
_STRUCK_RULE = re.compile(r"(?<![^{}])([^{}]++)\{[^{}]*line-through")
_NAMING_ATTRIBUTES = ("class", "id", "aria-label", "title", "data-price-type", *MEANING_ATTRIBUTES)
_UNSEEN = ("script", "style", "template")
# How many levels up a rival for a value is looked for, on a page that has no rows.
_NEAR = 3


def is_money(text: str) -> bool:
    return len(text) < 40 and bool(_MONEY.search(text))


def has_currency(text: str) -> bool:
    """Whether it is an amount with its currency, which a time or a version is not."""
    return is_money(text) and bool(re.search(_CURRENCY, text))


def is_currency(text: str) -> bool:
    """Whether it is a currency with no amount.

    >>> is_currency("$"), is_currency("US$"), is_currency("$5")
    (True, True, False)
    """
    return bool(re.fullmatch(rf"[A-Z]{{0,2}} ?{_CURRENCY}\.?", text.strip()))


def is_beside_a_currency(spot: Spot) -> bool:
    """Whether it is a number whose currency has an element of its own."""
    if not is_number(spot.value):
        return False
    for siblings in (spot.node.previous_siblings, spot.node.next_siblings):
        nearest = next(filter(None, (node.text.strip() for node in siblings)), "")
        # Three capitals may as well be a country or a team.
        if is_currency(nearest) and not nearest.isalpha():
            return True
    return False


def whole_amount(element: Element) -> Element:
    """The element around this one that has the currency and the cents too, and nothing else."""
    whole = element
    for outer in upward(element)[1:3]:
        rest = re.sub(r"[\d\s.,']", "", outer.text)
        is_amount = is_currency(rest) and len(numbers_in(outer.text.strip())) == 1
        if is_amount and outer.text.strip() != whole.text.strip():
            whole = outer
    return whole


def has_cents_apart(element: Element) -> bool:
    """Whether only markup parts the cents from the rest, as in `12<sup>99</sup>`."""
    is_apart = re.search(rf"\d ?{EDGE} ?\d\d(?!\d)", number_text(element))
    return bool(is_apart) and is_money(element.text.strip())


def currencies_in(text: str) -> list[str]:
    """The first sign or code, since "USD $5" names one currency twice."""
    return re.findall(_CURRENCY, text)[:1]


def is_number(text: str) -> bool:
    return bool(re.fullmatch(_NUMBER, text.strip()))


def says_old(text: str) -> bool:
    """Whether a field's name, a class or a label speaks of a former price.

    >>> says_old("price--was"), says_old("oldPrice"), says_old("bold sold")
    (True, True, False)
    """
    words = [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", text)]
    return not _OLD_WORDS.isdisjoint([*words, *map("".join, pairwise(words))])


def figures_of(value: Any) -> set[str]:
    """The numbers in a value, each spelt in one way.

    >>> figures_of("1.299,50 kr") == figures_of(1299.5), figures_of("$10.00")
    (True, {'10.'})
    """
    return set(map(_spelt, numbers_in(str(value))))


def numbers_in(text: str) -> list[str]:
    return re.findall(_AMOUNT if is_money(text) else _NUMBER, text)


def _spelt(number: str) -> str:
    parts = re.fullmatch(r"(.*?)(?:[.,](\d\d?))?", number)
    assert parts
    return re.sub(r"\D", "", parts[1]) + "." + (parts[2] or "").rstrip("0")


def figures_in(node: Node, money: bool) -> Iterator[tuple[str, Element]]:
    """Each amount, or else each number, with the element whose text it is."""
    for text in node.descendants:
        owner = text.parent
        if isinstance(text, Text) and isinstance(owner, Element) and owner.tag not in _UNSEEN:
            if money and not is_number(text.text):
                found = [one or other for one, other in _MONEY.findall(text.text)]
            else:
                found = re.findall(_NUMBER, text.text)
            yield from ((_spelt(number), owner) for number in found)


def surroundings(element: Element, scope: Node) -> Node:
    if isinstance(scope, Element):
        return scope
    near = [element, *element.ancestors]
    return near[min(_NEAR, len(near) - 1)]


class Strikes:
    """Tells what is crossed out, as far as the pages' markup and their own styles show it."""

    def __init__(self, *pages: Node) -> None:
        self._styled: set[object] = set()
        for page in pages:
            for style in page.select("style"):
                for selector in _STRUCK_RULE.findall(style.text):
                    self._styled.update(select(selector.strip(), page))

    def covers(self, element: Element) -> bool:
        own = figures_of(element.text)
        for outer in (element, *element.ancestors):
            if not isinstance(outer, Element):
                break
            is_drawn = outer.tag in ("del", "s", "strike") or outer in self._styled
            if is_drawn or "line-through" in (outer.attr("style") or ""):
                return True
            # Around both prices, a name says nothing about either.
            if len(text := outer.text) > 60 or figures_of(text) != own:
                break
            names = " ".join(outer.attr(name) or "" for name in _NAMING_ATTRIBUTES)
            if says_old(f"{names} {text}") or re.match(r"\W*list\b", text, re.I):
                return True
        return False
