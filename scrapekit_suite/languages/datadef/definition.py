"""A data_def as a definition."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Any

from scrapekit_suite.core.charsets import charset_named
from scrapekit_suite.core.errors import Problem
from scrapekit_suite.core.model import Definition, Item, RequestOptions, Skipped
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.visit import START_STEP
from scrapekit_suite.languages.datadef.arguments import Arguments
from scrapekit_suite.languages.datadef.data_def import DataDef
from scrapekit_suite.languages.datadef.engine import Engine
from scrapekit_suite.languages.datadef.starts import Visits
from scrapekit_suite.languages.datadef.status import PageError


def compile_definition(
    source: Source, args: Mapping[str, Any], engine: Engine | None = None
) -> Definition:
    """Compile a data_def. `args` are its variables, and filter entries as `value-filters.NAME`."""
    arguments = Arguments(args)
    data_def = DataDef(source, (engine or Engine()).caller, arguments.filters)
    visits = Visits(data_def, arguments)
    warnings = [*data_def.warnings]
    warnings += arguments.warnings(data_def.request_parts.parts, data_def.filters.used)
    try:
        encoding = charset_named(data_def.encoding) if data_def.encoding else None
    except ValueError as error:
        encoding, position = None, (data_def.keywords / "encoding").position
        warnings.append(Problem(position, f"{error}, so it is ignored", "use one such as utf-8"))
    return Definition(
        name=f"{source.stem}-{source.member}" if source.member else source.stem,
        steps={START_STEP: _Items(data_def, visits)},
        start=visits.starts(),
        encoding=encoding,
        requests=RequestOptions(visits.fixed_headers, data_def.cookies),
        warnings=tuple(warnings),
    )


@dataclass(frozen=True, slots=True)
class _Items:
    data_def: DataDef
    visits: Visits

    def extract(self, page: Page) -> Iterator[Item | Skipped]:
        today = self.visits.current_date(page.visit)
        try:
            # A crawl has its closing report. Anyone else would hear nothing but for warnings.
            result = self.data_def.extract(page.text, today=today, warn=not page.visit.url)
        except PageError as error:
            error.url = page.url
            raise
        for item in result.items:
            yield item if isinstance(item, dict) else {"row": item}
        for note, times in result.notes.items():
            yield from repeat(Skipped(str(note)), times)
