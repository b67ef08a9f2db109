"""Recognises elements and selectors that give a known value only by coincidence."""

import re
from collections.abc import Iterable
from typing import Any

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.elements import upward
from scrapekit_suite.drafting.spots import select_elements

_ENDING = re.compile(r"::(?:text|attr\([^)]*\))|/(?:text\(\)|@[\w:-]+)$")


def matched_by(written: str, scope: Node) -> list[Element]:
    """The elements that a selector takes its values from."""
    return select_elements(_ENDING.sub("", written), scope)


def was_bystander(element: Element, matched: list[Element], holders: Iterable[Element]) -> bool:
    """Whether it is one that held the value too, while the selector matched another."""
    around = {outer for match in matched for outer in upward(match)}
    others = (
        holder
        for holder in holders
        if holder not in around and set(matched).isdisjoint(holder.ancestors)
    )
    return _kind(element) in set(map(_kind, others)) - set(map(_kind, matched))


def is_named_after(css: str, values: Iterable[Any]) -> bool:
    """Whether a selector is named after a value of this very page, and so suits no other.

    >>> [is_named_after(css, ["Sold out"]) for css in (".sold-out", ".stock")]
    [True, False]
    """
    names = set(map(_letters, re.findall(r"[.#]([\w-]+)", css)))
    return not names.isdisjoint(_letters(str(value)) for value in values)


def _kind(element: Element) -> tuple[str, ...]:
    classes, parent = element.attr("class"), element.parent
    if classes or not isinstance(parent, Element):
        return element.tag, classes or ""
    return element.tag, parent.tag, parent.attr("class") or ""


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
