"""What a click on an element may mean: rows, a field, or a link to follow."""

from collections.abc import Iterator, Sequence

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.columns import Columns
from scrapekit_suite.drafting.elements import link_around, root_of, upward
from scrapekit_suite.drafting.examples import VALUE_ATTRIBUTES, Sighting, page_field
from scrapekit_suite.drafting.fields import DraftedField, name_for
from scrapekit_suite.drafting.row_fields import field_at
from scrapekit_suite.drafting.rows import Lists, Rows, spread
from scrapekit_suite.drafting.selectors import row_selectors
from scrapekit_suite.drafting.spots import Spot
from scrapekit_suite.languages.crawlfile.matches import text_of

_ROWS_TRIED = 50


def lists_at(element: Element) -> Iterator[tuple[str, Rows]]:
    """Each list that the element may stand in, with its `each`. The likeliest is first."""
    for rows in Lists(root_of(element)).around(element):
        if selector := next(row_selectors(rows), None):
            yield selector, rows


def fields_at(element: Element, rows: Sequence[Element]) -> Iterator[DraftedField]:
    """The element's text or picture, a value in its attributes, and the link around it."""
    row = row_around(element, rows)
    spots = []
    if text_of(element):
        spots.append(Spot(element))
    elif element.tag == "img" or element.attr("src"):
        spots.append(Spot(element, is_link=True))
    if attribute := next(filter(element.attr, VALUE_ATTRIBUTES), None):
        spots.append(Spot.of_attribute(element, attribute))
    if link := link_around(element, row):
        spots.append(Spot(link, is_link=True))
    return filter(None, (field_for(spot, rows) for spot in spots))


def field_for(spot: Spot, rows: Sequence[Element]) -> DraftedField | None:
    """In a row, the field that holds in the other rows too. Elsewhere, a field of the page."""
    if row := row_around(spot.element, rows):
        columns = Columns(list(dict.fromkeys([row, *spread(rows, _ROWS_TRIED)])))
        return field_at(spot, row, columns, may_widen=False)
    root: Node = root_of(spot.element)
    return page_field(name_for(spot, root), [Sighting(0, spot)], [root])


def links_like(link: Element) -> str | None:
    """A selector for a link in a list, and for the same link in the other rows."""
    for rows in Lists(root_of(link)).around(link)[:1]:
        row = row_around(link, rows)
        assert row
        cells = dict(Columns(rows).column(Spot(link, is_link=True), row))
        spots = (cells[other] for other in rows)
        return next(row_selectors([spot.element for spot in spots if spot]), None)
    return None


def row_around(element: Element, rows: Sequence[Element]) -> Element | None:
    known = set(rows)
    return next((outer for outer in upward(element) if outer in known), None)
