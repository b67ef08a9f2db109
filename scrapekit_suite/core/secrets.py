"""Values from the environment, kept out of logs and off the disk."""

import json
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote, quote_plus

# Masking anything shorter would garble a log, and hide nothing.
_SHORTEST_MASKED = 3
_SHORTEST_UNIQUE = 8
_MARK = "\0"


def _spellings(value: str) -> list[str]:
    """How a value may stand in a URL, a form, a JSON body or a traceback."""
    escaped = [json.dumps(value)[1:-1], repr(value)[1:-1], repr(value.encode())[2:-1]]
    return [value, quote(value, safe=""), quote(value), quote_plus(value), *escaped]


class Secrets:
    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self._values = {name: value for name, value in (values or {}).items() if value}

    def __bool__(self) -> bool:
        return bool(self._values)

    def __repr__(self) -> str:
        return f"Secrets({list(self._values)})"

    def mask(self, text: str) -> str:
        """Write `***` for each secret.

        >>> Secrets({"KEY": "a b/c"}).mask("GET /?key=a%20b%2Fc")
        'GET /?key=***'
        """
        return self._maskable.sub("***", text) if self._values else text

    def mask_within(self, data: Any) -> Any:
        return _map_texts(data, self.mask) if self._values else data

    def hide(self, data: Any) -> Any:
        """Put a reference in the place of each secret, at any depth. `reveal` undoes it."""
        return _map_texts(data, lambda text: self._any.sub(self._reference, text))

    def reveal(self, data: Any) -> Any:
        def spelt(found: re.Match[str]) -> str:
            name, _, index = found[1].rpartition(":")
            return _spellings(self._values[name])[int(index)] if name else _MARK

        return _map_texts(data, lambda text: re.sub(f"{_MARK}([^{_MARK}]*){_MARK}", spelt, text))

    def _reference(self, found: re.Match[str]) -> str:
        # A mark that a page supplied becomes an empty reference, so it cannot call up a secret.
        return _MARK + self._references.get(found[0], "") + _MARK

    @cached_property
    def _references(self) -> dict[str, str]:
        references: dict[str, str] = {}
        for name, value in self._values.items():
            for index, spelling in enumerate(_spellings(value)):
                references.setdefault(spelling, f"{name}:{index}")
        return references

    @cached_property
    def _longest_first(self) -> list[str]:
        return sorted(self._references, key=len, reverse=True)

    @cached_property
    def _any(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, [*self._longest_first, _MARK])))

    @cached_property
    def _maskable(self) -> re.Pattern[str]:
        texts = (text for text in self._longest_first if len(text) >= _SHORTEST_MASKED)
        return re.compile("|".join(map(_on_its_own, texts)) or "(?!)")


def _on_its_own(text: str) -> str:
    """A user name such as `ada` also stands inside words, where it is no secret."""
    if len(text) >= _SHORTEST_UNIQUE:
        return re.escape(text)
    return rf"(?:(?<![A-Za-z])|(?<=%[0-9A-F][A-F])){re.escape(text)}(?![A-Za-z])"


def _map_texts(data: Any, change: Callable[[str], str]) -> Any:
    """Change every text but the keys of mappings."""
    if isinstance(data, str):
        return change(data)
    if isinstance(data, bytes):
        return change(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    if type(data) is dict:
        return {key: _map_texts(value, change) for key, value in data.items()}
    if type(data) in (list, tuple):
        return type(data)(_map_texts(value, change) for value in data)
    return data
