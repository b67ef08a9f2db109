"""`type: markdown`: a match as Markdown, with absolute links."""

from copy import deepcopy

from scrapekit_suite.core.html import Element, Node, parse_fragment
from scrapekit_suite.core.urls import WEB_SCHEMES
from scrapekit_suite.languages.crawlfile.link_text import link_in
from scrapekit_suite.languages.crawlfile.matches import Match, TableRow, node_of, raw_text_of
from scrapekit_suite.languages.crawlfile.reading import Reading

# A `javascript:` link would run wherever the Markdown is shown.
_LINK_SCHEMES = (*WEB_SCHEMES, "mailto:", "tel:", "ftp:")


def markdown_of(match: Match, reading: Reading) -> str | None:
    """Convert an element. A text, such as a JSON string or a feed's entry, is read as HTML."""
    root = _copy_of(match, reading)
    for anchor in root.select("a[href]"):
        url = _address(anchor.attr("href"), reading)
        if url:
            anchor.attrs["href"] = url
        else:
            anchor.unwrap()
    for image in root.select("img"):
        url = _address(link_in(image), reading)
        if url:
            image.attrs["src"] = url
        else:
            image.decompose()
    return root.to_markdown() or None


def _copy_of(match: Match, reading: Reading) -> Node:
    """Return a tree to change, since other fields still read the page's own."""
    if not isinstance(match, Node | TableRow):
        return parse_fragment(raw_text_of(match))
    node = node_of(match)
    if reading.is_xml:
        return parse_fragment(node.inner_html if node.select_one("*") else node.text)
    if not isinstance(node, Element):
        return deepcopy(node.select_one("body") or node)
    # On its own, a link or an image would give only what is inside it.
    holder = Element("div")
    holder.append(deepcopy(node))
    return holder


def _address(link: str | None, reading: Reading) -> str | None:
    link = (link or "").strip()
    url = reading.absolute(link) if link else None
    if url:
        return url if url.startswith(_LINK_SCHEMES) else None
    # A saved page with no address has nothing to resolve against, so its links stay as written.
    return None if reading.page.url or ":" in link.partition("/")[0] else link
