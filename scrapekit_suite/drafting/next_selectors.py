"""Selectors that find the link to the next page, on later pages too."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from scrapekit_suite.core.html import Element, Node, Text
from scrapekit_suite.drafting.element_names import (
    POSITION,
    Proposal,
    attribute_test,
    css_string,
    identifier,
    names_of,
)
from scrapekit_suite.drafting.elements import children_of, root_of, upward
from scrapekit_suite.drafting.labels import has_text, xpaths_to
from scrapekit_suite.drafting.next_signs import DESCRIPTIONS, SOURCES
from scrapekit_suite.drafting.page_numbers import current_page
from scrapekit_suite.drafting.pager_words import NAMES_NEXT, SAYS_NEXT
from scrapekit_suite.drafting.selectors import css_names, selectors_for
from scrapekit_suite.drafting.spots import select_elements
from scrapekit_suite.languages.crawlfile.matches import text_of


def next_selectors(link: Element, root: Node) -> Iterator[str]:
    """Selectors that say what the link is, so that on page 2 they do not find the link back."""
    tried = set()
    for _, selector in sorted(_proposals(link, root), key=lambda name: (name.cost, len(name[1]))):
        if selector not in tried:
            tried.add(selector)
            if _href(selector, root) == link.attr("href"):
                yield selector


def fit_next(links: Sequence[tuple[Node, Element | None]]) -> tuple[str, str | None] | None:
    """A selector, and a doubt, from some pages and the next link that each has."""
    root, link = links[0]
    if link is None:
        return None

    def errors(selector: str) -> int:
        return sum(_href(selector, page) != (own and own.attr("href")) for page, own in links)

    if best := min(islice(next_selectors(link, root), 12), key=errors, default=None):
        return best, "it may not hold on every page" if errors(best) else None
    by_position = next(selectors_for(link, root), None)
    return (by_position, "it may find another link on later pages") if by_position else None


def numbered_links(link: Element) -> str | None:
    """A selector for all links of a pager, if the next page has only its number to go by."""
    current = current_page(link)
    if current is None:
        return None
    pager = next(outer for outer in upward(link) if outer in current.ancestors)
    # A page may have its pager twice.
    wanted = {other.attr("href") for other in pager.select("a")}
    root = root_of(link)
    for _, css in sorted(css_names(link, root))[:60]:
        found = {other.attr("href") for other in select_elements(css, root)}
        if found == wanted and not css.isalpha():
            return css
    return None


def _href(selector: str, root: Node) -> str | None:
    found = select_elements(selector, root)[:1]
    link = found and (found[0] if found[0].attr("href") else found[0].select_one("[href]"))
    return link.attr("href") if link else None


def _proposals(link: Element, root: Node) -> Iterator[Proposal]:
    names = sorted(css_names(link, root))[:60]
    yield from (name for name in names if NAMES_NEXT.search(name.selector))
    # By its tag alone, a product with that word in its name would do.
    placed = [name for name in names if not name.selector.isalpha()][:12]
    text = text_of(link)
    # The number in "Next 20" may be another on the last page but one.
    wording = max(re.split(r"\d+", text), key=len).strip()
    if wording == text or SAYS_NEXT.search(wording):
        for cost, css in placed if wording else ():
            yield Proposal(cost + 30, f"{css}:contains({css_string(wording)})")
    if text and wording == text:
        yield Proposal(70, f"//a[{has_text(link.text)}]")
    for part in [link, *link.select("*")[:4]]:
        tests = [name.selector for name in names_of(part) if NAMES_NEXT.search(name.selector)]
        for name in DESCRIPTIONS if part == link else (*DESCRIPTIONS, *SOURCES):
            value = part.attr(name) or ""
            if value and not re.search(r"\d", value):
                tests.append(attribute_test(identifier(name), value))
            elif found := SAYS_NEXT.search(value):
                tests.append(f"[{identifier(name)}*={css_string(found[0])}]")
        for test in tests:
            if part == link:
                yield Proposal(25, test if test.startswith(link.tag) else link.tag + test)
            else:
                yield Proposal(45, f"a:has({test})")
    # An icon with no name leads where the number after the current page does.
    for twin in root.select("a[href]"):
        current = current_page(twin) if twin.attr("href") == link.attr("href") else None
        if current is not None:
            yield from _after_current_page(current, twin, root)
            return


def _after_current_page(current: Text, link: Element, root: Node) -> Iterator[Proposal]:
    around_link = upward(link)
    marked = [outer for outer in upward(current) if outer not in around_link]
    pager = marked[-1].parent if marked else current.parent
    assert isinstance(pager, Element)
    branch = next(child for child in children_of(pager) if child in around_link)
    inner = "" if branch == link else " a"
    if marked:
        like_links = {name.selector for name in names_of(branch)}
        own = [
            name
            for name in names_of(marked[-1])
            if name.selector not in like_links and not re.search("first|last", name.selector)
        ]
        for anchor in sorted(css_names(pager, root))[:6]:
            for name in own:
                css = f"{anchor.selector} > {name.selector} ~ {branch.tag}{inner}"
                yield Proposal(80 + anchor.cost + name.cost, css)
    unlinked = "node()[not(descendant-or-self::a)][translate(., '0123456789', '') != .]"
    for cost, path in xpaths_to(pager, root):
        after = f"{path}/{unlinked}/following-sibling::*/descendant-or-self::a"
        yield Proposal(POSITION + cost, after)
