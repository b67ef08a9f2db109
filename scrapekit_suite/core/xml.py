"""Parses XML as sites really write it."""

import re
from html import unescape
from typing import NamedTuple

from lxml import etree

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.html import Document, Element, parse_well_formed_xml
from scrapekit_suite.core.urls import resolve

_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:([A-Za-z]\w{0,40});|(?!#\w+;))", re.DOTALL)
_DECLARATION = re.compile(r"[\s\ufeff]*<\?xml[^>]*>")
XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


class ParsedXml(NamedTuple):
    """Names have no prefixes. An element that had one keeps it as an `xmlns:prefix` attribute."""

    tree: Document
    # Whether the text was whole and well formed.
    is_whole: bool
    # Each element that now shares a name with one of its host's own, and that host: in a feed,
    # `media:title` and the `item` that it stands in.
    namesakes: dict[Element, Element]


def with_ampersands_escaped(text: str) -> str:
    """Mend a bare `&`, or an entity of HTML's, which would cost the text after it."""
    declared = set(re.findall(r"<!ENTITY\s+(\w+)", text))

    def escaped(found: re.Match[str]) -> str:
        if found[0].startswith("<") or found[1] in declared:
            return found[0]
        known = unescape(found[0])
        if found[1] and not known.endswith(found[0][-2:]):
            return "".join(f"&#{ord(char)};" for char in known)
        return "&amp;" + found[0][1:]

    return _AMPERSAND.sub(escaped, text) if "&" in text else text


def parse_xml(text: str, url: str | None = None) -> ParsedXml:
    """Read as much of the text as can be read. Each `xml:base` becomes an absolute URL."""
    if declaration := _DECLARATION.match(text):
        text = text[declaration.end() :]
    parser = etree.XMLParser(recover=True, resolve_entities="internal", remove_pis=True)
    try:
        root = etree.fromstring(with_ampersands_escaped(text).encode(), parser)
    except etree.XMLSyntaxError:
        root = None
    if root is None:
        raise ExtractionError("not XML, though its content type says so", url)
    etree.strip_elements(root, etree.Entity, with_tail=False)
    elements = list(root.iter(etree.Element))
    hosts = _namesakes(elements)
    prefixes = {element: _prefix_of(element) for element in elements}
    for element in elements:
        _drop_namespaces(element, url)
    etree.cleanup_namespaces(root)
    tree = parse_well_formed_xml(etree.tostring(root, encoding="unicode"))
    twins = dict(zip(elements, tree.iter_elements(), strict=True))
    for element, prefix in prefixes.items():
        if prefix:
            twins[element].attrs[f"xmlns:{prefix[0]}"] = prefix[1]
    namesakes = {twins[element]: twins[host] for element, host in hosts.items()}
    return ParsedXml(tree, not parser.error_log.filter_from_fatals(), namesakes)


def _namesakes(elements: list[etree._Element]) -> dict[etree._Element, etree._Element]:
    """An element's host is its nearest ancestor from another namespace."""
    hosts = {}
    own_children = set()
    for element in elements:
        parent = element.getparent()
        if parent is None:
            continue
        if _namespace(element.tag) != _namespace(parent.tag):
            hosts[element] = parent
        else:
            own_children.add((parent.tag, _local(element.tag)))
            if parent in hosts:
                hosts[element] = hosts[parent]
    return {
        element: host
        for element, host in hosts.items()
        if (host.tag, _local(element.tag)) in own_children
    }


def _prefix_of(element: etree._Element) -> tuple[str, str] | None:
    """The prefix and its namespace. If it was never declared, it is still part of the tag."""
    namespace = _namespace(element.tag)
    if element.prefix:
        return element.prefix, namespace[1:-1]
    return (namespace[:-1], "") if re.fullmatch(r"[\w.-]+:", namespace) else None


def _drop_namespaces(element: etree._Element, url: str | None) -> None:
    element.tag = _local(element.tag)
    for name, value in element.items():
        if name == XML_BASE:
            bases = filter(None, (parent.get(name) for parent in element.iterancestors()))
            element.set(name, resolve(next(bases, url), value) or value)
        elif _local(name) != name:
            del element.attrib[name]
        element.set(_local(name), element.get(_local(name), value))


def _namespace(name: object) -> str:
    return str(name).removesuffix(_local(name))


def _local(name: object) -> str:
    return str(name).rpartition("}")[2].rpartition(":")[2]
