"""Drafts the rule for HTML pages that are lists."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.columns import Columns
from scrapekit_suite.drafting.elements import (
    HEADINGS,
    children_of,
    is_marginal,
    root_of,
    upward,
    words_of,
)
from scrapekit_suite.drafting.examples import Sighting, page_field, with_pattern
from scrapekit_suite.drafting.fields import (
    Field,
    as_name,
    free_name,
    language_of,
    selector_keys,
    type_keys,
)
from scrapekit_suite.drafting.row_fields import field_at, fields_of
from scrapekit_suite.drafting.rows import Lists, Rows, spread
from scrapekit_suite.drafting.selectors import row_selectors, selectors_for
from scrapekit_suite.drafting.spots import select_elements
from scrapekit_suite.drafting.writing import DraftedRule
from scrapekit_suite.languages.crawlfile.markup import is_xpath
from scrapekit_suite.languages.crawlfile.matches import TableRow, text_of
from scrapekit_suite.languages.crawlfile.tables import table_rows

_LISTS_TRIED, _SELECTORS_TRIED = 5, 10
_ROWS_READ = 36
_ASIDE = re.compile(r"related|similar|also|recommend|comment|review|recently", re.IGNORECASE)

Sightings = Mapping[str, Sequence[Sighting]]


def list_rule(lists: Lists, others: Sequence[Node]) -> DraftedRule | None:
    """The rule for the page's main list. `others` are more pages of that list."""
    for rows in lists.ranked()[:_LISTS_TRIED]:
        if rule := _table_rule(rows, lists.root):
            return rule
        if found := _each(rows, lists, others):
            each, all_rows = found
            columns = Columns(spread(all_rows, _ROWS_READ))
            if fields := fields_of(columns):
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
        yield rows, row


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


def is_main_list(rows: Rows, lists: Lists) -> bool:
    """Whether the page is about this list, and does not only show it beside its subject."""
    root = lists.root
    heading = next((node for node in islice(rows[0].preceding, 12) if _is_heading(node)), None)
    names = [word for outer in upward(rows[0])[1:4] for word in words_of(outer)]
    if isinstance(heading, Element) and heading.tag != "h1":
        names.append(heading.text)
    if is_marginal(rows[0], root) or _ASIDE.search(" ".join(names)):
        return False
    # Paragraphs and labelled values are about one thing.
    are_labelled = all(row.select_one("th") and len(children_of(row)) == 2 for row in rows)
    if rows[0].tag in ("p", "dd") or are_labelled:
        return False
    if len(rows) < 3 and not rows[0].select_one("a[href]"):
        return False
    margins = [
        part for part in root.select("nav, aside, header, footer") if is_marginal(part, root)
    ]
    outermost = [part for part in margins if set(margins).isdisjoint(part.ancestors)]
    whole = root.select_one("main") or root.select_one("body")
    if whole is None or whole not in lists.contents:
        return False
    size = lists.contents[whole].size
    size -= sum(lists.contents[part].size for part in outermost if whole in part.ancestors)
    return sum(lists.contents[row].size for row in rows) > (0.25 if len(rows) > 7 else 0.5) * size


def key_among(fields: Sequence[Field]) -> str | None:
    """A field that identifies every row. A wrong key would drop items, so a title is none."""
    # A row may stand on two pages, and then a key is all the more needed.
    count = len(set(zip(*(field.values for field in fields), strict=False)))
    for name in ("id", "sku", "isbn", "guid", "uuid", "url", "link", "slug"):
        for field in fields:
            is_unique = all(field.values) and len(set(field.values)) == count > 1
            if field.name == name and is_unique and not field.doubt:
                return name
    return None


def _is_heading(node: Node) -> bool:
    return isinstance(node, Element) and node.tag in HEADINGS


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
) -> Field | None:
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
            options.append((variety - sighting.cost / 200 - 0.1 * bool(field.doubt), field))
    return max(options, key=lambda option: option[0])[1] if options else None


def _shared_field(name: str, sightings: Sequence[Sighting], pages: Sequence[Node]) -> Field | None:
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


def _table_rule(rows: Rows, root: Node) -> DraftedRule | None:
    """A table with headings is read by them, which holds when its columns move."""
    table = rows[0].closest("table") if rows[0].tag == "tr" else None
    header = table.select_one("tr") if table else None
    if table is None or header is None or len(header.select("th")) < 2:
        return None
    records = [match for match in table_rows([table]) if isinstance(match, TableRow)]
    selector = next((css for css in selectors_for(table, root) if not is_xpath(css)), None)
    if not selector or {record.element for record in records} != set(rows):
        return None
    fields: list[Field] = []
    linked: Counter[str] = Counter()
    for heading in records[0].names:
        cells = [record.cell(heading) for record in records[:200]]
        values = [text_of(cell) if cell else "" for cell in cells]
        links = [cell and cell.select_one("a[href]") for cell in cells]
        linked[heading] = len({link.attr("href") for link in links if link})
        name = free_name(as_name(heading) or "column", [field.name for field in fields])
        if any(values):
            keys = {"column": heading} | type_keys(name, values, language_of(root))
            fields.append(Field(name, keys, values))
    for heading, count in linked.most_common(1):
        if count == len(records[:200]):
            name = free_name("url", [field.name for field in fields])
            keys = {"column": heading, "css": "a", "type": "url"}
            fields.append(Field(name, keys, list(map(str, range(count)))))
    return DraftedRule(fields, {"table": selector}, key_among(fields)) if fields else None
