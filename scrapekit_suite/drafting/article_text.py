"""Finds the text of a page that is an article."""

from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.elements import is_marginal, is_no_content, upward
from scrapekit_suite.drafting.examples import Sighting, page_field
from scrapekit_suite.drafting.fields import DraftedField
from scrapekit_suite.drafting.spots import Spot

# As microdata, microformats and common custom name an article's text.
_DECLARED = (
    "[itemprop~=articleBody], .entry-content, .e-content, .post-content, .post-body, "
    ".article-body, .article-content"
)
_PARAGRAPHS_READ, _SHORTEST_PROSE = 5000, 200


def text_field(pages: Sequence[Node], heading: Element | None) -> DraftedField | None:
    """The field `text`, if the first of some pages of one kind has an article."""
    holder = _holder(pages[0], heading)
    if holder is None:
        return None
    if not holder.select_one("h1"):
        return page_field("text", [Sighting(0, Spot(holder))], pages)
    # The paragraphs stand beside the heading, so no element holds just the text.
    if find_spec("trafilatura"):
        return DraftedField("text", {"from": "article"}, [Spot(holder).value])
    field = page_field("text", [Sighting(0, Spot(holder))], pages)
    if field:
        field.doubt = "it has the heading too"
    return field


def _holder(root: Node, heading: Element | None) -> Element | None:
    article = heading.closest("article") if heading else None
    # Teasers of other articles declare their texts too.
    declared = {
        element
        for element in (article or root).select(_DECLARED)
        if _is_content(element, root) and element.text.strip() and not element.select_one("h1")
    }
    outermost = [element for element in declared if declared.isdisjoint(element.ancestors)]
    if len(outermost) == 1:
        return outermost[0]
    holder, size = _with_most_prose(root, root)
    if size >= _SHORTEST_PROSE:
        return holder
    # A dated article may be short. A product's card is often an `article` too, but has no date.
    if article and article.select_one("time"):
        return _with_most_prose(article, root)[0]
    return None


def _with_most_prose(scope: Node, root: Node) -> tuple[Element | None, int]:
    """The element whose own paragraphs have the most text, and how much that is."""
    sizes: Counter[Element] = Counter()
    for paragraph in scope.select("p")[:_PARAGRAPHS_READ]:
        if _is_content(paragraph, root) and not paragraph.closest("article header, article footer"):
            sizes[upward(paragraph)[1]] += len(paragraph.text.strip())
    return next(iter((+sizes).most_common(1)), (None, 0))


def _is_content(element: Element, root: Node) -> bool:
    return not is_marginal(element, root) and not any(map(is_no_content, upward(element)[:-2]))
