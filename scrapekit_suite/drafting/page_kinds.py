"""Tells a page that is a list from one that is about one thing, and only shows a list too."""

import re
from itertools import islice

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.elements import (
    HEADINGS,
    children_of,
    is_hidden,
    is_marginal,
    is_named_as_margin,
    upward,
    words_of,
)
from scrapekit_suite.drafting.page_rules import subject_of
from scrapekit_suite.drafting.rows import Lists, Rows

_ASIDE = re.compile(r"related|similar|also|recommend|comment|review|recently", re.IGNORECASE)
_ONE_THING = re.compile(r"(?:product|item|movie|book|restaurant)$")
_LONG_LIST = 8
_LEAST_LIKENESS = 0.6
_MOSTLY = 0.9


def is_main_list(rows: Rows, lists: Lists, has_pager: bool) -> bool:
    """Whether the page is about these rows."""
    if has_pager and len(rows) >= _LONG_LIST and not _is_aside(rows, lists.root):
        return True
    if _declares_a_subject(lists.root) or _is_aside(rows, lists.root):
        return False
    # The blocks of a page's layout are siblings too, but they are not alike.
    if lists.likeness(rows) < _LEAST_LIKENESS:
        return False
    if sum(bool(row.select_one("h1")) for row in rows) == 1:
        return False
    # Paragraphs and labelled values are about one thing.
    are_labelled = all(row.select_one("th") and len(children_of(row)) == 2 for row in rows)
    if rows[0].tag in ("p", "dd") and not rows[0].select_one("a[href]"):
        return False
    if are_labelled or (len(rows) < 3 and not rows[0].select_one("a[href]")):
        return False
    size = sum(lists.contents[row].size for row in rows)
    return size > _other_text(rows, lists) * (0.8 if len(rows) >= _LONG_LIST else 1.5)


def _declares_a_subject(root: Node) -> bool:
    kind = root.select_one('[property="og:type"]')
    if kind and _ONE_THING.search(kind.attr("content") or ""):
        return True
    return len(root.select("[itemtype$=Product]")) == 1 or subject_of(root) is not None


def _is_aside(rows: Rows, root: Node) -> bool:
    names = [
        word for outer in upward(rows[0])[1:4] if outer.tag != "body" for word in words_of(outer)
    ]
    before = (node for node in islice(rows[0].preceding, 12) if isinstance(node, Element))
    heading = next((element for element in before if element.tag in HEADINGS), None)
    if heading and heading.tag != "h1":
        names.append(heading.text)
    is_margin = is_marginal(rows[0], root) or all(map(_holds_only_menus, rows))
    return is_margin or bool(_ASIDE.search(" ".join(names)))


def _holds_only_menus(row: Element) -> bool:
    menus = row.select("nav, [role=navigation]")
    in_menus = sum(len("".join(menu.text.split())) for menu in menus)
    return in_menus > _MOSTLY * len("".join(row.text.split()))


def _other_text(rows: Rows, lists: Lists) -> int:
    """The number of characters that are in neither the rows, nor links, nor the margins."""
    own, holders = set(rows), {outer for row in rows for outer in row.ancestors}
    size, pending = 0, lists.root.select("body")
    while pending:
        element = pending.pop()
        is_left_out = element.tag in ("a", "aside", "footer", "header", "nav") or is_hidden(element)
        if element in own or (
            element not in holders and (is_left_out or is_named_as_margin(element))
        ):
            continue
        if lists.contents[element].size:
            inner = children_of(element)
            size += lists.contents[element].size - sum(
                lists.contents[child].size for child in inner
            )
            pending += inner
    return size
