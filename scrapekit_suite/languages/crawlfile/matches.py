"""What a selector can match, and the text that each kind of match gives."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.languages.crawlfile.jsontext import unpacked
from scrapekit_suite.languages.crawlfile.text import squeeze, text_inside


class Json:
    """A value that keeps its type and whitespace, unlike text from markup."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value


class JsonLd(Json):
    """From JSON-LD or a workbook, where a single `.` in a number is always the decimal mark."""

    __slots__ = ()


class Microdata(Json):
    """From microdata, whose attributes hold numbers as JSON-LD does, and whose texts do not."""

    __slots__ = ()


class Computed(Json):
    """The number or boolean that an XPath function gave."""

    __slots__ = ()


class TableRow:
    """A data row. `names` has one for each column, and `columns` every text that stands for one."""

    __slots__ = ("cells", "columns", "element", "names")

    def __init__(
        self,
        element: Element,
        cells: list[Element | None],
        names: Sequence[str],
        columns: Mapping[str, int],
    ) -> None:
        self.element, self.cells, self.names, self.columns = element, cells, names, columns

    def cell(self, header: str) -> Element | None:
        name = header if header in self.columns else header.casefold()
        index = self.columns.get(name, len(self.cells))
        return self.cells[index] if index < len(self.cells) else None


# A plain str is an attribute, a text node, or a piece of markup's text.
Match = Node | str | Json | TableRow
Query = Callable[[Node], list[Match]]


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


def element_of(match: Match) -> Node | None:
    """The node that a match is, or that it is a text or an attribute of, if that is known."""
    if isinstance(match, Node | TableRow):
        return node_of(match)
    parent: Node | None = match.getparent() if hasattr(match, "getparent") else None
    return parent


def is_blank_text_node(match: Node | str) -> bool:
    return isinstance(match, str) and getattr(match, "is_text", False) and not match.strip()


def elements_of(matches: list[Match]) -> list[Match]:
    """Replace each JSON array by its elements, even if it is written in a string."""
    if not matches or not isinstance(matches[0], Json):
        return matches
    elements: list[Match] = []
    for match in matches:
        if isinstance(match, Json):
            value = unpacked(match.value)
            elements += map(type(match), value if isinstance(value, list) else [value])
        else:
            elements.append(match)
    return elements
