"""JSON Lines through orjson."""

from typing import Any

import orjson
from scrapy.exporters import JsonLinesItemExporter

from scrapekit_suite.core.model import KeyedItem

# Whatever Scrapy has its own spelling for makes orjson refuse, and goes to Scrapy.
_PLAIN_ONLY = (
    orjson.OPT_APPEND_NEWLINE
    | orjson.OPT_PASSTHROUGH_DATACLASS
    | orjson.OPT_PASSTHROUGH_DATETIME
    | orjson.OPT_PASSTHROUGH_SUBCLASS
)


class JsonLinesExporter(JsonLinesItemExporter):
    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, **options)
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
