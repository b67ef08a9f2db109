"""Reads a list of URLs: one on each line, or a column of a table that a spreadsheet exported."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from scrapekit_suite.core.errors import DefinitionError, Problem
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.url_table import UrlRow, UrlTableLayout, cells_of, find_layout
from scrapekit_suite.core.urls import host_of, web_url

_MAX_PROBLEMS = 20
_MORE_THAN_A_URL = re.compile(r"[\t\n]|\shttps?://", re.IGNORECASE)
_HINT = "write one whole address on each line, or start the line with #"


def read_url_list(source: Source) -> tuple[list[str], frozenset[str]]:
    """Return the URLs and their hosts, or raise `DefinitionError`."""
    layout = find_layout(source)
    urls: list[str] = []
    hosts: set[str] = set()

    def read_rows() -> Iterator[Problem]:
        for row in _rows(source, layout):
            try:
                url = _url_in(row, layout)
                if url:
                    hosts.add(host_of(web_url(url)))
                    urls.append(url)
            except ValueError as error:
                yield Problem(source.position(row.line), str(error), _HINT)

    problems = list(islice(read_rows(), _MAX_PROBLEMS))
    if not urls and not (problems and "://" in source.text):
        hint = "write one on each line, starting with http:// or https://"
        raise DefinitionError.at(source.position(), "this file has no URL", hint)
    if problems:
        raise DefinitionError(*problems)
    return urls, frozenset(hosts)


def _rows(source: Source, layout: UrlTableLayout) -> Iterator[UrlRow]:
    line = 0
    try:
        for row in cells_of(source.lines, layout.separator, strict=True):
            line = row.line
            yield row
    except csv.Error as error:
        message = f"this row's quotes cannot be read: {error}"
        hint = 'close each quote, and write a quote inside a cell twice: ""'
        raise DefinitionError.at(source.position(line + 1), message, hint) from None


def _url_in(row: UrlRow, layout: UrlTableLayout) -> str:
    """Return "" for a row that names no page: a title, a header, or an empty cell."""
    cell = row.cells[layout.column] if layout.column < len(row.cells) else ""
    if row.line < layout.first_line or row.cells == layout.header:
        return ""
    if layout.header and any(row.cells[len(layout.header) :]):
        separator = layout.separator
        raise ValueError(f"this row is wider than the header: quote a cell that has {separator!r}")
    if not cell and not layout.header:
        raise ValueError(f"this row has no URL in column {layout.column + 1}")
    # A URL parser drops tabs and line breaks, which would glue what follows to the address.
    if _MORE_THAN_A_URL.search(cell):
        raise ValueError("this line holds more than a URL")
    return cell
