"""What a click on an element could add to a crawl file."""

from collections.abc import Iterator, Sequence
from itertools import islice

from scrapekit_suite.core.html import Element
from scrapekit_suite.drafting import clicks
from scrapekit_suite.drafting.elements import link_around, root_of
from scrapekit_suite.drafting.fields import DraftedField, free_name, selector_keys
from scrapekit_suite.drafting.next_selectors import fit_next
from scrapekit_suite.drafting.spots import Spot, select
from scrapekit_suite.drafting.writing import inline
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.link_text import link_in
from scrapekit_suite.languages.crawlfile.matches import Match, text_of
from scrapekit_suite.workbench.editing import Value
from scrapekit_suite.workbench.errors import WorkbenchError
from scrapekit_suite.workbench.results import Json, Mask, clipped
from scrapekit_suite.workbench.rule import OpenRule, element_of

_MOST_ROW_CHOICES = 3


class Picker:
    """Offers choices for a click. Each has the `key` that it sets; a field also has a `name`."""

    def __init__(self, rule: OpenRule, mask: Mask) -> None:
        if rule.keys is None:
            raise WorkbenchError("no rule is for this page: add one whose 'match' fits its URL")
        self._rule, self._keys, self._mask = rule, rule.keys, mask
        self.taken = list(rule.keys.fields)
        found = map(element_of, rule.rows()) if rule.keys.each else ()
        self._rows = [row for row in found if row]

    def choices(self, element: Element) -> list[Json]:
        """The likeliest first."""
        row = clicks.row_around(element, self._rows)
        fields = [self._field(own, element, row) for own in clicks.fields_at(element, self._rows)]
        lists = () if row else islice(clicks.lists_at(element), _MOST_ROW_CHOICES)
        new_rows = [self._choice("each", each, rows, text_of(rows[0])) for each, rows in lists]
        wants_rows = not self._rows and not self._keys.fields
        ordered = [*new_rows, *fields] if wants_rows else [*fields, *new_rows]
        return [*ordered, *self._links(element, row)]

    def _field(self, field: DraftedField, element: Element, row: Element | None) -> Json:
        # A click reads a text as it stands. Only an address needs its type.
        keys = selector_keys(field.selector)
        if self._keys.each and not row:
            keys["from"] = "page"
        if field.keys.get("type") == "url":
            keys["type"] = "url"
        value = DraftedField(field.name, keys).written
        choice = self._choice("fields", value, self._matches(field, element, row), field.values[0])
        return choice | {"name": self._mask(free_name(field.name, self._keys.fields))}

    def _links(self, element: Element, row: Element | None) -> Iterator[Json]:
        link = link_around(element, row)
        field = link and clicks.field_for(Spot(link, is_link=True), self._rows)
        if not (link and field):
            return
        root, address = root_of(link), link_in(link)
        if row:
            if not self._keys.detail:
                matches = self._matches(field, link, row)
                yield self._choice("detail", {"link": field.selector}, matches, address)
            return
        selector, _ = fit_next([(root, link)]) or (field.selector, None)
        yield self._choice("next", selector, [link], address)
        if isinstance(self._keys, schema.Rule) and not self._keys.follow:
            selector = clicks.links_like(link) or field.selector
            yield self._choice("follow", selector, select(selector, root), address)

    def _matches(self, field: DraftedField, element: Element, row: Element | None) -> list[Match]:
        """The elements to mark on the page."""
        if row is None:
            return [element]
        selector = field.selector.partition("::attr(")[0]
        return [match for other in self._rows for match in select(selector, other)[:1]]

    def _choice(self, key: str, value: Value, matches: Sequence[Match], sample: str | None) -> Json:
        return {
            "key": key,
            "value": value,
            "written": inline(value),
            "replaces": key != "fields" and bool(getattr(self._keys, key)),
            "elements": self._rule.numbers(list(matches)),
            "sample": clipped(self._mask(sample or ""), 120),
        }
