"""The sink for the database of SCRAPEKIT_DATABASE_URL."""

import socket
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from scrapy import Spider
from scrapy.crawler import Crawler

from scrapekit_suite.components import Component, DefinitionSpider
from scrapekit_suite.core.errors import bad_setting
from scrapekit_suite.core.starts import Starts
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.pipelines.rows import Rows, may_change_fields, shapes_of
from scrapekit_suite.settings import ACCEPT, DATABASE_REMOVED, DATABASE_TABLE, DATABASE_URL, KEY
from scrapekit_suite.storage.cells import declared_by
from scrapekit_suite.storage.sink import Envelope
from scrapekit_suite.storage.sql.database import Database, DatabaseError
from scrapekit_suite.storage.sql.row_owners import Owner


class DatabaseSink(Component):
    """Saves items as rows. A database that cannot be used is a `DefinitionError`."""

    check = "database"

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        url = DATABASE_URL.read(crawler.settings) or ""
        table = DATABASE_TABLE.read(crawler.settings)
        # The same URL may mean another file in another place. A row written twice does no harm.
        self.name = f"{socket.gethostname()} {Path.cwd()} {url} {table}"
        self._rows = Rows.of(crawler)
        shapes = shapes_of(crawler)
        declared = {
            kind: declared_by(shape for shape in shapes if shape.kind == kind)
            for kind in {shape.kind for shape in shapes}
        }
        self._mark_field = DATABASE_REMOVED.read(crawler.settings)
        if any(self._mark_field in columns for columns in declared.values()):
            message = f"{DATABASE_REMOVED.name}: {self._mark_field!r} is a field of the items"
            raise bad_setting(message, "name a column of its own, such as removed_at")
        chosen_key = KEY.read(crawler.settings)
        keys = {
            kind: {chosen_key or shape.key for shape in shapes if shape.kind == kind}
            for kind in declared
        }
        spider = crawler.spider
        assert spider
        owner = _owner_of(spider)
        try:
            self._database = Database(
                url,
                table,
                declared,
                keys=keys or {None: [chosen_key]},
                are_fields_known=not may_change_fields(crawler),
                has_ids=isinstance(spider, DefinitionSpider) and spider.is_job,
                scraper=owner.name,
                owner=owner,
            )
        except DatabaseError as error:
            message = f"{DATABASE_URL.name}: the database cannot be used: {error}"
            hint = "check the URL, such as sqlite:///items.db or postgresql://user@host/name"
            raise bad_setting(message, hint) from None

    def write(self, batch: Sequence[Envelope]) -> None:
        rows = [self._rows.row(envelope) for envelope in batch]
        if self._mark_field:
            rows = [row._replace(fields={**row.fields, self._mark_field: None}) for row in rows]
        self._database.write(rows)

    def commit(self, healthy: bool) -> str | None:
        with closing(self._database):
            if health_of(self.crawler).health.is_given_up and not healthy:
                self._database.discard()
                return None
            if not self._mark_field:
                return self._database.commit(healthy)
            from scrapekit_suite.pipelines.change_sink import ChangeSink

            changes = self.crawler.get_extension(ChangeSink)
            marks = changes.marks() if changes else ()
            return self._database.commit(healthy, marks, self._mark_field)


def _owner_of(spider: Spider) -> Owner:
    is_accepted = ACCEPT.read(spider.settings)
    if not isinstance(spider, DefinitionSpider):
        return Owner(spider.name, "", is_accepted)
    start, host = spider.compiled.start, ""
    if isinstance(start, Starts) and len(start.hosts) == 1:
        (address,) = start.hosts
        host = (urlsplit(f"//{address}").hostname or "").removeprefix("www.")
    return Owner(spider.compiled.name, spider.unstored_secrets().mask(host), is_accepted)
