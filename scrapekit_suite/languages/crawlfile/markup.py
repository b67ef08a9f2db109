"""CSS and XPath queries on a page's tree, with the meaning that parsel gives them."""

import re
from collections.abc import Callable
from math import isfinite
from typing import Any

from cssselect import SelectorError
from parsel.csstranslator import GenericTranslator, HTMLTranslator

from scrapekit_suite.core.html import Doctype, Document, Element, Node, XPath, parse_html
from scrapekit_suite.languages.crawlfile.matches import Computed, Match

Query = Callable[[Node], list[Match]]

MAX_SELECTOR_LENGTH = 10_000

_STRING = re.compile(r""" "[^"]*" | '[^']*' """, re.VERBOSE)
_CALL = re.compile(r"(?<![\w.-])(?:[\w-]+:)?[a-zA-Z][\w-]*(?=\s*\()")
_NOT_FUNCTIONS = {"and", "or", "div", "mod"}
_BLANK_PAGE = parse_html("")

_NAME = r"[a-zA-Z_][\w-]*+"
_COMPOUND = rf"(?:[.#]?{_NAME})(?:[.#]{_NAME})*+"
_CHAIN = rf"{_COMPOUND}(?:(?:\s*>\s*|\s+){_COMPOUND})*+"
_PLAIN = re.compile(rf"({_CHAIN}(?:\s*,\s*{_CHAIN})*+)|({_CHAIN})::attr\(([a-z][a-z0-9-]*)\)")


class _XmlTranslator(GenericTranslator):
    def xpath_direct_adjacent_combinator(self, left: Any, right: Any) -> Any:
        # cssselect's own spelling of `a + b` looks at every later sibling of each `a`.
        return left.join("/following-sibling::*[1]/self::", right)


class _HtmlTranslator(HTMLTranslator):
    xpath_direct_adjacent_combinator = _XmlTranslator.xpath_direct_adjacent_combinator


_AS_HTML, _AS_XML = _HtmlTranslator(), _XmlTranslator()


def is_xpath(text: str) -> bool:
    return text in (".", "..") or text.startswith(("/", "./", "../", "(", "@"))


def xpath(expression: str) -> Query:
    """Compile XPath 1.0, or raise ValueError."""
    try:
        compiled = XPath(
            expression,
            smart_strings="text()" in expression or "node()" in expression,
            # Any extension turns off the engine's shortcuts for long lists.
            extensions={(None, "has-class"): _has_class} if "has-class" in expression else None,
        )
        _check_names(expression)
        compiled(_BLANK_PAGE)
    except (ValueError, TypeError) as error:
        raise ValueError(f"bad XPath: {str(error).removeprefix('xpath: ')}") from None

    def query(node: Node) -> list[Match]:
        # As in parsel, a page's context is its html element.
        found = compiled(node.root or node if isinstance(node, Document) else node)
        if isinstance(found, list):
            return [match for match in found if not _is_blank_text_node(match)]
        if isinstance(found, float):
            number = int(found) if found.is_integer() else found
            return [Computed(number)] if isfinite(found) else []
        return [Computed(found)] if isinstance(found, bool) else [found] if found else []

    return query


def css(selector: str, *, xml: bool = False) -> Query:
    """Compile CSS with `::text` and `::attr(name)`, or raise ValueError."""
    try:
        general = xpath((_AS_XML if xml else _AS_HTML).css_to_xpath(selector))
    except (SelectorError, RecursionError) as error:
        raise ValueError(f"bad CSS selector: {error}") from None
    plain = _PLAIN.fullmatch(selector)
    if xml or not plain:
        return general
    elements, attribute = plain[1] or plain[2], plain[3]

    # The tree's own matcher is several times faster. It means the same for tags, classes and ids
    # on a whole page; in a row it would see the row's ancestors, and not the row.
    def query(node: Node) -> list[Match]:
        if not isinstance(node, Document) or _may_ignore_case(node):
            return general(node)
        found = node.select(elements)
        if attribute is None:
            return list(found)
        return [value for element in found if (value := element.attr(attribute)) is not None]

    return query


def _may_ignore_case(page: Document) -> bool:
    """Whether a browser might read the page in quirks mode, where `.a` matches `class="A"`."""
    first = page[0]
    if not isinstance(first, Doctype) or first.name != "html":
        return True
    return first.public_id is not None and "XHTML" not in first.public_id


def _is_blank_text_node(match: Node | str) -> bool:
    return isinstance(match, str) and getattr(match, "is_text", False) and not match.strip()


def _has_class(context: Any, *names: str) -> bool:
    node = context.context_node
    return isinstance(node, Element) and all(map(node.has_class, names))


def _check_names(expression: str) -> None:
    """Names in a predicate are looked up only when a page gets that far, so try them now."""
    code = _STRING.sub("''", expression)
    if "$" in code:
        raise ValueError("it has a variable")
    for name in set(_CALL.findall(code)) - _NOT_FUNCTIONS - {"has-class"}:
        try:
            _BLANK_PAGE.xpath(f"{name}()")
        except (ValueError, TypeError) as error:
            if re.search("unknown function|undefined namespace", str(error)):
                raise
