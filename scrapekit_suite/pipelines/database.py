"""Saves items to the database of SCRAPEKIT_DATABASE_URL."""

from scrapy.crawler import Crawler

from scrapekit_suite.core.errors import DefinitionError, Position, Problem
from scrapekit_suite.options import Options
from scrapekit_suite.pipelines.rows import Rows, shapes_of
from scrapekit_suite.pipelines.rows import row_of as row_of
from scrapekit_suite.sinks.sql import DEFAULT_TABLE, Database, DatabaseError

URL_SETTING = "SCRAPEKIT_DATABASE_URL"


def open_database(crawler: Crawler) -> Database | None:
    """None if no database is named. One that cannot be used is a `DefinitionError`."""
    options = Options(crawler.settings)
    if not (url := options.read(URL_SETTING, lambda url: str(url).strip(), "a database URL")):
        return None
    table = options.read("SCRAPEKIT_DATABASE_TABLE", str, "the name of a table")
    Rows.of(crawler)
    declared: dict[str | None, dict[str, type | None]] = {}
    for shape in shapes_of(crawler):
        declared[shape.kind] = {**shape.columns, **declared.get(shape.kind, {})}
    try:
        return Database(url, table or DEFAULT_TABLE, declared)
    except DatabaseError as error:
        message = f"{URL_SETTING}: the database cannot be used: {error}"
        hint = "check the URL, such as sqlite:///items.db or postgresql://user@host/name"
        raise DefinitionError(Problem(Position("<settings>"), message, hint)) from None
