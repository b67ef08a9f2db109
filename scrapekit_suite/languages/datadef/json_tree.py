"""JSON as a tree, in document order. A node is made when a path first reaches it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from scrapekit_suite.languages.common.nesting import nesting_of
from scrapekit_suite.languages.datadef.status import PageError, Status
from scrapekit_suite.languages.datadef.tree import Dialect, Node, Tree

MAX_NESTING = 900
MISSING: Any = object()
_TOO_DEEP = "the JSON is nested too deeply"


def member(data: Any, key: Any) -> Any:
    """What an object or array holds under a key, or MISSING. 1, 1.0 and true are one key."""
    if isinstance(data, dict):
        return data.get(key, MISSING)
    if isinstance(data, list) and isinstance(key, (int, float)) and 0 <= key < len(data):
        return data[int(key)] if key == int(key) else MISSING
    return MISSING


def scalar(data: Any) -> Any:
    return None if isinstance(data, (dict, list)) else data


class JsonNode(Node):
    """An object, an array or a value, with the `key` that it has in its parent."""

    __slots__ = ("_child_by_key", "_children", "_key_index", "data", "key")

    dtree: "JsonTree"
    parent: "JsonNode | None"

    def __init__(self, dtree: "JsonTree", parent: "JsonNode | None", key: Any, data: Any) -> None:
        self.dtree = dtree
        self.parent = parent
        self.level = 0 if parent is None else parent.level + 1
        self.key = key
        self.data = data
        self._child_by_key: dict[Any, JsonNode] = {}
        self._children: list[JsonNode] | None = None
        self._key_index: dict[Any, int] | None = None

    @property
    def type(self) -> str:
        if isinstance(self.data, dict):
            return "dict"
        return "list" if isinstance(self.data, list) else "value"

    @property
    def value(self) -> Any:
        return scalar(self.data)

    @property
    def keys(self) -> list[Any]:
        if isinstance(self.data, dict):
            return list(self.data)
        return list(range(len(self.data))) if isinstance(self.data, list) else []

    @property
    def key_index(self) -> Mapping[Any, int]:
        if self._key_index is None:
            self._key_index = {key: index for index, key in enumerate(self.keys)}
        return self._key_index

    @property
    def child_index(self) -> int:
        return 0 if self.parent is None else self.parent.key_index[self.key]

    @property
    def children(self) -> Sequence["JsonNode"]:
        if self._children is None:
            self._children = [self._child(key, self.data[key]) for key in self.keys]
        return self._children

    def child(self, key: Any) -> "JsonNode | None":
        data = member(self.data, key)
        if data is MISSING:
            return None
        return self._child(int(key) if isinstance(self.data, list) else key, data)

    def _child(self, key: Any, data: Any) -> "JsonNode":
        child = self._child_by_key.get(key)
        if child is None:
            child = self._child_by_key[key] = JsonNode(self.dtree, self, key, data)
        return child

    def __repr__(self) -> str:
        return f"{self.key!r}: {repr(self.data) if self.type == 'value' else self.type}"


class JsonTree(Tree):
    """A JSON page, made from decoded data, which it never changes. `parse` takes text."""

    dialect = Dialect.JSON
    root: JsonNode

    def __init__(self, data: Any) -> None:
        self.root = JsonNode(self, None, "ROOT", data)

    @classmethod
    def parse(cls, text: str) -> "JsonTree":
        return cls(decode(text))


def decode(text: str) -> Any:
    """Parse a page, or raise `PageError`."""
    if nesting_of(text) > MAX_NESTING:
        raise PageError.of(Status.UNUSABLE_PAGE, _TOO_DEEP)
    try:
        return json.loads(text.removeprefix("\ufeff").strip())
    except RecursionError:
        raise PageError.of(Status.UNUSABLE_PAGE, _TOO_DEEP) from None
    except ValueError as error:
        # Where it breaks differs from page to page, so that goes with the cause.
        raise PageError.of(Status.BAD_JSON, "the page is cut off, or not valid JSON") from error
