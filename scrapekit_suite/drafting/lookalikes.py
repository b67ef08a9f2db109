"""Elements and selectors that give a recorded value only by coincidence."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.languages.crawlfile import markup

_ENDING = re.compile(r"::(?:text|attr\([^)]*\))|/(?:text\(\)|@[\w:-]+)$")
_MARGINS = frozenset("aside footer head header nav select".split())


def matched_by(written: str, scope: Node) -> list[Element]:
    """The elements that a selector takes its values from."""
    found = []
    with suppress(ValueError):
        query = markup.xpath if markup.is_xpath(written) else markup.css
        found = query(_ENDING.sub("", written))(scope)
    return [match for match in found if isinstance(match, Element)]


def was_bystander(element: Element, matched: list[Element], holders: Iterable[Element]) -> bool:
    """Whether it is one that held the value too, while the selector matched another."""
    around = {at for match in matched for at in (match, *match.ancestors)}
    others = (at for at in holders if at not in around and set(matched).isdisjoint(at.ancestors))
    return _kind(element) in set(map(_kind, others)) - set(map(_kind, matched))


def _kind(element: Element) -> tuple[str, ...]:
    if (classes := element.attr("class")) or not isinstance(parent := element.parent, Element):
        return element.tag, classes or ""
    return element.tag, parent.tag, parent.attr("class") or ""


def is_marginal(element: Element, scope: Node) -> bool:
    """In a menu, a banner or the like, which speak of other things than the page's own."""
    tags = []
    for at in (element, *element.ancestors):
        if at == scope or not isinstance(at, Element):
            break
        tags.append(at.tag)
    has_own_header = isinstance(scope, Element) or "article" in tags or "main" in tags
    return bool(_MARGINS.intersection(tags) - ({"header", "footer"} if has_own_header else set()))


def suits_one_page(css: str, values: Iterable[Any]) -> bool:
    """Whether it counts positions, or is named after a value of this very page.

    >>> [suits_one_page(css, ["Sold out"]) for css in ("p:nth-child(2)", ".sold-out", ".stock")]
    [True, True, False]
    """
    names = set(map(_letters, re.findall(r"[.#]([\w-]+)", css)))
    return ":nth-" in css or not names.isdisjoint(_letters(str(value)) for value in values)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
