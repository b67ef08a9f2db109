"""CSS with the meaning that it has in a browser, and with `::text` and `::attr(name)`."""

from collections.abc import Callable
from functools import cache
from typing import Any

from scrapekit_suite.core.html import Document, Element, Node, XPath, check_css
from scrapekit_suite.languages.crawlfile.css_syntax import Chain, joined, parse_css
from scrapekit_suite.languages.crawlfile.css_xpath import (
    needs_xpath,
    select_by_xpath,
    xpath_literal,
)
from scrapekit_suite.languages.crawlfile.matches import Query, is_blank_text_node
from scrapekit_suite.languages.crawlfile.templates import unasked_templates, without_content_of

_Select = Callable[[Node], list[Element]]

_IN_ROW = ":is(:scope, :scope *)"
_NAMING = ("type", "class", "id", "attribute")


def compile_css(selector: str, *, xml: bool = False) -> Query:
    """Raises ValueError."""
    try:
        chains = parse_css(selector, xml=xml)
        for chain in chains:
            check_css("".join("[a]" if kind == "contains" else text for kind, text in chain.parts))
        return _query(chains, xml)
    except ValueError as error:
        raise ValueError(f"bad CSS selector: {error}") from None


def _query(chains: list[Chain], xml: bool) -> Query:
    asked = _asked_templates(chains)
    first = chains[0]
    is_uniform = all(chain.ending == first.ending and not chain.is_deep for chain in chains)
    attribute = first.ending.argument if first.ending and "(" in first.ending.text else None
    # A match in XML must know its element, for the sake of namespaces and `xml:base`.
    is_plain = is_uniform and (first.ending is None or (attribute is not None and not xml))
    select: Callable[[Node], list[Any]] = (
        _elements(chains, xml) if is_plain else _with_endings(chains, xml)
    )

    def query(node: Node) -> list[Any]:
        found = select(node)
        if found and not xml and node.select_one("template"):
            found = without_content_of(unasked_templates(node, asked), found)
        if is_plain and attribute is not None:
            return [value for element in found if (value := element.attr(attribute)) is not None]
        return found

    return query


def _elements(chains: list[Chain], xml: bool) -> _Select:
    if any(needs_xpath(part, xml=xml) for chain in chains for part in chain.parts):
        by_xpath = select_by_xpath(chains, xml=xml)
        return lambda node: by_xpath(node.root or node if isinstance(node, Document) else node)
    on_page = ",".join(chain.text for chain in chains)
    in_row = ",".join(map(_starting_in_row, chains))
    # The matcher gives only descendants, but `dt + dd` leads from a row to its sibling.
    may_leave_row = any(sign in ("+", "~") for chain in chains for sign, _ in chain.steps()[1:2])
    by_xpath_later = cache(lambda: select_by_xpath(chains, xml=xml))

    def select(node: Node) -> list[Element]:
        if not isinstance(node, Element):
            return node.select(on_page)
        if may_leave_row:
            return by_xpath_later()(node)
        found = node.select(in_row)
        return [node, *found] if node.matches(in_row) else found

    return select


def _starting_in_row(chain: Chain) -> str:
    """Left to itself, the matcher would also look among the row's ancestors."""
    (_, first), *rest = chain.steps()
    if not rest:
        return chain.text
    return joined(first) + _IN_ROW + "".join(sign + joined(parts) for sign, parts in rest)


def _with_endings(chains: list[Chain], xml: bool) -> Query:
    """XPath puts elements, text nodes and attributes in the page's order."""
    selects = {f"found{index}": _elements([chain], xml) for index, chain in enumerate(chains)}
    paths = (f"${name}{_path_of(chain, xml)}" for name, chain in zip(selects, chains, strict=True))
    compiled: Any = XPath(" | ".join(paths), smart_strings=True)

    def query(node: Node) -> list[Any]:
        found = compiled(node, **{name: select(node) for name, select in selects.items()})
        return [match for match in found if not is_blank_text_node(match)]

    return query


def _path_of(chain: Chain, xml: bool) -> str:
    if chain.ending is None:
        return ""
    path = "/descendant-or-self::*" if chain.is_deep else ""
    if "(" not in chain.ending.text:
        return f"{path}/text()"
    name = chain.ending.argument
    spellings = {name} if xml else {name, name.lower()}
    return f"{path}/@*[{' or '.join(f'name() = {xpath_literal(each)}' for each in spellings)}]"


def _asked_templates(chains: list[Chain]) -> list[str]:
    """A selector asks for a template's content if it names the template, as `#row li` may."""
    asked = []
    for chain in chains:
        steps = chain.steps()
        for _, parts in steps if chain.is_deep else steps[:-1]:
            end = next((i for i, part in enumerate(parts) if part.kind not in _NAMING), None)
            asked.append(joined(parts[:end]))
    return [compound for compound in asked if compound not in ("", "*")]
