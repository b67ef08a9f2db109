"""Small questions about an element: what is around it, and whether a reader would notice it."""

import re
from itertools import takewhile

from scrapekit_suite.core.html import Element, Node, Text

UNSEEN_TAGS = frozenset("option script select style svg template textarea".split())
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

_MARGIN_TAGS = frozenset("aside footer head header nav select".split())
_MARGIN_ROLES = frozenset("banner complementary contentinfo dialog menu menubar navigation".split())
_MARGIN_WORDS = frozenset(
    "breadcrumb breadcrumbs carousel cookie dropdown facet facets filter filters footer menu modal "
    "nav navbar navigation pager pagination popular recommend recommendations recommended refine "
    "related sidebar slider submenu swiper trending".split()
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_HIDING_CLASS = re.compile(
    r"(?:(?:is|u|js)-)?hidden|hide|d-none|screen-reader-text|(?:\w+-)?(?:sr-only|visually-?hidden)"
)


def upward(node: Node, within: Node | None = None) -> list[Element]:
    """The node and the elements around it, nearest first, up to `within` and with it."""
    outside = within.parent if within is not None else None
    chain = takewhile(lambda outer: outer != outside, [node, *node.ancestors])
    return [outer for outer in chain if isinstance(outer, Element)]


def root_of(node: Node) -> Node:
    return [node, *node.ancestors][-1]


def children_of(node: Node | None) -> list[Element]:
    if node is None:
        return []
    return [child for child in node if isinstance(child, Element)]


def own_texts(element: Element) -> list[Text]:
    """The text nodes directly in an element, without the blank ones."""
    return [child for child in element if isinstance(child, Text) and child.data.strip()]


def classes_of(element: Element) -> list[str]:
    return (element.attr("class") or "").split()


def words_in(name: str) -> list[str]:
    """The words of a class, an id or a label, in lower case.

    >>> words_in("ProductCard_old-price")
    ['product', 'card', 'old', 'price']
    """
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*", name)]


def words_of(element: Element) -> list[str]:
    return words_in(f"{element.attr('class') or ''} {element.attr('id') or ''}")


def link_around(element: Element, within: Node | None = None) -> Element | None:
    links = (outer for outer in upward(element, within) if outer.tag == "a" and outer.attr("href"))
    return next(links, None)


def is_hidden(element: Element) -> bool:
    """Whether the element's own markup hides it."""
    if element.attr("hidden") is not None or _HIDING_STYLE.search(element.attr("style") or ""):
        return True
    classes = classes_of(element)
    if not any(map(_HIDING_CLASS.fullmatch, classes)):
        return False
    # `hidden md:block` and `d-none d-md-block` are shown on a wide screen.
    return not any(re.match(r"(?:d-)?(?:sm|md|lg|xl)[:-]", name) for name in classes)


def is_marginal(element: Element, scope: Node) -> bool:
    """Whether it is in a menu, a banner or the like, which are not about the page's subject."""
    around = [outer for outer in upward(element, scope) if outer != scope]
    tags = {outer.tag for outer in around}
    if isinstance(scope, Element) or "article" in tags or "main" in tags:
        tags -= {"header", "footer"}
    return bool(tags & _MARGIN_TAGS) or any(outer.attr("role") in _MARGIN_ROLES for outer in around)


def is_named_as_margin(element: Element) -> bool:
    """Whether a class or an id says that it is a menu, a sidebar or the like."""
    if element.tag in ("body", "html", "main"):
        return False
    names = [*classes_of(element), element.attr("id") or ""]
    # `has-sidebar` and `with-nav` describe what stands beside the element.
    own = (name for name in names if not re.search(r"(?i)(?:^|[-_])(?:has|with|no)[-_]", name))
    return any(not _MARGIN_WORDS.isdisjoint(words_in(name)) for name in own)


def is_no_content(element: Element) -> bool:
    """Whether it is hidden, a readers' comment, or a line of a form."""
    is_form_line = any(child.tag in ("input", "textarea") for child in children_of(element))
    is_form_line &= any(child.tag == "label" for child in children_of(element))
    is_comment = not {"comment", "comments"}.isdisjoint(words_of(element))
    return is_hidden(element) or is_form_line or is_comment
