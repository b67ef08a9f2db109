"""Drafts the rule for a table with headings."""

from collections import Counter

from scrapekit_suite.core.html import Node
from scrapekit_suite.drafting.fields import DraftedField, as_name, free_name, language_of, type_keys
from scrapekit_suite.drafting.keys import key_among
from scrapekit_suite.drafting.rows import Rows
from scrapekit_suite.drafting.selectors import selectors_for
from scrapekit_suite.drafting.writing import DraftedRule
from scrapekit_suite.languages.crawlfile.markup import is_xpath
from scrapekit_suite.languages.crawlfile.matches import TableRow, text_of
from scrapekit_suite.languages.crawlfile.tables import table_rows


def table_rule(rows: Rows, root: Node) -> DraftedRule | None:
    """A table with headings is read by them, which holds when its columns move."""
    table = rows[0].closest("table") if rows[0].tag == "tr" else None
    header = table.select_one("tr") if table else None
    if table is None or header is None or len(header.select("th")) < 2:
        return None
    records = [match for match in table_rows([table]) if isinstance(match, TableRow)]
    selector = next((css for css in selectors_for(table, root) if not is_xpath(css)), None)
    if not selector or {record.element for record in records} != set(rows):
        return None
    fields: list[DraftedField] = []
    linked: Counter[str] = Counter()
    for heading in records[0].names:
        cells = [record.cell(heading) for record in records[:200]]
        values = [text_of(cell) if cell else "" for cell in cells]
        links = [cell and cell.select_one("a[href]") for cell in cells]
        linked[heading] = len({link.attr("href") for link in links if link})
        name = free_name(as_name(heading) or "column", [field.name for field in fields])
        if any(values):
            keys = {"column": heading} | type_keys(name, values, language_of(root))
            fields.append(DraftedField(name, keys, values))
    for heading, count in linked.most_common(1):
        if count == len(records[:200]):
            name = free_name("url", [field.name for field in fields])
            keys = {"column": heading, "css": "a", "type": "url"}
            fields.append(DraftedField(name, keys, list(map(str, range(count)))))
    return DraftedRule(fields, {"table": selector}, key_among(fields)) if fields else None
