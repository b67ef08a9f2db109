"""Drafts the rule for a table with headings, in a page or as a spreadsheet."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.html import Node
from scrapekit_suite.core.page import Page
from scrapekit_suite.drafting.data_rules import rule_of
from scrapekit_suite.drafting.fields import DraftedField, as_name, free_name, language_of, type_keys
from scrapekit_suite.drafting.keys import key_among
from scrapekit_suite.drafting.rows import Rows
from scrapekit_suite.drafting.selectors import selectors_for
from scrapekit_suite.drafting.writing import DraftedRule
from scrapekit_suite.languages.crawlfile.markup import is_xpath
from scrapekit_suite.languages.crawlfile.matches import TableRow, text_of
from scrapekit_suite.languages.crawlfile.sheet_pages import SheetReader
from scrapekit_suite.languages.crawlfile.table_headers import without_sort_marks
from scrapekit_suite.languages.crawlfile.tables import table_rows

_ROWS_READ = 200
_CLOSING_TAG = re.compile(r"</\w+>")


def table_rule(rows: Rows, root: Node) -> DraftedRule | None:
    """A table with headings is read by them, which holds when its columns move."""
    table = rows[0].closest("table") if rows[0].tag == "tr" else None
    header = table.select_one("tr") if table else None
    if table is None or header is None or len(header.select("th")) < 2:
        return None
    records = _records_in(table)
    selector = next((css for css in selectors_for(table, root) if not is_xpath(css)), None)
    if not selector or {record.element for record in records} != set(rows):
        return None
    records = records[:_ROWS_READ]
    fields = _column_fields(records, language_of(root))
    linked: Counter[str] = Counter()
    for heading in _headings(records[0]):
        cells = (record.cell(heading) for record in records)
        links = [cell and cell.select_one("a[href]") for cell in cells]
        linked[heading] = len({link.attr("href") for link in links if link})
    for heading, count in linked.most_common(1):
        if count == len(records):
            name = free_name("url", [field.name for field in fields])
            keys = {"column": heading, "css": "a", "type": "url"}
            fields.append(DraftedField(name, keys, list(map(str, range(count)))))
    return DraftedRule(fields, {"table": selector}, key_among(fields)) if fields else None


def as_sheet(page: Page) -> Page | None:
    """A CSV, TSV or XLSX response as a page of tables. Raises `ExtractionError` if it is broken."""
    is_declared = bool(page.workbook) or page.media_type.endswith(("csv", "separated-values"))
    if not is_declared and _CLOSING_TAG.search(page.text.partition("\n")[0]):
        return None
    try:
        tables, _ = SheetReader(frozenset()).as_tables(page)
    except ExtractionError:
        if is_declared:
            raise
        return None
    if tables is page:
        return None
    # Any text is a table of one column.
    return tables if is_declared or tables.tree.select_one("td + td") else None


def sheet_rule(sheet: Page, examples: Mapping[str, str]) -> DraftedRule | None:
    """All rows are at hand, so the types and the key hold for all."""
    records = _records_in(sheet.tree)
    rule = rule_of(_column_fields(records, None), examples) if records else None
    if rule:
        rule.each = {"table": "table"}
    return rule


def _records_in(node: Node) -> list[TableRow]:
    return [match for match in table_rows([node]) if isinstance(match, TableRow)]


def _headings(record: TableRow) -> list[str]:
    """A heading loses its arrow when the table is sorted by another column."""
    bare = list(map(without_sort_marks, record.names))
    return [
        own if own and bare.count(own) == 1 else written
        for own, written in zip(bare, record.names, strict=True)
    ]


def _column_fields(records: Sequence[TableRow], language: str | None) -> list[DraftedField]:
    fields: list[DraftedField] = []
    for heading in _headings(records[0]):
        cells = (record.cell(heading) for record in records)
        values = [text_of(cell) if cell else "" for cell in cells]
        name = free_name(as_name(heading) or "column", [field.name for field in fields])
        if any(values):
            keys = {"column": heading} | type_keys(name, list(dict.fromkeys(values)), language)
            fields.append(DraftedField(name, keys, values))
    return fields
