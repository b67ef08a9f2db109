"""Drops the items that break the JSON Schema of SCRAPEKIT_SCHEMA."""

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.item_schema import BadSchemaError, ItemSchema
from scrapekit_suite.core.jsonable import as_json
from scrapekit_suite.core.source import Source
from scrapekit_suite.exceptions import ReportedDropError
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.languages.common.json_file import JsonFile
from scrapekit_suite.project import Project
from scrapekit_suite.settings import SCHEMA

_SETTING = "SCRAPEKIT_SCHEMA"


class SchemaPipeline:
    def __init__(self, crawler: Crawler, schema: ItemSchema) -> None:
        self._crawler = crawler
        self._schema = schema

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        with told_as_load_error(crawler.settings):
            project = Project(crawler.settings)
            return cls(crawler, _compiled(_source(project, SCHEMA.read(crawler.settings) or {})))

    def process_item(self, item: Any) -> Any:
        broken = self._schema.rule_broken_by(_as_data(item))
        if broken:
            reason = f"schema: {broken}"
            self._crawler.stats.inc_value("scrapekit/items_invalid")
            health_of(self._crawler).health.reject(reason)
            raise ReportedDropError(reason)
        return item


def _source(project: Project, value: Any) -> Source:
    """Read the setting, which is a path or the schema itself."""
    if isinstance(value, Mapping):
        return Source.of(json.dumps(as_json(value), indent=1), f"<{_SETTING}>")
    if value.lstrip()[:1] == "{":
        return Source.of(value, f"<{_SETTING}>")
    return Source.read(project.find_file(value, _SETTING))


def _compiled(source: Source) -> ItemSchema:
    file = JsonFile(source)
    try:
        return ItemSchema(file.data)
    except BadSchemaError as error:
        raise DefinitionError.at(file.position(error.path), str(error), error.hint) from None
    except RecursionError:
        message = "this schema is nested too deeply"
        raise DefinitionError.at(source.position(), message, "is it the right file?") from None


def _as_data(value: Any) -> Any:
    """Return a value as it would stand in JSON, except that a Decimal becomes a number."""
    if isinstance(value, Decimal):
        return as_json(float(value))
    if isinstance(value, list | tuple | set):
        return list(map(_as_data, value))
    if isinstance(value, str | int | float | None) or not ItemAdapter.is_item(value):
        return as_json(value)
    return {str(name): _as_data(member) for name, member in ItemAdapter(value).items()}
