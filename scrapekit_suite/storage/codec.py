"""Python values as JSON and back, so that a stored date is still a date."""

import base64
import json
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from math import isfinite
from typing import Any

import orjson
from itemadapter import ItemAdapter

from scrapekit_suite.core.jsonable import as_json
from scrapekit_suite.core.secrets import Secrets

# orjson would write these in a way that cannot be told from text or a mapping.
_PLAIN_ONLY = orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_PASSTHROUGH_DATACLASS
_TAG = "$"
_READERS: dict[str, Callable[[Any], Any]] = {
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "timedelta": lambda parts: timedelta(*parts),
    "decimal": Decimal,
    "bytes": base64.b64decode,
    "pairs": dict,
}


class _Verbatim:
    def __init__(self, value: Any) -> None:
        self.value = value


class Codec:
    """Stores values as JSON, with secrets as references to their variables."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    def verbatim(self, value: Any) -> Any:
        """Mark scraped text, which is stored as it is even where it looks like a secret."""
        return _Verbatim(value) if self._secrets else value

    def dump(self, values: list[Any]) -> bytes:
        if not self._secrets:
            try:
                return orjson.dumps(values, option=_PLAIN_ONLY)
            except orjson.JSONEncodeError:
                pass
        return json.dumps({"tagged": self._tagged(values)}, separators=(",", ":")).encode()

    def load(self, data: bytes) -> list[Any]:
        is_plain = data.startswith(b"[")
        values: list[Any] = (
            orjson.loads(data) if is_plain else self._untagged(json.loads(data)["tagged"])
        )
        return values

    def _tagged(self, value: Any) -> Any:
        match value:
            case _Verbatim():
                return {_TAG: ["verbatim", _NO_SECRETS._tagged(value.value)]}
            case str():
                return self._secrets.hide(value)
            case int() | None:
                return value
            case float():
                return value if isfinite(value) else None
            case list() | tuple() | set():
                return list(map(self._tagged, value))
            case Mapping():
                if _TAG not in value and all(isinstance(name, str) for name in value):
                    return {name: self._tagged(member) for name, member in value.items()}
                names = (
                    name if isinstance(name, str | int | date) else str(name) for name in value
                )
                return {
                    _TAG: ["pairs", self._tagged(list(zip(names, value.values(), strict=True)))]
                }
            case datetime():
                return {_TAG: ["datetime", value.isoformat()]}
            case date():
                return {_TAG: ["date", value.isoformat()]}
            case time():
                return {_TAG: ["time", value.isoformat()]}
            case timedelta():
                return {_TAG: ["timedelta", [value.days, value.seconds, value.microseconds]]}
            case Decimal():
                return {_TAG: ["decimal", str(value)]}
            case bytes():
                hidden = self._secrets.hide(value)
                return {_TAG: ["bytes", base64.b64encode(hidden).decode()]}
        return self._tagged(ItemAdapter(value) if ItemAdapter.is_item(value) else as_json(value))

    def _untagged(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self._untagged, value))
        if isinstance(value, dict):
            if _TAG not in value:
                return {name: self._untagged(member) for name, member in value.items()}
            kind, spelt = value[_TAG]
            if kind == "verbatim":
                return _NO_SECRETS._untagged(spelt)
            value = _READERS[kind](self._untagged(spelt) if kind == "pairs" else spelt)
        is_text = isinstance(value, str | bytes)
        return self._secrets.reveal(value) if is_text else value


_NO_SECRETS = Codec(Secrets())
