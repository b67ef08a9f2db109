"""Keeps the content of `template` elements out of matches, since a browser does not show it."""

from collections.abc import Sequence
from typing import TypeVar

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.languages.crawlfile.matches import Match, element_of

_M = TypeVar("_M", bound=Match)

# A declarative shadow root is shown.
_SHOWN = "[shadowrootmode]"


def unasked_templates(node: Node, asked: Sequence[str] = ()) -> list[Element]:
    """The templates below a node, but for those that match one of the selectors."""
    return node.select(f"template:not({','.join([_SHOWN, *asked])})")


def without_content_of(templates: list[Element], matches: list[_M]) -> list[_M]:
    hidden = set(templates)

    def is_shown(match: Match) -> bool:
        element = element_of(match)
        return element is None or hidden.isdisjoint(element.ancestors)

    return list(filter(is_shown, matches)) if hidden else matches


def select_shown(node: Node, selector: str) -> list[Element]:
    return without_content_of(unasked_templates(node), node.select(selector))
