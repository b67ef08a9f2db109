"""Any item as a row: its fields, and what identifies it."""

import logging
from collections import Counter
from collections.abc import Mapping
from typing import Any

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object

from scrapekit_suite.components import definition_of
from scrapekit_suite.core.errors import bad_setting, suggest
from scrapekit_suite.core.model import KeyedItem, Shape
from scrapekit_suite.settings import KEY, Setting
from scrapekit_suite.storage.cells import cells_of
from scrapekit_suite.storage.sink import Envelope
from scrapekit_suite.storage.sql.database import SqlRow

logger = logging.getLogger(__name__)

_UNKNOWN = Shape()


def shapes_of(crawler: Crawler) -> tuple[Shape, ...]:
    definition = definition_of(crawler)
    return definition.shapes if definition else ()


def fields_named(
    crawler: Crawler, setting: Setting[tuple[str, ...], tuple[str, ...]]
) -> tuple[str, ...]:
    """Read a setting that names fields. One that no item can have is a `DefinitionError`."""
    names = setting.read(crawler.settings)
    shapes = shapes_of(crawler)
    known = {name for shape in shapes for name in shape.columns}
    if shapes and not any(shape.is_open for shape in shapes) and not may_change_fields(crawler):
        for name in (name for name in names if name not in known):
            hint = suggest(name, known, "name a field of the items")
            message = f"{setting.name}: {name!r} is not a field"
            raise bad_setting(message, hint)
    return names


def may_change_fields(crawler: Crawler) -> bool:
    pipelines = map(load_object, crawler.settings.getdict("ITEM_PIPELINES"))
    has_others = any(not kind.__module__.startswith(f"{__package__}.") for kind in pipelines)
    return has_others or bool(crawler.settings["SCRAPEKIT_ITEM_CLASS"])


class Rows:
    """Makes rows of a crawl's items, with the table and the key of the rule that gave each."""

    def __init__(self, shapes: tuple[Shape, ...], key: tuple[str, ...] = ()) -> None:
        self._key = key
        self._has_warned = False
        self._shapes = {shape.rule: shape for shape in shapes}
        self._declared = {name for shape in shapes for name in shape.columns}
        # Not the rule's own number, which changes whenever a rule is put before it.
        self._twins: dict[str, int] = {}
        before: Counter[object] = Counter()
        for shape in shapes:
            alike = shape.kind, frozenset(shape.key)
            self._twins[shape.rule] = before[alike]
            before[alike] += 1

    @classmethod
    def of(cls, crawler: Crawler) -> "Rows":
        return cls(shapes_of(crawler), fields_named(crawler, KEY))

    def row(self, envelope: Envelope) -> SqlRow:
        """Return an item's row, which has no cell for a field that could not be fetched."""
        item = envelope.item
        fields = item if isinstance(item, dict) else ItemAdapter(item)
        told: KeyedItem | Shape
        if isinstance(item, KeyedItem):
            told, shape = item, self._shapes.get(item.rule, _UNKNOWN)
        else:
            told = shape = self._shape_like(fields)
        cells = cells_of(fields, shape.columns)
        for name in envelope.unfetched:
            cells.pop(name, None)
        by_setting = SqlRow(cells, self._key, told.kind, envelope.id)
        if by_setting.has_key:
            return by_setting
        if self._key and not told.key and not self._has_warned:
            self._has_warned = True
            logger.warning("Items that lack SCRAPEKIT_KEY (%s) have no key", ", ".join(self._key))
        return SqlRow(cells, told.key, told.kind, envelope.id, self._twins.get(told.rule, 0))

    def _shape_like(self, fields: Mapping[str, Any]) -> Shape:
        """Tell which rule gave an item of another class, by its fields.

        In doubt the item gets no key, so that no row of another rule is overwritten.
        """
        shapes = list(self._shapes.values())
        present = self._declared.intersection(fields)
        if len(shapes) > 1:
            filled = {name for name in present if fields[name] not in (None, [], {})}
            shapes = [
                shape
                for shape in shapes
                if (shape.is_open or filled <= shape.columns.keys())
                and filled.issuperset(present.intersection(shape.key))
            ]
        if len(shapes) > 1:
            closed = (shape for shape in shapes if not shape.is_open)
            shapes = [shape for shape in closed if present == shape.columns.keys()]
        return shapes[0] if len(shapes) == 1 else _UNKNOWN
