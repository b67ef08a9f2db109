"""Drafts the fields of a list from its rows."""

import re
from collections import Counter
from collections.abc import Sequence

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.columns import Columns
from scrapekit_suite.drafting.element_names import POSITION, meaningful_classes
from scrapekit_suite.drafting.elements import classes_of, own_texts, root_of, upward
from scrapekit_suite.drafting.fields import (
    DraftedField,
    free_name,
    language_of,
    name_for,
    selector_keys,
    type_keys,
)
from scrapekit_suite.drafting.fitting import Cell, Fit, fit
from scrapekit_suite.drafting.main_fields import choose_title, main_image, main_link
from scrapekit_suite.drafting.prices import CENTS_APART, has_cents_apart, is_money
from scrapekit_suite.drafting.spots import Spot, first_value, select_elements
from scrapekit_suite.languages.crawlfile.matches import text_of

_MOST_FIELDS = 14
_MOST_COLUMNS_TRIED = 60
# A value that fewer rows have is left out, unless it is an old price.
_RARE = 0.15
# If the fields miss more of what tells the rows apart, one more field keeps the whole text.
_MOST_UNREAD = 0.2


def field_at(
    spot: Spot, row: Element, columns: Columns, may_widen: bool = True
) -> DraftedField | None:
    """The field that reads this spot, and the same value in the other rows."""
    best = fit(columns.column(spot, row), columns.strikes, may_widen)
    return _field(best, Cell(row, spot), columns) if best else None


def fields_of(columns: Columns) -> list[DraftedField]:
    """The texts in their order on the page, then the link and the picture."""
    found = _text_fields(columns)
    title = choose_title(found)
    fields = [field for field, _ in found]
    if _share_unread(fields, columns) > _MOST_UNREAD:
        texts = list(map(text_of, columns.rows))
        fields.append(
            DraftedField("all_text", {"xpath": "."}, texts, "the other fields miss a good part")
        )
    for spot, row in filter(None, (main_link(columns, title), main_image(columns))):
        field = field_at(spot, row, columns)
        if field and len(set(field.values) - {""}) > 1:
            fields.append(field)
    taken: set[str] = set()
    # The fullest of several prices is the price.
    for field in sorted(fields, key=lambda field: field.values.count("")):
        field.name = free_name(field.name, taken)
        taken.add(field.name)
    return fields


def _field(best: Fit, cell: Cell, columns: Columns) -> DraftedField:
    """Names and types the field that a selector reads."""
    row, spot = cell
    assert spot
    values = [first_value(best.selector, other, spot) for other in columns.rows]
    is_old_price = is_money(spot.value) and columns.strikes.covers(spot.element)
    name = "old_price" if is_old_price else name_for(spot, row, best.selector)
    kind = {"type": "url"} if spot.is_link else type_keys(name, values, language_of(root_of(row)))
    if name == "text" and "date" in kind.get("type", ""):
        name = "date"
    elif name == "text" and "" in values and len(set(values)) == 2:
        name = "badge"
    doubt = CENTS_APART if not spot.ending and has_cents_apart(spot.element) else best.doubt
    return DraftedField(name, selector_keys(best.selector) | kind, values, doubt)


def _sound_field(cells: Sequence[Cell], columns: Columns) -> DraftedField | None:
    """A field that nobody asked for is left out if it is often wrong, or all positions."""
    best = fit(cells, columns.strikes)
    filled = sum(bool(cell.spot) for cell in cells)
    if best is None or best.errors * 4 > filled or best.cost >= 2 * POSITION:
        return None
    return _field(best, cells[0], columns)


def _text_fields(columns: Columns) -> list[tuple[DraftedField, Cell]]:
    spots = {row: list(columns.values_in(row)) for row in columns.rows}
    usual = Counter(map(len, spots.values())).most_common(1)[0][0]
    # Ordinary rows first, so that an odd one does not decide how all are split.
    rows = sorted(columns.rows, key=lambda row: abs(len(spots[row]) - usual))
    taken, found, tried = _Taken(), list[tuple[DraftedField, Cell]](), 0
    for row in rows:
        for spot in spots[row]:
            if taken.overlaps(spot) or tried >= _MOST_COLUMNS_TRIED:
                continue
            tried += 1
            cells = [
                Cell(scope, None if other and taken.overlaps(other) else other)
                for scope, other in columns.column(spot, row)
            ]
            filled = [cell.spot for cell in cells if cell.spot]
            field = _sound_field(cells, columns) if _is_worth_a_field(filled, columns) else None
            for other in filled:
                taken.add(other)
            if field and all(field.values != earlier.values for earlier, _ in found):
                for element in _as_list(field, spot, columns):
                    taken.add(Spot(element))
                _prefer_machine_date(field, cells, columns)
                found.insert(_place_for(spot, row, found), (field, cells[0]))
    largest = sorted(found, key=lambda pair: -_weight(pair[0]))[:_MOST_FIELDS]
    return [pair for pair in found if pair in largest]


def _share_unread(fields: Sequence[DraftedField], columns: Columns) -> float:
    """The share of the rows' text that no field gives, not counting what all rows say."""
    whole = unread = 0
    for number, row in enumerate(columns.rows):
        read = [field.values[number] for field in fields]
        lists = (field.keys["each"] for field in fields if "each" in field.keys)
        read += [text_of(element) for css in lists for element in select_elements(css, row)]
        for spot in columns.values_in(row):
            value = spot.value
            if value not in columns.fixed_texts and not spot.element.attr("datetime"):
                whole += len(value)
                unread += len(value) * all(value not in text for text in read)
    return unread / (whole or 1)


class _Taken:
    """The parts of the rows that already belong to a field."""

    def __init__(self) -> None:
        self._nodes: set[Node] = set()
        self._holders: set[Node] = set()

    def add(self, spot: Spot) -> None:
        self._nodes.add(spot.node)
        self._holders.update(spot.node.ancestors)

    def overlaps(self, spot: Spot) -> bool:
        node = spot.node
        return node in self._holders or not self._nodes.isdisjoint([node, *node.ancestors])


def _is_worth_a_field(filled: list[Spot], columns: Columns) -> bool:
    values = {spot.value for spot in filled}
    first, share = filled[0], len(filled) / len(columns.rows)
    if is_money(first.value):
        return share >= _RARE or columns.strikes.covers(first.element)
    if share < _RARE or not any(re.search(r"\w.*(?<!:)$", value) for value in values):
        return False
    if len(values) > 1 or len(columns.rows) < 3:
        return True
    if share < 0.8 or type_keys("", [first.value]):
        return True
    # The same words in every row may be a button or a label, or a state such as "In stock".
    is_control = first.element.closest("a, button, label") or first.element.select_one("a, button")
    is_named = bool(meaningful_classes(first.element)) and not first.ending
    return is_named and not is_control and len(first.value) > 4


def _as_list(field: DraftedField, spot: Spot, columns: Columns) -> list[Element]:
    """Makes a list of a field that rows have in varying numbers, as tags. Gives its elements."""
    selector = field.keys.get("css")
    if not selector or spot.ending or "type" in field.keys:
        return []
    matches = [select_elements(selector, row) for row in columns.rows]
    kinds = {
        tuple((outer.tag, *classes_of(outer)[:1]) for outer in upward(element)[:3])
        for own in matches
        for element in own
    }
    counts = {len(own) for own in matches if own}
    # Links with only commas between them are a list, even if every row has as many.
    holder = upward(spot.element)[1:2]
    between = "".join(text.data for outer in holder for text in own_texts(outer)[1:])
    are_listed_links = spot.element.tag == "a" and "," in between and not re.search(r"\w", between)
    if len(kinds) > 1 or max(counts, default=0) < 2 or not (len(counts) > 1 or are_listed_links):
        return []
    field.keys, field.doubt = {"each": selector}, None
    return [element for own in matches for element in own]


def _prefer_machine_date(field: DraftedField, cells: Sequence[Cell], columns: Columns) -> None:
    """The words "2 hours ago" may have the exact time in an attribute."""
    spots = [cell.spot for cell in cells if cell.spot]
    if "type" in field.keys or not all(spot.element.attr("datetime") for spot in spots):
        return
    exact = [Cell(row, spot and Spot.of_attribute(spot.element, "datetime")) for row, spot in cells]
    better = _sound_field(exact, columns)
    if better and "type" in better.keys:
        field.name, field.keys, field.values = "date", better.keys, better.values


def _place_for(spot: Spot, row: Element, found: list[tuple[DraftedField, Cell]]) -> int:
    """After the last field that stands before the spot in its row."""
    text = " ".join(row.text.split())
    own = text.find(spot.value[:20])
    place = 0
    for number, (field, (model_row, model)) in enumerate(found, 1):
        assert model
        value = first_value(field.selector, row, model)
        if model_row == row or (value and text.find(value[:20]) <= own):
            place = number
    return place


def _weight(field: DraftedField) -> float:
    return sum(len(value) + 10 * ("type" in field.keys) for value in field.values if value)
