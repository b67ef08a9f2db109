"""The link that a match gives, as it is written."""

import re

from scrapekit_suite.core.html import Element, Node, parse_fragment
from scrapekit_suite.core.urls import resolve
from scrapekit_suite.languages.crawlfile.matches import Json, Match, element_of, node_of
from scrapekit_suite.languages.crawlfile.templates import select_shown

# Where scripts that load images late keep the real address.
_LAZY_SOURCES = "data-src data-lazy-src data-original data-lazy data-original-src data-echo".split()
_LAZY_SOURCE_SETS = ("data-srcset", "data-lazy-srcset")
_MEDIA = ", ".join(f"[{name}]" for name in ("src", "srcset", *_LAZY_SOURCES, *_LAZY_SOURCE_SETS))
_PLACEHOLDER = re.compile(
    r"^\s*(?:$|data:|about:|#)"
    r"|/(?:blank|spacer|pixel|1x1|transparent|placeholder|loading|lazy)[\w-]{0,12}\.\w+$"
)
_LEADS_NOWHERE = re.compile(r"\s*(?:$|#|javascript:|mailto:|tel:)", re.IGNORECASE)
# An address may hold commas: only one at its end, or after its size, separates.
_CANDIDATE = re.compile(r"[\s,]*+(\S+?)(?:,+(?=\s|$)|\s+(\d*\.?\d+)[wx][^,]*|(?=\s|$))")
_TWO_SIZES = re.compile(r"\s[\d.]+[wx]\s*,.+\s[\d.]+[wx]\s*$", re.DOTALL)


class SourceSet(str):
    """The value of a `srcset` attribute. As a link, it is the largest of its images."""

    __slots__ = ()


def link_in(match: Match, *, xml: bool = False, images: bool = True) -> str | None:
    """A text is its own link. An element gives its own, or else that of a descendant.

    Without `images`, a descendant counts only if it leads to a page.
    """
    if not xml and isinstance(match, Element) and (link := match.attr("href")) is not None:
        return link
    if isinstance(match, Json):
        return _link_in_text(match.value) if isinstance(match.value, str) else None
    if isinstance(match, str):
        link = _link_in_text(match)
    elif xml:
        return _link_in_xml(node_of(match), images)
    else:
        return _link_in_html(node_of(match), images)
    return _with_xml_base(link, element_of(match)) if xml else link


def _link_in_text(text: str) -> str | None:
    is_set = isinstance(text, SourceSet) or ("," in text and _TWO_SIZES.search(text[-2000:]))
    return _largest(text) if is_set else text


def _link_in_html(node: Node, images: bool) -> str | None:
    if isinstance(node, Element) and (source := _source_of(node)) is not None:
        return source
    # Such as the targets of a page's own links, of which a manual has thousands.
    if node.select_one("*") is None:
        return None
    links = [anchor.attr("href") or "" for anchor in select_shown(node, "a[href], area[href]")]
    for link in links:
        if not _LEADS_NOWHERE.match(link):
            return link
    media = select_shown(node, _MEDIA if images else "iframe, frame")
    # A picture's `source` elements are variants of its `img`.
    media.sort(key=lambda element: element.matches("picture > source, script"))
    links += (other.attr("href") or "" for other in select_shown(node, "[href]:not(svg *)"))
    return next(filter(None, map(_source_of, media)), links[0] if links else None)


def _source_of(element: Element) -> str | None:
    """The address of an image or other media, once it is loaded."""
    for name in _LAZY_SOURCES:
        lazy = element.attr(name)
        # Some hold only a flag, or a pattern such as `/a_{width}.jpg`.
        if lazy and ("/" in lazy or "." in lazy) and "{" not in lazy:
            return _link_in_text(lazy)
    for name in _LAZY_SOURCE_SETS:
        if lazy := element.attr(name):
            return _largest(lazy)
    source, source_set = element.attr("src"), element.attr("srcset")
    if source_set and (source is None or _PLACEHOLDER.search(source)):
        return _largest(source_set)
    return source


def _largest(source_set: str) -> str | None:
    sizes = {found[1]: float(found[2] or 1) for found in _CANDIDATE.finditer(source_set.strip())}
    return max(sizes, key=sizes.__getitem__, default=None)


def _link_in_xml(node: Node, images: bool) -> str | None:
    is_own = isinstance(node, Element) and node.matches("[href], [src]")
    # An entry of a feed has its page in `link`, which may come after links of other kinds.
    page_link = None if is_own else node.select_one("link:is(:not([rel]), [rel=alternate])")
    holder = node if is_own else page_link or node.select_one("[href], [src]") or node
    link = holder.attr("href", holder.attr("src")) if isinstance(holder, Element) else None
    if link is None:
        link = holder.text
        if "<" in link:
            link = _link_in_html(parse_fragment(link), images)
    return _with_xml_base(link, holder)


def _with_xml_base(link: str | None, node: Node | None) -> str | None:
    holder = node.closest(r"[xml\:base]") if node else None
    if not (holder and link and link.strip()):
        return link
    return resolve(holder.attr("xml:base"), link.strip()) or link
