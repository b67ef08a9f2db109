"""CSS and XPath queries on a page's tree."""

import re
from copy import deepcopy
from functools import cache
from math import isfinite
from typing import Any

from scrapekit_suite.core.html import Document, Element, Node, XPath, parse_html
from scrapekit_suite.languages.crawlfile.css import compile_css
from scrapekit_suite.languages.crawlfile.matches import Computed, Match, Query, is_blank_text_node
from scrapekit_suite.languages.crawlfile.templates import unasked_templates, without_content_of

MAX_SELECTOR_LENGTH = 10_000

_STRING = re.compile(r""" "[^"]*" | '[^']*' """, re.VERBOSE)
_CALL = re.compile(r"(?<![\w.-])(?:[\w-]+:)?[a-zA-Z][\w-]*(?=\s*\()")
_NOT_FUNCTIONS = {"and", "or", "div", "mod"}
_BLANK_PAGE = parse_html("")


def is_xpath(text: str) -> bool:
    return text in (".", "..") or text.startswith(("/", "./", "../", "(", "@"))


def css(selector: str, *, xml: bool = False) -> Query:
    """Compile CSS with `::text` and `::attr(name)`, or raise ValueError."""
    return compile_css(selector, xml=xml)


def xpath(expression: str, *, xml: bool = False) -> Query:
    """Compile XPath 1.0, or raise ValueError."""
    try:
        compiled = _compile(expression, xml or "text()" in expression or "node()" in expression)
        _check_names(expression)
        is_path = isinstance(compiled(_BLANK_PAGE), list)
    except (ValueError, TypeError) as error:
        raise ValueError(f"bad XPath: {str(error).removeprefix('xpath: ')}") from None
    sees_templates = xml or "template" in _STRING.sub("", expression)
    # `count(//li)` and `(//li)[1]` would count what is in a template.
    counts = not is_path or expression.startswith("(")
    with_parents = cache(lambda: _compile(expression, smart_strings=True))

    def query(node: Node) -> list[Match]:
        templates = [] if sees_templates else unasked_templates(node)
        if not templates:
            return _matches(compiled, node)
        if counts and ".." not in expression and "::" not in expression:
            return _matches(compiled, _with_empty_templates(node))
        return without_content_of(templates, _matches(with_parents(), node))

    return query


def _compile(expression: str, smart_strings: bool) -> XPath:
    # Any extension turns off the engine's shortcuts for long lists.
    extensions: Any = {(None, "has-class"): _has_class} if "has-class" in expression else None
    return XPath(expression, smart_strings=smart_strings, extensions=extensions)


def _matches(compiled: XPath, node: Node) -> list[Match]:
    # As in parsel, a page's context is its html element.
    found = compiled(node.root or node if isinstance(node, Document) else node)
    if isinstance(found, list):
        return [match for match in found if not is_blank_text_node(match)]
    if isinstance(found, float):
        number = int(found) if found.is_integer() else found
        return [Computed(number)] if isfinite(found) else []
    if isinstance(found, bool):
        return [Computed(found)]
    return [found] if found else []


def _with_empty_templates(node: Node) -> Node:
    copy = deepcopy(node)
    for template in unasked_templates(copy):
        template.clear()
    return copy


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
