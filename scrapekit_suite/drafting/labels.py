"""Selectors that go by the words before a value ("ISBN:"), or that pick one text node."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from scrapekit_suite.core.html import Element, Node, Text
from scrapekit_suite.drafting import element_names as costs
from scrapekit_suite.drafting.element_names import Proposal, cost_of, css_string, xpath_string
from scrapekit_suite.drafting.elements import (
    UNSEEN_TAGS,
    children_of,
    link_around,
    upward,
    words_of,
)
from scrapekit_suite.drafting.spots import TEXT, Spot
from scrapekit_suite.languages.crawlfile.matches import text_of
from scrapekit_suite.languages.crawlfile.text import squeeze

# Words that are not surely a label may be a value of this page, such as its title.
_SURE_LABEL, _POSSIBLE_LABEL, _TEXT_POSITION = 11, 70, 40
_LONGEST_LABEL = 40
_NODES_SEARCHED = 40
_COLONS = (":", "\uff1a")
_LEADING_LABEL = re.compile(r"[^\W\d][^:\uff1a]{1,24}[:\uff1a](?!//|\d\d)")
_BY = frozenset("by from von par por door av".split())
_FILLED_TEXT = "text()[normalize-space()]"


class Label(NamedTuple):
    node: Text
    text: str
    is_sure: bool


def label_of(spot: Spot, scope: Node) -> Label | None:
    """The short text that stands directly before a value."""
    for node in islice(_nodes_before(spot.node, scope), _NODES_SEARCHED):
        owner = node.parent
        if not isinstance(node, Text) or not isinstance(owner, Element):
            continue
        if owner.tag in UNSEEN_TAGS or not re.search(r"\w", node.data):
            continue
        text = squeeze(node.data)
        if len(text) > _LONGEST_LABEL or not re.search(r"[^\W\d]", text):
            return None
        is_sure = _is_surely_a_label(text, node, spot)
        # A link before a value is another value, or an offer that only some pages make.
        is_link = link_around(owner, scope) not in (None, link_around(spot.element, scope))
        return Label(node, text, is_sure) if text[1:] and (is_sure or not is_link) else None
    return None


def leading_label(text: str) -> str | None:
    """The label in a text that holds its own.

    >>> leading_label("Genre: Racing"), leading_label("https://example.com")
    ('Genre:', None)
    """
    found = _LEADING_LABEL.match(text)
    return found[0] if found else None


def by_label(spot: Spot, scope: Node) -> Iterator[Proposal]:
    """Selectors to try. Not all of them reach the spot."""
    anywhere = ".//" if isinstance(scope, Element) else "//"
    element = spot.element
    own = None if spot.is_link or spot.attribute else leading_label(spot.value)
    if own:
        step = f"{element.tag}/text()" if spot.ending == TEXT else element.tag
        test = f"starts-with(normalize-space(), {xpath_string(own)})"
        yield Proposal(_POSSIBLE_LABEL, f"{anywhere}{step}[{test}]")
    label = label_of(spot, scope)
    if label is None or not isinstance(label.node.parent, Element):
        return
    cost = _SURE_LABEL if label.is_sure else _POSSIBLE_LABEL
    attribute = f"/@{spot.attribute}" if spot.attribute else ""
    target = _FILLED_TEXT if spot.ending == TEXT else element.tag
    # The label's branch and the value's branch are siblings under the element that holds both.
    around_value = [spot.node, *spot.node.ancestors]
    holder: Node = label.node
    while holder.parent is not None and holder.parent not in around_value:
        holder = holder.parent
    branch = next(outer for outer in around_value if outer.parent == holder.parent)
    holder_step = holder.tag if isinstance(holder, Element) else "text()"
    if text_of(holder).rstrip(": ") == label.text.rstrip(": "):
        if branch == spot.node:
            path = f"{target}[1]"
        else:
            assert isinstance(branch, Element)
            path = f"{branch.tag}[1]{'/' if spot.node.parent == branch else '//'}{target}"
        if spot.ending == TEXT and spot.number and branch != spot.node:
            path += f"[{spot.number + 1}]"
        start = f"{anywhere}{holder_step}[{has_text(holder.text)}]"
        yield Proposal(
            cost + (branch != spot.node), f"{start}/following-sibling::{path}{attribute}"
        )
        if isinstance(holder, Element) and isinstance(branch, Element):
            inner = "" if branch == element else f" {element.tag}"
            css = f"{holder.tag}:contains({css_string(label.text)}) + {branch.tag}{inner}"
            yield Proposal(cost + 4, css + spot.ending)
    # This one would also leave the row.
    if not isinstance(scope, Element):
        start = f"//text()[{has_text(label.node.data)}]"
        yield Proposal(cost + 15, f"{start}/following::{target}[1]{attribute}")


def by_text_node(spot: Spot, scope: Node) -> Iterator[Proposal]:
    """XPath for one of an element's text nodes, which CSS cannot count."""
    texts = [child for child in spot.element if isinstance(child, Text)]
    filled: list[Node] = [text for text in texts if text.data.strip(" \t\r\n")]
    steps = [f"{_FILLED_TEXT}[{filled.index(spot.node) + 1}]"]
    if spot.node == filled[-1] and spot.number:
        steps.append(f"{_FILLED_TEXT}[last()]")
    for cost, path in xpaths_to(spot.element, scope):
        yield from (Proposal(cost + _TEXT_POSITION, f"{path}/{step}") for step in steps)
    before = next((node for node in spot.node.previous_siblings if isinstance(node, Element)), None)
    if before is not None and before.tag != "br":
        for cost, path in xpaths_to(before, scope):
            after = f"{path}/following-sibling::{_FILLED_TEXT}[1]"
            yield Proposal(cost + _TEXT_POSITION - 5, after)


def xpaths_to(element: Element, scope: Node) -> Iterator[Proposal]:
    """Paths that start at the element or at one around it, which they name by id, class or tag."""
    anywhere = ".//" if isinstance(scope, Element) else "//"
    path, path_cost = "", 0
    for outer in upward(element, scope)[:8]:
        if outer == scope:
            yield Proposal(path_cost, f".{path}")
            return
        yield Proposal(path_cost + costs.BARE_TAG, f"{anywhere}{outer.tag}{path}")
        for name in ("itemprop", "id", "class"):
            if value := outer.attr(name):
                cost = max(cost_of(word, costs.CLASS) for word in value.split() or [""])
                step = f"{outer.tag}[@{name}={xpath_string(value)}]"
                yield Proposal(path_cost + cost, f"{anywhere}{step}{path}")
        same_tag = [sibling for sibling in children_of(outer.parent) if sibling.tag == outer.tag]
        position = f"[{same_tag.index(outer) + 1}]" if len(same_tag) > 1 else ""
        path = f"/{outer.tag}{position}{path}"
        path_cost += costs.GENERATED if position else 5


def has_text(written: str) -> str:
    """An XPath test for a text. `normalize-space` keeps no-break spaces, which `contains` skips."""
    text = squeeze(written)
    if re.sub(r"[ \t\r\n]+", " ", written).strip(" ") == text:
        return f"normalize-space()={xpath_string(text)}"
    longest = max(re.split(r"[^\S ]", written), key=lambda part: len(part.strip())).strip()
    return f"contains(., {xpath_string(longest)})"


def _is_surely_a_label(text: str, node: Text, spot: Spot) -> bool:
    if text.endswith(_COLONS) or text.lower() in _BY:
        return True
    if spot.ending == TEXT and spot.value.startswith(_COLONS):
        return True
    around_value = set(upward(spot.element))
    for outer in upward(node)[:3]:
        if outer in around_value:
            break
        if outer.tag in ("dt", "label") or "label" in words_of(outer)[-1:]:
            return True
        if outer.tag in ("th", "td") and outer.parent in around_value:
            cells = children_of(outer.parent)
            return outer.tag == "th" or (len(cells) == 2 and not re.search(r"\d", text))
    return False


def _nodes_before(node: Node, scope: Node) -> Iterator[Node]:
    """Nearest first, without leaving the scope."""
    for outer in (node, *node.ancestors):
        if outer == scope:
            return
        for sibling in outer.previous_siblings:
            pending = [sibling]
            while pending:
                last = pending.pop()
                yield last
                if isinstance(last, Element):
                    pending += last.children
