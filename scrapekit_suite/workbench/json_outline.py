"""A JSON response as nodes that can be clicked and marked."""

import json
from typing import Any, NamedTuple

from scrapekit_suite.drafting.json_paths import JsonPath, jmespath
from scrapekit_suite.workbench.results import Mask, clipped


class JsonEntry(NamedTuple):
    # The number of the entry that holds it, or -1.
    parent: int
    path: JsonPath
    value: Any


class JsonOutline:
    """Numbers the first `most` values of a response, in the order in which they are written."""

    def __init__(self, data: Any, most: int) -> None:
        self.entries: list[JsonEntry] = []
        waiting = [JsonEntry(-1, (), data)]
        while waiting and len(self.entries) < most:
            entry = waiting.pop()
            number = len(self.entries)
            self.entries.append(entry)
            inner = [JsonEntry(number, (*entry.path, key), own) for key, own in _pairs(entry.value)]
            waiting += reversed(inner)
        self.is_cut = bool(waiting)
        self._by_path = {jmespath(entry.path): number for number, entry in enumerate(self.entries)}
        self._by_identity = {
            id(entry.value): number
            for number, entry in enumerate(self.entries)
            if isinstance(entry.value, dict | list)
        }

    def number_of(self, value: Any) -> int | None:
        """Of an object or an array that a selector has found."""
        return self._by_identity.get(id(value))

    def numbers_at(self, path: str, holders: list[int]) -> list[int]:
        """What a plain JMESPath leads to in each of these entries."""
        dot = "" if path.startswith("[") else "."
        paths = (f"{jmespath(self.entries[number].path)}{dot}{path}" for number in holders)
        numbers = (self._by_path.get(whole.removeprefix(".")) for whole in paths)
        return [number for number in numbers if number is not None]

    def upward(self, number: int) -> list[int]:
        """An entry and those that hold it, nearest first."""
        numbers = []
        while number >= 0:
            numbers.append(number)
            number = self.entries[number].parent
        return numbers

    def nodes(self, mask: Mask) -> list[list[Any]]:
        """See `PageOutline.view`."""
        nodes: list[list[Any]] = []
        for number, (parent, path, value) in enumerate(self.entries):
            key = mask(str(path[-1])) if path else ""
            kind = "array" if isinstance(value, list) else "object"
            attributes = {"data-json": kind if _pairs(value) else "value", "data-key": key}
            nodes.append([parent, number, "div", attributes, clipped(key, 60) or "@"])
            if not _pairs(value):
                shown = mask(value) if isinstance(value, str) else value
                nodes.append([number, clipped(mask(json.dumps(shown, ensure_ascii=False)))])
        return nodes


def _pairs(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list) else []
