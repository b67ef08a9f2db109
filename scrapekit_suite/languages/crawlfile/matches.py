"""What a selector can match, and the text or link that each kind of match gives."""

import json
from collections.abc import Mapping
from typing import Any

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.languages.crawlfile.text import squeeze, text_inside


class Json:
    """A value that keeps its type and whitespace, unlike text from markup."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value


class JsonLd(Json):
    """From JSON-LD, where a single `.` in a number is always the decimal mark."""

    __slots__ = ()


class Computed(Json):
    """The number or boolean that an XPath function gave."""

    __slots__ = ()


class TableRow:
    __slots__ = ("cells", "columns", "element")

    def __init__(
        self, element: Element, cells: list[Element | None], columns: Mapping[str, int]
    ) -> None:
        self.element, self.cells, self.columns = element, cells, columns

    def cell(self, header: str) -> Element | None:
        index = self.columns.get(header, len(self.cells))
        return self.cells[index] if index < len(self.cells) else None


# A plain str is an attribute, a text node, or a piece of markup's text.
Match = Node | str | Json | TableRow


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def text_of(match: Match) -> str:
    if isinstance(match, Node):
        return squeeze(text_inside(match))
    if isinstance(match, Json):
        return "" if match.value is None else as_text(match.value)
    return squeeze(match if isinstance(match, str) else text_inside(match.element))


def raw_text_of(match: Match) -> str:
    if isinstance(match, Json):
        return text_of(match)
    # str() lets go of the tree that an XPath result remembers.
    return str(match) if isinstance(match, str) else text_inside(node_of(match), gap="")


def node_of(match: Node | TableRow) -> Node:
    return match.element if isinstance(match, TableRow) else match


def link_in(match: Match, *, xml: bool = False) -> str | None:
    """A text is its own link. An element gives its own or its first descendant's, as written."""
    if isinstance(match, Element) and (link := match.attr("href", match.attr("src"))) is not None:
        return link
    if isinstance(match, str):
        return match
    if isinstance(match, Json):
        return match.value if isinstance(match.value, str) else None
    if inner := node_of(match).select_one("[href], [src]"):
        return inner.attr("href", inner.attr("src"))
    return node_of(match).text if xml else None


def elements_of(matches: list[Match]) -> list[Match]:
    """A JSON array stands for its elements."""
    if not matches or not isinstance(matches[0], Json):
        return matches
    elements: list[Match] = []
    for match in matches:
        if isinstance(match, Json) and isinstance(match.value, list):
            elements += map(type(match), match.value)
        else:
            elements.append(match)
    return elements
