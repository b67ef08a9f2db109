"""A drafted field: its name, its type, and how a crawl file writes it."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.element_names import MEANING_ATTRIBUTES, meaningful_classes
from scrapekit_suite.drafting.elements import HEADINGS, children_of, upward, words_in
from scrapekit_suite.drafting.labels import label_of
from scrapekit_suite.drafting.prices import (
    currencies_in,
    is_beside_a_currency,
    is_currency,
    is_money,
    is_number,
    says_old,
)
from scrapekit_suite.drafting.spots import Spot
from scrapekit_suite.languages.crawlfile.dates import read_moment
from scrapekit_suite.languages.crawlfile.locales import locale_named
from scrapekit_suite.languages.crawlfile.markup import is_xpath
from scrapekit_suite.languages.crawlfile.matches import text_of
from scrapekit_suite.languages.crawlfile.numbers import read_number

_NAMES_BY_TAG = {"img": "image", "time": "date", "title": "title", "address": "address"}
_NAMES_BY_TAG |= dict.fromkeys(HEADINGS, "title")
# Where a class has one of these words, the word alone is the name.
_GOOD_NAMES = (
    "title name author brand sku price rating category tags date description summary excerpt "
    "location stock".split()
)
_EMPTY_WORDS = frozenset(
    "a body box card col container content entry field info inner item js link links list listing "
    "main post product result results row search span text value wrap wrapper".split()
)
# Digits that name a thing, and are not an amount.
_CODES = frozenset("code ean gtin id isbn mpn phone postcode sku tel upc version zip".split())
# What a shop shows on some days, and on others for no product at all.
_PASSING = frozenset("badge coupon deal discount promo promotion sale save saving savings".split())
_LONGEST_DATE = 45


@dataclass
class DraftedField:
    name: str
    # Its keys in a crawl file, such as `css`, `re` and `type`.
    keys: dict[str, Any]
    # What it gives in the rows that it was drafted from, as text.
    values: Sequence[str] = field(default_factory=list)
    doubt: str | None = None

    @property
    def selector(self) -> str:
        """Of a field on markup."""
        return str(self.keys.get("css") or self.keys.get("xpath") or self.keys["each"])

    @property
    def may_be_missing(self) -> bool:
        """Whether a healthy run might find it in no item."""
        words = words_in(self.name)
        if not _PASSING.isdisjoint(words) or ("price" in words and says_old(self.name)):
            return True
        return sum(map(bool, self.values)) * 2 < len(self.values)

    @property
    def written(self) -> Any:
        """A selector on its own is written as text."""
        if len(self.keys) == 1 and set(self.keys) <= {"css", "xpath", "json"}:
            return next(iter(self.keys.values()))
        return self.keys


def selector_keys(selector: str) -> dict[str, Any]:
    return {"xpath" if is_xpath(selector) else "css": selector}


def free_name(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}_{number}" for number in count(2))
    return next(free for free in chain([name], numbered) if free not in taken)


def as_name(text: str, from_end: bool = False) -> str:
    """A field's name from a label or a key. Of a long path, the last words say the most.

    >>> as_name("Unit price:"), as_name("datePublished"), as_name("ISBN-13")
    ('unit_price', 'date_published', 'isbn_13')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    words = re.findall(r"[^\W_]+", spaced.lower())
    return "_".join(words[-4:] if from_end else words[:4])


def name_for(spot: Spot, scope: Node, selector: str = "") -> str:
    """A name from the spot's markup. The label and the class that `selector` uses come first."""
    element = spot.element
    # Its class or its label may say "price", but the amount stands beside it.
    if is_currency(spot.value) and not spot.value.isalpha():
        return "currency"
    if spot.is_link:
        return "image" if element.tag == "img" else "url"
    if spot.attribute == "alt":
        return "alt"
    around = [outer for outer in upward(element, scope)[:3] if outer == element or outer != scope]
    wrappers = [same.element for same in spot.with_wrappers(scope)]
    marks = [element.attr(name) for name in ("itemprop", "property", "name")]
    names = [*marks, _header_of(element), _label_name(spot, scope, selector)]
    if (is_money(spot.value) and len(spot.value) < 20) or is_beside_a_currency(spot):
        names.append("price")
    names += [_NAMES_BY_TAG.get(same.tag) for same in wrappers]
    for outer in around:
        marks = [*map(outer.attr, MEANING_ATTRIBUTES), *meaningful_classes(outer)]
        used_first = sorted(filter(None, marks), key=lambda mark: mark not in selector)
        names += map(_name_in, used_first)
    names.append("button" if element.tag == "button" else None)
    return next(filter(None, (as_name(name) for name in names if name)), "text")


def type_keys(name: str, values: Sequence[str], language: str | None = None) -> dict[str, Any]:
    """The `type` that reads all of a field's values, with a `locale` if it needs one.

    >>> type_keys("price", ["$1,299", "$5.50"]), type_keys("zip", ["10115"])
    ({'type': 'number', 'locale': 'en'}, {})
    """
    filled = [value for value in values if value]
    if not filled or not _CODES.isdisjoint(words_in(name)) or max(map(len, filled)) > _LONGEST_DATE:
        return {}
    if all(re.search(r"\d{4}", value) for value in filled):
        has_time = all(re.search(r"\d:\d\d", value) for value in filled)
        for locale in (None, language):
            if _all_read(filled, _date_reader(locale, has_time)):
                return _with_locale("datetime" if has_time else "date", locale)
    are_prices = all(is_money(value) and len(words_in(value)) <= 2 for value in filled)
    # As bare numbers, amounts in several currencies could not be told apart.
    are_prices &= len({sign for value in filled for sign in currencies_in(value)}) < 2
    are_numbers = all(
        is_number(value.lstrip("-")) and not re.match(r"0\d", value) for value in filled
    )
    if are_prices or are_numbers:
        kind = "integer" if all(value.isdecimal() for value in filled) else "number"
        for locale in (None, _locale_by_marks(filled) or language):
            if _all_read(filled, _number_reader(locale)):
                return _with_locale(kind, locale)
    return {}


def language_of(root: Node) -> str | None:
    """The page's `lang`, if it names a locale."""
    top = root.select_one("html[lang]")
    language = (top.attr("lang") or "").strip() if top else ""
    return language if language and _all_read([language], locale_named) else None


def _with_locale(kind: str, locale: str | None) -> dict[str, Any]:
    return {"type": kind, "locale": locale} if locale else {"type": kind}


def _date_reader(locale: str | None, with_time: bool) -> Callable[[str], object]:
    named = locale_named(locale) if locale else None
    return lambda text: read_moment(text, named, None, with_time=with_time)


def _number_reader(locale: str | None) -> Callable[[str], object]:
    mark = locale_named(locale).decimal_mark if locale else None
    return lambda text: read_number(text, mark)


def _all_read(values: Sequence[str], read: Callable[[str], object]) -> bool:
    try:
        for value in values:
            read(value)
    except ValueError:
        return False
    return True


def _locale_by_marks(values: Sequence[str]) -> str | None:
    """Cents in one value show which mark is the decimal one in all."""
    marks = {mark for value in values for mark in re.findall(r"\d([.,])\d\d?(?!\d)", value)}
    return {".": "en", ",": "de"}[marks.pop()] if len(marks) == 1 else None


def _label_name(spot: Spot, scope: Node, selector: str) -> str | None:
    label = label_of(spot, scope)
    if label is None or not label.is_sure:
        return None
    if label.text.lower() == "by":
        return "author"
    # An element that looks like a label may be a value of this row, such as a tag.
    holds_in_other_rows = not selector or label.text in selector or label.text.endswith(":")
    return label.text if holds_in_other_rows else None


def _name_in(mark: str) -> str:
    words = words_in(mark)
    good = next((word for word in reversed(words) if word in _GOOD_NAMES), None)
    return good or " ".join([word for word in words if word not in _EMPTY_WORDS][-2:])


def _header_of(element: Element) -> str | None:
    """The heading above the table cell that an element is in."""
    cell = element.closest("td")
    table = cell.closest("table") if cell else None
    if cell is None or table is None:
        return None
    column = children_of(cell.parent).index(cell)
    header = table.select_one(f"tr:first-child:not(:has(td)) > th:nth-child({column + 1})")
    return text_of(header) if header else None
