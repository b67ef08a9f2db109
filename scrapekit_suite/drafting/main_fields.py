"""Picks a row's title, link and picture."""

import re
from collections import Counter

from scrapekit_suite.core.html import Element
from scrapekit_suite.drafting.columns import Columns
from scrapekit_suite.drafting.elements import HEADINGS, link_around, upward
from scrapekit_suite.drafting.fields import DraftedField
from scrapekit_suite.drafting.fitting import Cell
from scrapekit_suite.drafting.spots import TEXT, Spot


def choose_title(found: list[tuple[DraftedField, Cell]]) -> Cell | None:
    """Names the field that says what each row is, and gives its cell."""

    def merit(pair: tuple[DraftedField, Cell]) -> tuple[bool, ...]:
        field, (row, spot) = pair
        assert spot
        return (
            len(set(field.values)) > 0.7 * len(field.values),
            field.name in ("title", "name"),
            any(outer.tag in HEADINGS for outer in upward(spot.element, row)),
            link_around(spot.element, row) is not None,
            spot.ending != TEXT,
        )

    words = [pair for pair in found if not {"type", "each"} & set(pair[0].keys)]
    if not words:
        return None
    field, cell = max(words, key=merit)
    if field.name != "name" and (field.name == "text" or any(merit((field, cell))[2:4])):
        for other, _ in found:
            other.name = "heading" if other.name == "title" else other.name
        field.name = "title"
    return cell


def main_link(columns: Columns, title: Cell | None) -> tuple[Spot, Element] | None:
    row = title.scope if title else columns.rows[0]
    assert isinstance(row, Element)
    links = row.select("a[href]")
    if title and title.spot:
        inner = title.spot.element.select("a[href]")
        links = [*filter(None, [link_around(title.spot.element, row)]), *inner, *links]
    usable = (link for link in links if not re.match(r"#|javascript:", link.attr("href") or ""))
    link = next(usable, None)
    return (Spot(link, is_link=True), row) if link else None


def main_image(columns: Columns) -> tuple[Spot, Element] | None:
    """The first picture that is not the same in most rows, as an icon is."""
    spots = [
        (Spot(image, is_link=True), row) for row in columns.rows for image in row.select("img")
    ]
    counts = Counter(spot.value for spot, _ in spots)
    return next((pair for pair in spots if pair[0].value and counts[pair[0].value] <= 2), None)
