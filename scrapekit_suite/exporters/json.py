"""Scrapy's JSON exporters, able to write whatever a definition gives."""

import codecs
from typing import IO, Any

import orjson
from scrapy.exporters import JsonItemExporter, JsonLinesItemExporter
from scrapy.utils.serialize import ScrapyJSONEncoder

from scrapekit_suite.core.jsonable import as_json
from scrapekit_suite.core.model import KeyedItem
from scrapekit_suite.exporters.earlier import earlier_in
from scrapekit_suite.storage.cells import text_of

# What Scrapy may spell in its own way makes orjson refuse, and takes the slower path.
_PLAIN_ONLY = (
    orjson.OPT_APPEND_NEWLINE | orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_SUBCLASS
)
# How much of each end of an earlier file is read.
_EDGE = 2**16


class _Encoder(ScrapyJSONEncoder):
    def default(self, value: Any) -> Any:
        try:
            return super().default(value)
        except TypeError:
            return as_json(value)

    def encode(self, value: Any) -> str:
        try:
            text = super().encode(value)
        except ValueError:  # NaN, which is not JSON
            text = super().encode(as_json(value))
        return text_of(text)


def _like(encoder: ScrapyJSONEncoder | Any) -> _Encoder:
    options = {name: getattr(encoder, name) for name in ("ensure_ascii", "indent", "sort_keys")}
    separators = encoder.item_separator, encoder.key_separator
    return _Encoder(allow_nan=False, separators=separators, **options)


class JsonExporter(JsonItemExporter):
    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, **options)
        self.encoder = _like(self.encoder)

    def check_earlier(self, earlier: IO[bytes]) -> None:
        _array_end(earlier)

    def start_exporting(self) -> None:
        with earlier_in(self.file) as earlier:
            end = _array_end(earlier) if earlier else 0
        if earlier:
            self.file.seek(end)
            self.file.truncate()
        self.first_item = not end
        if not end:
            super().start_exporting()


def _array_end(file: IO[bytes]) -> int:
    """Where its last element ends, or 0 if it has none."""
    file.seek(0)
    head = file.read(_EDGE).removeprefix(codecs.BOM_UTF8).lstrip()
    start = file.seek(max(0, file.seek(0, 2) - _EDGE))
    tail = file.read().rstrip()
    if not head and not start:
        return 0
    if not (head.startswith(b"[") and tail.endswith(b"]")):
        raise ValueError("it does not hold a JSON array")
    inside = tail[:-1].rstrip()
    return 0 if inside.endswith(b"[") and not start else start + len(inside)


class JsonLinesExporter(JsonLinesItemExporter):
    """Exports JSON Lines. Plain items go through orjson, which is several times faster."""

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
