"""Drafts the rule for HTML pages that are lists."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.columns import Columns
from scrapekit_suite.drafting.elements import (
    is_hidden,
    is_marginal,
    root_of,
    upward,
)
from scrapekit_suite.drafting.examples import Sighting, page_field, with_pattern
from scrapekit_suite.drafting.fields import (
    DraftedField,
    free_name,
    language_of,
    selector_keys,
    type_keys,
)
from scrapekit_suite.drafting.keys import key_among
from scrapekit_suite.drafting.neighbours import neighbours
from scrapekit_suite.drafting.row_fields import field_at, fields_of
from scrapekit_suite.drafting.rows import Lists, Rows, spread
from scrapekit_suite.drafting.selectors import row_selectors
from scrapekit_suite.drafting.spots import select_elements
from scrapekit_suite.drafting.table_rules import table_rule
from scrapekit_suite.drafting.writing import DraftedRule

_LISTS_TRIED, _SELECTORS_TRIED = 5, 10
_ROWS_READ = 36

Sightings = Mapping[str, Sequence[Sighting]]


def list_rule(lists: Lists, others: Sequence[Node]) -> DraftedRule | None:
    """The rule for the page's main list. `others` are more pages of that list."""
    for rows in map(lists.completed, lists.ranked()[:_LISTS_TRIED]):
        if rule := table_rule(rows, lists.root):
            return rule
        if found := _each(rows, lists, others):
            each, all_rows = found
            columns = Columns(spread(all_rows, _ROWS_READ))
            fields = fields_of(columns)
            for neighbour in neighbours(rows, columns.rows):
                for field in fields_of(Columns(neighbour.elements)):
                    field.name = free_name(field.name, [earlier.name for earlier in fields])
                    fields.append(neighbour.reach(field))
            if fields:
                return DraftedRule(fields, each, key_among(fields), columns=columns)
    return None


def example_rows(lists: Lists, examples: Sightings) -> Iterator[tuple[Rows, Element]]:
    """The lists that the examples may be from, each with their row. The likeliest is first."""
    names_in: dict[Element, set[str]] = {}
    for name, found in examples.items():
        for sighting in found:
            for outer in upward(sighting.spot.element):
                names_in.setdefault(outer, set()).add(name)
    ranked = []
    for rows in lists.ranked():
        row = max(rows, key=lambda row: len(names_in.get(row, ())))
        if row in names_in:
            ranked.append((lists.score(rows) * 8 ** len(names_in[row]), rows, row))
    for _, rows, row in sorted(ranked, key=lambda entry: -entry[0])[:_LISTS_TRIED]:
        yield lists.completed(rows), row


def example_rule(lists: Lists, others: Sequence[Node], examples: Sightings) -> DraftedRule | None:
    """The rule with just the examples' fields."""
    for rows, row in example_rows(lists, examples):
        found = _each(rows, lists, others)
        if not found:
            continue
        each, all_rows = found
        columns = Columns(list(dict.fromkeys([row, *spread(all_rows, _ROWS_READ)])))
        rule = DraftedRule([], each, columns=columns)
        for name, sightings in examples.items():
            field = _example_field(name, sightings, row, columns)
            for neighbour in () if field else neighbours(rows, columns.rows):
                beside = Columns(neighbour.elements)
                if own := _example_field(name, sightings, beside.rows[0], beside):
                    field = neighbour.reach(own)
            field = field or _shared_field(name, sightings, [lists.root, *others])
            if field:
                if "from" in field.keys:
                    field.values = [field.values[0]] * len(columns.rows)
                rule.fields.append(field)
            else:
                rule.missing.append(name)
        rule.key = key_among(rule.fields)
        return rule if rule.fields else None
    return None


def _each(rows: Rows, lists: Lists, others: Sequence[Node]) -> tuple[str, list[Element]] | None:
    """The selector that finds like rows on most pages, and those rows."""
    usual = lists.usual_shape(rows)
    best: tuple[int, str, list[Element]] | None = None
    for selector in islice(row_selectors(rows), _SELECTORS_TRIED if others else 1):
        more = [row for page in others for row in select_elements(selector, page)]
        strays = sum(len(lists.shape(row) & usual) * 3 < len(usual) for row in more)
        merit = len(more) - 3 * strays
        if best is None or merit > best[0]:
            best = merit, selector, [*rows, *more]
    return best[1:] if best else None


def _example_field(
    name: str, sightings: Sequence[Sighting], row: Element, columns: Columns
) -> DraftedField | None:
    inside = [sighting for sighting in sightings if row in upward(sighting.spot.element)]
    options = []
    # The example may be a highlighted word that happens to be the whole of a title.
    widened = (
        sighting._replace(cost=sighting.cost + level, spot=spot)
        for sighting in inside[:3]
        for level, spot in enumerate(sighting.spot.with_wrappers(row)[:2])
    )
    for sighting in widened:
        if field := field_at(sighting.spot, row, columns):
            field.name = name
            if not sighting.spot.is_link:
                kind = type_keys(name, field.values, language_of(root_of(row)))
                field.keys = selector_keys(field.selector) | kind
            with_pattern(field, sighting, root_of(row))
            variety = len(set(field.values) - {""}) / len(field.values)
            is_unseen = any(map(is_hidden, upward(sighting.spot.element, row)))
            flaws = bool(field.doubt) + is_unseen
            options.append((variety - sighting.cost / 200 - 0.1 * flaws, field))
    return max(options, key=lambda option: option[0])[1] if options else None


def _shared_field(
    name: str, sightings: Sequence[Sighting], pages: Sequence[Node]
) -> DraftedField | None:
    """A field for a value that stands once for all rows, as a category's heading does."""
    own = [
        sighting
        for sighting in sightings
        if sighting.is_whole
        and (sighting.spot.element.tag == "h1" or not is_marginal(sighting.spot.element, pages[0]))
    ]
    field = page_field(name, own, pages)
    if field:
        field.keys["from"] = "page"
        field.doubt = field.doubt or "it is outside the examples' row, and the same for all rows"
    return field
