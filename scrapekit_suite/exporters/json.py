"""Scrapy's JSON exporters, able to write whatever a definition gives."""

from typing import Any

import orjson
from scrapy.exporters import JsonItemExporter, JsonLinesItemExporter
from scrapy.utils.serialize import ScrapyJSONEncoder

from scrapekit_suite.core.jsonable import as_json
from scrapekit_suite.core.model import KeyedItem

# What Scrapy may spell in its own way makes orjson refuse, and takes the slower path.
_PLAIN_ONLY = (
    orjson.OPT_APPEND_NEWLINE | orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_SUBCLASS
)


class _Encoder(ScrapyJSONEncoder):
    def default(self, value: Any) -> Any:
        try:
            return super().default(value)
        except TypeError:
            return as_json(value)

    def encode(self, value: Any) -> str:
        try:
            return super().encode(value)
        except ValueError:  # NaN, which is not JSON
            return super().encode(as_json(value))


def _like(encoder: ScrapyJSONEncoder | Any) -> _Encoder:
    options = {name: getattr(encoder, name) for name in ("ensure_ascii", "indent", "sort_keys")}
    separators = encoder.item_separator, encoder.key_separator
    return _Encoder(allow_nan=False, separators=separators, **options)


class JsonExporter(JsonItemExporter):
    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, **options)
        self.encoder = _like(self.encoder)


class JsonLinesExporter(JsonLinesItemExporter):
    """Plain items go through orjson, which is several times faster."""

    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, **options)
        self.encoder = _like(self.encoder)
        self._is_plain = (
            (self.encoding or "").lower() in ("utf-8", "utf8")
            and self.fields_to_export is None
            and not (self.encoder.sort_keys or self.encoder.ensure_ascii)
        )

    def export_item(self, item: Any) -> None:
        if self._is_plain:
            try:
                plain = dict(item) if isinstance(item, KeyedItem) else item
                self.file.write(orjson.dumps(plain, option=_PLAIN_ONLY))
                return
            except orjson.JSONEncodeError:
                pass
        super().export_item(item)
