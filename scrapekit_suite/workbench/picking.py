"""What a click on an element could add to a crawl file."""

from collections.abc import Iterator
from itertools import islice

from scrapekit_suite.core.html import Element
from scrapekit_suite.drafting import clicks
from scrapekit_suite.drafting.elements import link_around, root_of
from scrapekit_suite.drafting.fields import DraftedField, language_of, type_keys
from scrapekit_suite.drafting.next_links import next_link
from scrapekit_suite.drafting.next_selectors import fit_next
from scrapekit_suite.drafting.spots import Spot, select
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.link_text import link_in
from scrapekit_suite.languages.crawlfile.matches import text_of
from scrapekit_suite.workbench.choices import MOST_ROW_CHOICES, Choices
from scrapekit_suite.workbench.results import Json
from scrapekit_suite.workbench.rule import element_of


class ElementPicker:
    """Offers the choices for a click on markup."""

    def __init__(self, choices: Choices) -> None:
        self._choices, self._rule = choices, choices.rule
        self._rows = [row for row in map(element_of, choices.rows) if row]

    def choices(self, clicked: Element) -> list[Json]:
        """The likeliest first."""
        # The strokes of an icon mean nothing by themselves.
        element = clicked.closest("svg") or clicked
        row = clicks.row_around(element, self._rows)
        fields = [self._field(own, element, row) for own in clicks.fields_at(element, self._rows)]
        lists = [
            self._choices.other(
                "each", each, self._rule.numbers(rows), list(map(text_of, rows[:4]))
            )
            for each, rows in (() if row else islice(clicks.lists_at(element), MOST_ROW_CHOICES))
        ]
        ordered = self._choices.ordered(fields, lists)
        link = link_around(element, row)
        if link is None:
            return ordered
        links = list(self._row_links(link) if row else self._page_links(link))
        onward = None if row else next_link(root_of(link), self._rule.page.url)
        is_next = onward is not None and onward.attr("href") == link.attr("href")
        return [*links, *ordered] if is_next else [*ordered, *links]

    def _field(self, field: DraftedField, element: Element, row: Element | None) -> Json:
        keys = field.keys
        if "type" not in keys and "each" not in keys:
            keys = keys | type_keys(field.name, field.values, language_of(root_of(element)))
        marked = self._marked(field) if row else self._rule.numbers([element])
        return self._choices.field(field.name, keys, row is not None, marked)

    def _row_links(self, link: Element) -> Iterator[Json]:
        field = clicks.field_for(Spot(link, is_link=True), self._rows)
        if field:
            yield self._choices.other("detail", field.selector, self._marked(field), field.values)

    def _page_links(self, link: Element) -> Iterator[Json]:
        root, keys = root_of(link), self._choices.keys
        fitted = fit_next([(root, link)])
        if fitted is None:
            return
        yield self._choices.other("next", fitted[0], self._rule.numbers([link]), [link_in(link)])
        if isinstance(keys, schema.Rule) and not keys.follow:
            selector = clicks.links_like(link) or fitted[0]
            found = select(selector, root)
            marked = self._rule.numbers(found)
            yield self._choices.other("follow", selector, marked, list(map(link_in, found)))

    def _marked(self, field: DraftedField) -> list[int]:
        """The elements that a field of the rows reads."""
        selector = field.selector.partition("::")[0]
        firsts = [match for other in self._rows for match in select(selector, other)[:1]]
        return self._rule.numbers(firsts)
