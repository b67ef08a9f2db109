"""The table NAME_failed, which keeps the rows of each scraper's last failed run."""

from itertools import count

from scrapekit_suite.storage.sql.dialect import Dialect, TableName
from scrapekit_suite.storage.sql.layout import Layout
from scrapekit_suite.storage.sql.names import name_for
from scrapekit_suite.storage.sql.partial import StagedRow

# The column that names a row's scraper, since many may share a table.
SCRAPER = "scrapekit_scraper"


def as_failed(record: StagedRow, scraper: str) -> StagedRow:
    """The record for that table. It has no key, so it replaces no other."""
    return StagedRow(record.table, {SCRAPER: scraper, **record.fields})


def clear_failed(dialect: Dialect, table: TableName, scraper: str) -> TableName:
    """Remove a scraper's failed rows, and their table if they were its last. Return its name."""
    name, layout = _find(dialect, table)
    if layout:
        mark = dialect.placeholder(1)
        dialect.run(f"DELETE FROM {layout.quoted} WHERE {SCRAPER} = {mark}", scraper)
        if not dialect.run(f"SELECT 1 FROM {layout.quoted} LIMIT 1"):
            # A user's view may forbid it.
            dialect.attempt([f"DROP TABLE {layout.quoted}"])
    return name


def _find(dialect: Dialect, table: TableName) -> tuple[TableName, Layout | None]:
    """Pass over a table that has the name and another purpose."""
    numbers = count(2)
    ending = "_failed"
    while True:
        name = TableName(table.schema, name_for(table.table + ending))
        layout = Layout.read(dialect, name)
        if not layout or (layout.is_ours and SCRAPER in layout.columns):
            return name, layout
        ending = f"_failed_{next(numbers)}"
