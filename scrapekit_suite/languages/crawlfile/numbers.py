"""Reads numbers in text. What could be read in two ways is not read at all."""

import re

from scrapekit_suite.languages.crawlfile.locales import Locale
from scrapekit_suite.languages.crawlfile.scales import is_scaled
from scrapekit_suite.languages.crawlfile.signs import has_currency, is_negative
from scrapekit_suite.languages.crawlfile.text import EDGE

_MAX_LENGTH = 300

_NUMBER = re.compile(r"(?:(?<![\w.,])[.,])?\d+(?:[.,]\d+|[ '\u2019]\d{3}(?!\d))*")
_PLAIN_PRICE = re.compile(r"[$€£]?([0-9]{1,15})(\.[0-9][0-9])?")
# `19<sup>99</sup>` may be 19.99, and `<b>5</b> <b>100</b>` may be two numbers.
_DIGITS_APART = re.compile(
    rf"\d ?{EDGE} ?\d|\d[\u00b2\u00b3\u00b9\u2070-\u2079]|[\u00bc-\u00be\u2150-\u215e]"
)
_GROUPS = re.compile(r"(?!0)\d{1,3}(?:_\d{3})+")
_INDIAN_GROUPS = re.compile(r"(?!0)\d{1,2}(?:,\d{2})+,\d{3}")
_CLEANED = str.maketrans(
    "\u066b\u066c\uff0e\uff0c\uff08\uff09", ".,.,()", f"{EDGE}\u200b\u200e\u200f\u061c\u202a\u202c"
)
# How much of the text on each side of a number may bear on it.
_NEARBY = 40


def read_number(
    text: str, decimal_mark: str | None = None, locale: Locale | None = None
) -> int | float:
    """Read the one number in a text with single spaces, or raise ValueError.

    >>> read_number("ab 1.299,50 €"), read_number("1.299", ","), read_number("-$5")
    (1299.5, 1299, -5)
    """
    if plain := _PLAIN_PRICE.fullmatch(text):
        return float(plain[1] + plain[2]) if plain[2] else int(plain[1])
    if text == "#DIV/0!":
        raise ValueError("a spreadsheet's error")
    if _DIGITS_APART.search(text):
        raise ValueError("digits in several elements, raised digits, or a fraction")
    text = text.translate(_CLEANED)
    found = _NUMBER.search(text)
    if not found or _NUMBER.search(text, found.end()) or len(found[0]) > _MAX_LENGTH:
        raise ValueError("not exactly one number")
    before, after = text[: found.start()][-_NEARBY:], text[found.end() :][:_NEARBY]
    is_money = after.lstrip()[:1].isalpha() and has_currency(f"{before[-5:]} {after[:7]}")
    if is_scaled(before, after, locale, is_money=is_money):
        raise ValueError("a scale")
    whole, fraction = _split(found[0], decimal_mark)
    number = float(f"{whole}.{fraction}") if fraction else int(whole)
    return -number if is_negative(before, found[0], after) else number


def _split(digits: str, decimal_mark: str | None) -> tuple[str, str]:
    """The whole part without its grouping, and the fraction."""
    if digits.isdecimal():
        return digits, ""
    marks = re.findall(r"\D", digits)
    last = marks[-1]
    whole, _, fraction = digits.rpartition(last)
    if last not in ".," or marks.count(last) > 1:
        whole, fraction = digits, ""
    elif len(marks) == 1 and _GROUPS.fullmatch(f"{whole}_{fraction}"):
        if decimal_mark is None:
            raise ValueError("a mark that may be decimal or may group")
        if last != decimal_mark:
            whole, fraction = digits, ""
    grouping = set(re.findall(r"\D", whole))
    is_even = _GROUPS.fullmatch(re.sub(r"\D", "_", whole)) or _INDIAN_GROUPS.fullmatch(whole)
    if len(grouping) > 1 or (grouping and not is_even):
        raise ValueError("uneven groups")
    return re.sub(r"\D", "", whole), fraction
