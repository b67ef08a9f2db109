"""Formats with columns. They are written at the end, when every column is known."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import IO, Any, Self

from scrapy.crawler import Crawler
from scrapy.exporters import BaseItemExporter

from scrapekit_suite._scrapy import unknown_options
from scrapekit_suite.components import definition_of
from scrapekit_suite.exporters.csv import Csv, csv_cell, plain_cell
from scrapekit_suite.exporters.csv_form import CsvForm
from scrapekit_suite.exporters.earlier import earlier_in, whole_content_of
from scrapekit_suite.exporters.spool import Spool
from scrapekit_suite.settings import CSV_GUARD
from scrapekit_suite.storage.cells import Declared, cells_of, declared_by


class _TableExporter(BaseItemExporter):
    # The extra that it needs, and the module that comes with it.
    needs: tuple[str, str] | None = None

    def __init__(self, file: Any, declared: Declared | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.file = file
        self._declared = declared or {}
        if chosen := self.fields_to_export:
            pairs = (
                chosen.items() if isinstance(chosen, Mapping) else zip(chosen, chosen, strict=True)
            )
            self._declared = {heading: self._declared.get(name) for name, heading in pairs}
        else:
            self.fields_to_export = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, file: Any, **options: Any) -> Self:
        definition = definition_of(crawler)
        return cls(file, declared=declared_by(definition.shapes if definition else ()), **options)

    def start_exporting(self) -> None:
        self._spool = Spool()
        self._take_earlier()
        self._spool.declare(self._declared)

    def export_item(self, item: Any) -> None:
        if self.fields_to_export or not isinstance(item, dict):
            item = dict(self.get_serialized_fields(item, include_empty=True))
        self._spool.add(cells_of(item, self._types))

    def finish_exporting(self) -> None:
        try:
            with whole_content_of(self.file) as content:
                self._write(content)
        finally:
            self._spool.close()

    @property
    def _types(self) -> Declared:
        return self._declared

    def _take_earlier(self) -> None:
        pass

    @abstractmethod
    def _write(self, content: IO[bytes]) -> None: ...


class CsvExporter(_TableExporter):
    """Exports CSV, with Scrapy's options. Lists are JSON, so `join_multivalued` has no effect."""

    def __init__(
        self,
        file: Any,
        include_headers_line: bool = True,
        join_multivalued: str = ",",
        errors: str | None = None,
        guard: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(file, dont_fail=True, **options)
        # One character that the encoding lacks must not cost the whole file.
        errors = errors or "backslashreplace"
        form = CsvForm(self.encoding or "utf-8", unknown_options(self))
        self._csv = Csv(form, errors, include_headers_line, csv_cell if guard else plain_cell)

    @classmethod
    def from_crawler(cls, crawler: Crawler, file: Any, **options: Any) -> Self:
        options.setdefault("guard", CSV_GUARD.read(crawler.settings))
        return super().from_crawler(crawler, file, **options)

    def check_earlier(self, earlier: IO[bytes]) -> None:
        self._csv.check(earlier, self._declared)

    @property
    def _types(self) -> Declared:
        return {}

    def _write(self, content: IO[bytes]) -> None:
        with earlier_in(self.file) as earlier:
            self._csv.write(self._spool, content, earlier)


class ParquetExporter(_TableExporter):
    needs = ("parquet", "pyarrow")

    def check_earlier(self, earlier: IO[bytes]) -> None:
        from scrapekit_suite.exporters.parquet import column_names

        column_names(earlier)

    def _take_earlier(self) -> None:
        from scrapekit_suite.exporters.parquet import column_names, read_parquet

        with earlier_in(self.file) as earlier:
            if earlier:
                self._spool.declare(column_names(earlier))
                for cells in read_parquet(earlier):
                    self._spool.add(cells)

    def _write(self, content: IO[bytes]) -> None:
        from scrapekit_suite.exporters.parquet import write_parquet

        write_parquet(self._spool, content, self._declared)


class XlsxExporter(_TableExporter):
    needs = ("xlsx", "xlsxwriter")
    can_append = False

    def _take_earlier(self) -> None:
        with earlier_in(self.file) as earlier:
            if earlier:
                raise ValueError("a workbook cannot be added to: write it with -O")

    def _write(self, content: IO[bytes]) -> None:
        from scrapekit_suite.exporters.xlsx import write_xlsx

        write_xlsx(self._spool, content)
