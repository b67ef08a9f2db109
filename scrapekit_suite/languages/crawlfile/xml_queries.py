"""What a selector means in XML: names that two namespaces share, and HTML in an element's text."""

import re
from collections.abc import Callable, Mapping
from copy import deepcopy

from scrapekit_suite.core.html import Document, Element, Node, parse_fragment
from scrapekit_suite.languages.crawlfile import markup
from scrapekit_suite.languages.crawlfile.matches import Match, element_of

# A prefix or an attribute tells the namesakes apart, as in `media|title` and `link[rel=next]`.
_IS_SPECIFIC = re.compile(r"@|::attr|\w\|\w|\\:|\[\s*[A-Za-z][\w-]*\s*[\]=~|^$*]")
_HTML_TAG = re.compile(r"<[A-Za-z][^<>]*>")

XmlQuery = Callable[[Node, Mapping[Element, Element]], list[Match]]


def xml_query(selector: str, is_xpath: bool) -> XmlQuery:
    """The query takes a context, and `ParsedXml.namesakes`."""
    select = markup.xpath(selector, xml=True) if is_xpath else markup.css(selector, xml=True)
    names = frozenset(re.findall(r"[A-Za-z_][\w-]*", selector))
    is_specific = _IS_SPECIFIC.search(selector) is not None

    def query(node: Node, namesakes: Mapping[Element, Element]) -> list[Match]:
        found = select(node)
        if namesakes and not is_specific:
            found = [match for match in found if _is_meant(match, node, names, namesakes)]
        if not found and (expanded := _with_html_parsed(node, names)):
            return select(expanded)
        return found

    return query


def _is_meant(
    match: Match, context: Node, names: frozenset[str], namesakes: Mapping[Element, Element]
) -> bool:
    """`title` is an item's own. It is `media:title` only by way of, say, `media:group`."""
    element = element_of(match)
    if not isinstance(element, Element) or element not in namesakes or element == context:
        return True
    for ancestor in element.ancestors:
        if ancestor == namesakes[element]:
            break
        if ancestor == context or (isinstance(ancestor, Element) and ancestor.tag in names):
            return True
    return False


def _with_html_parsed(node: Node, names: frozenset[str]) -> Node | None:
    """A copy in which the context, or an element that the selector names, holds its HTML parsed.

    Other elements keep their text, or an item without a `title` would get one from its content.
    """
    if not isinstance(node, Element | Document) or not _holders_of_html(node, names):
        return None
    copy = deepcopy(node)
    for holder in _holders_of_html(copy, names):
        content = list(parse_fragment(holder.text))
        holder.clear()
        holder.extend(content)
    base = node.closest(r"[xml\:base]")
    if base and isinstance(copy, Element):
        copy.attrs["xml:base"] = base.attr("xml:base")
    return copy


def _holders_of_html(node: Node, names: frozenset[str]) -> list[Element]:
    named = [element for element in node.iter_elements() if element.tag in names]
    return [
        element
        for element in (node, *named)
        if isinstance(element, Element)
        and not element.select_one("*")
        and _HTML_TAG.search(element.text)
    ]
