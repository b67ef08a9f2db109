"""Scrapy's XML exporter, well formed whatever the names and the text."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from xml.parsers import expat

from scrapy.exporters import XmlItemExporter

from scrapekit_suite.core.jsonable import as_json
from scrapekit_suite.storage.cells import text_of

_NOT_TEXT = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# What may need an escape in a name, and what would be read as one.
_DOUBTFUL = re.compile(r"\A[^A-Za-z_]|[^A-Za-z0-9_.-]|_(?=x[0-9A-F]{4,6}_)")


class XmlExporter(XmlItemExporter):
    can_append = False

    def get_serialized_fields(
        self, item: Any, default_value: Any = None, include_empty: bool | None = None
    ) -> Iterable[tuple[str, Any]]:
        if isinstance(item, dict):
            item = {str(name): value for name, value in item.items()}
        fields = dict(super().get_serialized_fields(item, default_value, include_empty))
        return [(self._name(name), self._value(value)) for name, value in fields.items()]

    def _value(self, value: Any) -> Any:
        match value := value if isinstance(value, bytes) else as_json(value):
            case dict():
                return {self._name(name): self._value(each) for name, each in value.items()}
            case list():
                return list(map(self._value, value))
            case None:
                return ""
        return _NOT_TEXT.sub(lambda char: f"\\u{ord(char[0]):04x}", text_of(value))

    def _name(self, name: str) -> str:
        return _element_name(name, self.encoding or "utf-8")


@lru_cache(maxsize=1000)
def _element_name(name: str, encoding: str) -> str:
    """A field's name as an element's, as in SQL/XML: `unit price` becomes `unit_x0020_price`."""

    def spelt(char: re.Match[str]) -> str:
        is_fine = not char[0].isascii() and _is_name("a" * bool(char.start()) + char[0], encoding)
        return char[0] if is_fine else f"_x{ord(char[0]):04X}_"

    return _DOUBTFUL.sub(spelt, name) or "_x_"


def _is_name(name: str, encoding: str) -> bool:
    try:
        name.encode(encoding)
        expat.ParserCreate().Parse(f"<{name}/>", True)
    except (UnicodeError, expat.ExpatError):
        return False
    return True
