"""Short selectors for a value or for rows, the likeliest to outlive a redesign first.

Every candidate is tried as a crawl file would run it, so a guess can be poor but never wrong.
"""

import heapq
from collections.abc import Iterator, Sequence
from itertools import islice

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.element_names import (
    AMBIGUOUS,
    LOOKS,
    MOST_NAMES,
    POSITION,
    TAG,
    Proposal,
    identifier,
    names_of,
    shared_names,
)
from scrapekit_suite.drafting.elements import children_of, root_of, upward
from scrapekit_suite.drafting.labels import by_label, by_text_node
from scrapekit_suite.drafting.spots import TEXT, Spot, select, select_elements

_MOST_ANCESTORS = 8
_ROWS_COMPARED = 200


def proposals_for(spot: Spot, scope: Node) -> Iterator[Proposal]:
    """Selectors whose first match in `scope`, a row or a whole page, is the spot."""
    element = spot.element
    plain = set()
    if not spot.number:
        plain = {*css_names(element, scope), *_by_position(element, scope)}
    waiting = [(cost, len(css), css + spot.ending, css, False) for cost, css in plain]
    others = [*by_label(spot, scope), *(by_text_node(spot, scope) if spot.ending == TEXT else ())]
    waiting += [(cost, len(selector), selector, "", False) for cost, selector in others]
    heapq.heapify(waiting)
    tried, wanted = set(), spot.value if spot.ending else element
    while waiting:
        cost, length, selector, css, is_checked = heapq.heappop(waiting)
        if is_checked:
            yield Proposal(cost, selector)
        elif selector not in tried:
            tried.add(selector)
            if css and _may_match(css, scope)[:1] not in ([element], [None]):
                continue
            found = select(css or selector, scope)
            if css and found[:1] != [element]:
                continue
            if css or (found and (spot.read(found[0]) if spot.ending else found[0]) == wanted):
                cost += AMBIGUOUS * (len(found) > 1)
                heapq.heappush(waiting, (cost, length, selector, css, True))
    path = _path(element, scope)
    if not spot.number and select(path, scope)[:1] == [element]:
        yield Proposal(2 * POSITION, path + spot.ending)


def selectors_for(element: Element, scope: Node) -> Iterator[str]:
    return (proposal.selector for proposal in proposals_for(Spot(element), scope))


def css_names(element: Element, scope: Node) -> list[Proposal]:
    """CSS that matches the element, and perhaps others before it."""
    # No other row would have the same id.
    ids = not isinstance(scope, Element)
    own = names_of(element, ids)
    ancestors = upward(element, scope)[1 : _MOST_ANCESTORS + 1]
    return [*own, *_placed(own, [names_of(outer, ids) for outer in ancestors])]


def row_selectors(elements: Sequence[Element]) -> Iterator[str]:
    """Selectors that match these elements of one page, and no others."""
    if not elements:
        return
    rows, page = set(elements), root_of(elements[0])
    # What the first and the last of a long list share, the rest are checked for below.
    level = list(dict.fromkeys([*elements[:_ROWS_COMPARED], *elements[-_ROWS_COMPARED:]]))
    own, levels = shared_names(level), []
    for _ in range(_MOST_ANCESTORS):
        parents = {element.parent for element in level}
        level = [parent for parent in parents if isinstance(parent, Element)]
        if len(level) < len(parents):
            break
        levels.append(shared_names(level))
    # A tag alone may fit this page, but would take in strays on the next.
    alone = [Proposal(cost + AMBIGUOUS * css.isalnum(), css) for cost, css in own]
    plain = [*alone, *_placed(own, levels)]
    tests = list(_row_tests(elements))
    narrowed = [
        Proposal(name.cost + test.cost, name.selector + test.selector)
        for test in tests
        for name in sorted(plain)[: MOST_NAMES**2]
    ]
    parent = elements[0].parent
    if isinstance(parent, Element) and all(row.parent == parent for row in elements):
        by_css = (css for css in selectors_for(parent, page) if not css.startswith("/"))
        anchor = next(by_css, "")
        narrowed += [
            Proposal(POSITION + name.cost + test.cost, f"{anchor} > {name.selector}{test.selector}")
            for name in own
            for test in (Proposal(0, ""), *tests)
        ]
    ranked = sorted({*plain, *narrowed}, key=lambda name: (name.cost, len(name.selector), name))
    for css in dict.fromkeys(name.selector for name in ranked):
        quick = _may_match(css, page)
        if quick == [None] or len(quick) == len(rows):
            found = select_elements(css, page)
            if len(found) == len(rows) and rows.issuperset(found):
                yield css


def exclusions_for(element: Element) -> list[Proposal]:
    """Endings for CSS that keep this element out of its matches."""
    outer = names_of(element.parent, ids=False) if isinstance(element.parent, Element) else []
    tests = [Proposal(cost, f":not({css})") for cost, css in names_of(element, ids=False)[:4]]
    return tests + [Proposal(cost, f":not({css} *)") for cost, css in outer[:2]]


def _may_match(css: str, scope: Node) -> Sequence[Element | None]:
    """The matches of the tree's own matcher, which rules out most candidates ten times faster.

    `[None]` means that it cannot tell, as in a row, which it does not count as a match.
    """
    if isinstance(scope, Element):
        return [None]
    try:
        return scope.select(css)
    except ValueError:
        return [None]


def _placed(own: list[Proposal], ancestors: list[list[Proposal]]) -> Iterator[Proposal]:
    """Each name after one of an ancestor's, nearest ancestor first."""
    for distance, anchors in enumerate(ancestors):
        steps = [names[0].selector if names else "*" for names in ancestors[:distance]]
        between = " > ".join(reversed(steps))
        for anchor in anchors:
            for name in own:
                cost = anchor.cost + name.cost + distance
                yield Proposal(cost, f"{anchor.selector} {name.selector}")
                if distance == 0:
                    yield Proposal(cost + 1, f"{anchor.selector} > {name.selector}")
                elif ancestors[0] and distance < 3:
                    yield Proposal(cost + LOOKS, f"{anchor.selector} > {between} > {name.selector}")


def _by_position(element: Element, scope: Node) -> Iterator[Proposal]:
    """Paths of children that end at the element, from ever further up."""
    ids = not isinstance(scope, Element)
    own, path, cost = names_of(element, ids)[0], "", POSITION
    for steps, outer in enumerate(upward(element, scope)[:_MOST_ANCESTORS]):
        if path:
            for anchor in names_of(outer, ids):
                yield Proposal(cost + anchor.cost, f"{anchor.selector} > {path}")
        if outer == scope and path:
            yield Proposal(cost + TAG, f":scope > {path}")
            return
        step = _step(outer)
        cost += TAG * (step != identifier(outer.tag))
        path = f"{step} > {path}" if path else step
        yield Proposal(cost + TAG * bool(steps), path)
        if steps:
            yield Proposal(POSITION + TAG + own.cost // 2 + steps, f"{step} {own.selector}")


def _step(element: Element) -> str:
    same_tag = [sibling for sibling in children_of(element.parent) if sibling.tag == element.tag]
    tag = identifier(element.tag)
    return f"{tag}:nth-of-type({same_tag.index(element) + 1})" if len(same_tag) > 1 else tag


def _path(element: Element, scope: Node) -> str:
    """A path by positions alone, which can name anything."""
    steps = [
        f":nth-child({children_of(outer.parent).index(outer) + 1})"
        for outer in upward(element, scope)[:-1]
    ]
    return " > ".join([":scope", *reversed(steps)])


def _row_tests(rows: Sequence[Element]) -> Iterator[Proposal]:
    """What may tell rows from their other siblings, such as a header or an advertisement."""
    if rows[0].tag == "tr":
        yield Proposal(TAG, ":has(td)")
    inside = [
        {name for child in islice(row.iter_elements(), 30) for name in names_of(child, False)[:3]}
        for row in rows[:20]
    ]
    for name in sorted(set.intersection(*inside))[:4]:
        yield Proposal(LOOKS + name.cost, f":has({name.selector})")
    known = set(rows)
    siblings = children_of(rows[0].parent)
    others = [other for other in siblings if other not in known and other.tag == rows[0].tag]
    for name in shared_names(others)[:2] if others else ():
        yield Proposal(LOOKS + name.cost, f":not({name.selector})")
    if others and rows[0] in siblings:
        yield Proposal(POSITION, f":nth-child(n+{siblings.index(rows[0]) + 1})")
