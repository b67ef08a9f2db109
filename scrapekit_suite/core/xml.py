"""XML as sites really write it."""

import re
from html import unescape
from typing import TYPE_CHECKING

from lxml import etree

from scrapekit_suite.core.errors import ExtractionError

if TYPE_CHECKING:
    from scrapekit_suite.core.html import Document

_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:([A-Za-z]\w{0,40});|(?!#\w+;))", re.DOTALL)
_DECLARATION = re.compile(r"\s*<\?xml[^>]*>")


def with_ampersands_escaped(text: str) -> str:
    """A bare `&`, or an entity of HTML's, would cost the text after it."""
    declared = set(re.findall(r"<!ENTITY\s+(\w+)", text))

    def escaped(found: re.Match[str]) -> str:
        if found[0].startswith("<") or found[1] in declared:
            return found[0]
        if found[1] and not (known := unescape(found[0])).endswith(found[0][-2:]):
            return "".join(f"&#{ord(char)};" for char in known)
        return "&amp;" + found[0][1:]

    return _AMPERSAND.sub(escaped, text) if "&" in text else text


def parse_xml(text: str, url: str | None = None) -> tuple["Document", bool]:
    """The tree, without namespaces, and whether the text was whole and well formed."""
    from scrapekit_suite.core.html import parse_well_formed_xml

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
    for element in root.iter(etree.Element):
        element.tag = _local(element.tag)
        for name in [name for name in element.attrib if _local(name) != name]:
            value = element.attrib.pop(name)
            element.set(_local(name), element.get(_local(name), value))
    etree.cleanup_namespaces(root)
    # The same kind of tree as for HTML, so that one engine runs every selector.
    tree = parse_well_formed_xml(etree.tostring(root, encoding="unicode"))
    return tree, not parser.error_log.filter_from_fatals()


def _local(name: object) -> str:
    return str(name).rpartition("}")[2].rpartition(":")[2]
