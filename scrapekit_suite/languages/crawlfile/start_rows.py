"""`start: {file, url}`: a request for each row of a CSV or XLSX file, which carries the row."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from scrapekit_suite.core.delimited import read_delimited
from scrapekit_suite.core.errors import DefinitionError, Position
from scrapekit_suite.core.page import is_workbook
from scrapekit_suite.core.ranges import expand
from scrapekit_suite.core.sheets import Sheet, SheetError, SheetRow, plain_name
from scrapekit_suite.core.source import Source, note_read, read_bytes, texts_read
from scrapekit_suite.core.starts import MAX_URL_FILE_BYTES, Starts
from scrapekit_suite.core.urls import web_url
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.core.workbooks import read_workbook
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.extending import at_naming_line, named_file
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.requests import RequestTemplate

_LINES_SHOWN = 10


def compile_rows(entry: schema.Start, file: Scalar, url: Scalar, place: Place) -> Starts:
    """Raises `DefinitionError`. It adds the file's columns to `place.build.columns`."""
    path = named_file(file)
    used = RequestTemplate.compile(entry, url, replace(place, any_name=True)).names
    spellings = {plain_name(name): name for name in used}
    try:
        with texts_read() as texts:
            sheet = _read_sheet(path, spellings)
    except DefinitionError as error:
        raise at_naming_line(error, path, file.position) from None
    names = _column_names(sheet, spellings)
    place.build.columns.update(dict.fromkeys(names, str))
    errors_before = len(place.problems.errors)
    template = RequestTemplate.compile(entry, url, place.after(*names))
    args = place.build.args

    def request_for(row: SheetRow) -> Visit | None:
        cells = (str(cell).strip() or None for cell in row.cells)
        record = dict.fromkeys(names) | dict(zip(names, cells, strict=False))
        request = template.visit({**args, **record})
        # As with details, two rows that lead to one page give two items.
        return request and request._replace(values={"record": record, "found": True}, once=False)

    def visits() -> Iterator[Visit]:
        for request in filter(None, map(request_for, sheet.rows)):
            for address in expand(request.url):
                yield request._replace(url=web_url(address).partition("#")[0])

    hosts: set[str] = set()
    incomplete = []
    for row in sheet.rows if len(place.problems.errors) == errors_before else ():
        request = request_for(row)
        if request:
            hosts |= Starts.from_pattern(request.url, Position(path, row.line)).hosts
        else:
            incomplete.append(row.line)
    if incomplete:
        message = f"{len(incomplete):,} of the rows lack a value that the request needs"
        lines = ", ".join(map(str, incomplete[:_LINES_SHOWN]))
        hint = f"fill in or remove each of them: see line {lines}"
        place.problems.add(Position(path, incomplete[0]), message, hint)
    return Starts(visits, frozenset(hosts), may_vary=True, lists=tuple(texts))


def _read_sheet(path: str, wanted: Mapping[str, str]) -> Sheet:
    """Return the first sheet that has the most of the wanted columns."""
    data = read_bytes(path, MAX_URL_FILE_BYTES)
    try:
        if is_workbook(data) or path.lower().endswith(".xlsx"):
            sheets = read_workbook(data, wanted)
            note_read(repr(sheets))
        else:
            sheets = [read_delimited(Source.decode(data, path).text, wanted)]
    except SheetError as error:
        raise DefinitionError.at(Position(path, error.line), str(error), error.hint) from None
    sheets = [sheet for sheet in sheets if sheet.rows]
    if not sheets:
        hint = "write a header that names the columns, and a row for each request"
        raise DefinitionError.at(Position(path), "this file has no rows", hint)
    return max(sheets, key=lambda sheet: len(wanted.keys() & map(plain_name, sheet.header)))


def _column_names(sheet: Sheet, spellings: Mapping[str, str]) -> list[str]:
    """Name each column by its header, but spell it as a placeholder does."""
    width = max(len(row.cells) for row in sheet.rows)
    names: dict[str, None] = {}
    for number, header in enumerate(sheet.header + [""] * (width - len(sheet.header)), 1):
        is_exact = header in spellings.values() or spellings.get(plain_name(header)) in sheet.header
        name = header if is_exact else spellings.get(plain_name(header), header)
        name = name if name and name not in names else f"column {number}"
        while name in names:
            name += "_"
        names[name] = None
    return list(names)
