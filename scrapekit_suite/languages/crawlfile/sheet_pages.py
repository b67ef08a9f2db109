"""Makes a CSV, TSV or XLSX response a page of tables, for a rule that reads tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.notes import Skipped
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.sheets import DecimalText, Sheet, SheetError, plain_name
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.jsontext import parse_response
from scrapekit_suite.languages.crawlfile.tables import DECIMAL_MARK

_TABLE_TAG = re.compile(r"(?<![\w.#-])(?:table|tbody|tr|td)(?![\w-])")
_MARKUP_OR_JSON = re.compile(r'[\s\ufeff]*+(?:<[!?a-zA-Z]|\{\s*["}]|\[\s*[\[\]{"]|\Z)')
_HAS_TABLE = re.compile(r"<(?:table|tr|html|body)[\s>]", re.IGNORECASE)
_DELIMITED = ("csv", "separated-values")


@dataclass(frozen=True, slots=True)
class SheetReader:
    """Other rules get such a response as the text that it is, so that `re` can read it."""

    # The plain names of the rule's columns.
    columns: frozenset[str]

    @classmethod
    def compile(cls, keys: schema.Reads) -> "SheetReader | None":
        selectors = list(_selectors_in([keys.each, *keys.fields.values()]))
        texts = (text for each in selectors for text in (each.short, each.css, each.xpath) if text)
        has_tag = any(_TABLE_TAG.search(written.text) for written in texts)
        if not (has_tag or any(each.table for each in selectors)):
            return None
        return cls(frozenset(plain_name(each.column.text) for each in selectors if each.column))

    def as_tables(self, page: Page) -> tuple[Page, list[Skipped]]:
        """Return the page, as it is if it is no sheet, and a note for each row of totals.

        Raises `ExtractionError`.
        """
        try:
            if page.workbook:
                from scrapekit_suite.core.workbooks import read_workbook

                sheets = read_workbook(page.workbook, self.columns)
            elif _is_delimited(page):
                from scrapekit_suite.core.delimited import read_delimited

                sheets = [read_delimited(page.text, self.columns)]
            else:
                return page, []
        except SheetError as error:
            place = f", on line {error.line}" if error.line > 1 else ""
            raise ExtractionError(f"{error}{place}: {error.hint}", page.url) from None
        headers = {k: value for k, value in page.headers.items() if k.lower() != b"content-type"}
        headers[b"Content-Type"] = b"text/html"
        text = f"<!DOCTYPE html><body>{''.join(map(_table_of, sheets))}"
        notes = [Skipped("a row of totals")] * sum(sheet.totals for sheet in sheets)
        return replace(page, text=text, headers=headers, workbook=b""), notes


def _selectors_in(selectors: list[schema.Selector | None]) -> Iterator[schema.Selector]:
    for keys in filter(None, selectors):
        yield keys
        inner = [keys.each, *keys.fields.values()] if isinstance(keys, schema.Field) else []
        yield from _selectors_in([*keys.try_, *inner])


def _is_delimited(page: Page) -> bool:
    """Servers send CSV under many types, and an error page or JSON under the type of CSV."""
    if _MARKUP_OR_JSON.match(page.text):
        return False
    if page.media_type.endswith(_DELIMITED):
        return True
    if page.media_type.endswith(("json", "xml", "script")) or _HAS_TABLE.search(page.text):
        return False
    try:
        # JSONP, or JSON behind a guard.
        return not isinstance(parse_response(page.text, as_lines=False), dict | list)
    except ValueError:
        return True


def _table_of(sheet: Sheet) -> str:
    name = escape(sheet.name)
    head = "".join(f"<th>{escape(text)}" for text in sheet.header)
    body = "".join(f"<tr>{''.join(map(_cell_of, row.cells))}" for row in sheet.rows)
    caption = f"<caption>{name}</caption>" if name else ""
    return f'<table id="{name}">{caption}<thead><tr>{head}</thead><tbody>{body}</table>'


def _cell_of(text: str) -> str:
    if isinstance(text, DecimalText):
        return f"<td {DECIMAL_MARK}>{text}"
    return f"<td>{escape(text, quote=False)}"
