"""Any item as a row: its fields, and what identifies it."""

import logging
from collections import Counter
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object

from scrapekit_suite.core.errors import bad_setting, suggest
from scrapekit_suite.core.model import KeyedItem, Shape
from scrapekit_suite.settings import KEY, Setting
from scrapekit_suite.storage.cells import cells_of
from scrapekit_suite.storage.sql.database import Row

logger = logging.getLogger(__name__)

_UNKNOWN = Shape()
_known: WeakKeyDictionary[Crawler, "Rows"] = WeakKeyDictionary()


def row_of(item: Any, crawler: Crawler, id: str | None = None) -> Row:
    """The row does not change when the item does."""
    return Rows.of(crawler).row(item, id)


def shapes_of(crawler: Crawler) -> tuple[Shape, ...]:
    return getattr(getattr(crawler.spider, "compiled", None), "shapes", ())


def fields_named(
    crawler: Crawler, setting: Setting[tuple[str, ...], tuple[str, ...]]
) -> tuple[str, ...]:
    """A name that no item of the definition can have is a `DefinitionError`."""
    names = setting.read(crawler.settings)
    shapes = shapes_of(crawler)
    known = {name for shape in shapes for name in shape.columns}
    if shapes and not any(shape.is_open for shape in shapes) and not _may_gain_fields(crawler):
        for name in (name for name in names if name not in known):
            hint = suggest(name, known, "name a field of the items")
            message = f"{setting.name}: {name!r} is not a field"
            raise bad_setting(message, hint)
    return names


def _may_gain_fields(crawler: Crawler) -> bool:
    pipelines = map(load_object, crawler.settings.getdict("ITEM_PIPELINES"))
    has_others = any(not at.__module__.startswith(f"{__package__}.") for at in pipelines)
    return has_others or bool(crawler.settings["SCRAPEKIT_ITEM_CLASS"])


class Rows:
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
        if crawler not in _known:
            _known[crawler] = cls(shapes_of(crawler), fields_named(crawler, KEY))
        return _known[crawler]

    def row(self, item: Any, id: str | None = None) -> Row:
        fields = item if isinstance(item, dict) else ItemAdapter(item)
        told: KeyedItem | Shape
        if isinstance(item, KeyedItem):
            told, shape = item, self._shapes.get(item.rule, _UNKNOWN)
        else:
            told = shape = self._shape_like(fields)
        cells = cells_of(fields, shape.columns)
        if self._key and (row := Row(cells, self._key, told.kind, id)).has_key:
            return row
        if self._key and not told.key and not self._has_warned:
            self._has_warned = True
            logger.warning("Items that lack SCRAPEKIT_KEY (%s) have no key", ", ".join(self._key))
        return Row(cells, told.key, told.kind, id, self._twins.get(told.rule, 0))

    def _shape_like(self, fields: Mapping[str, Any]) -> Shape:
        """An item of another class has lost its rule. In doubt it gets no key, and so no row of
        another's is overwritten."""
        shapes = list(self._shapes.values())
        if len(shapes) > 1:
            present = self._declared.intersection(fields)
            filled = {name for name in present if fields[name] not in (None, [], {})}
            shapes = [at for at in shapes if at.is_open or filled <= at.columns.keys()]
            shapes = [at for at in shapes if filled.issuperset(present.intersection(at.key))]
            if len(shapes) > 1:
                shapes = [at for at in shapes if not at.is_open and present == at.columns.keys()]
        return shapes[0] if len(shapes) == 1 else _UNKNOWN
