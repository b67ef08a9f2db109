"""The values of a YAML or JSON file, as nodes that know their position."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scrapekit_suite.core.errors import Position
from scrapekit_suite.core.source import JsonPath


@dataclass(frozen=True, slots=True)
class Scalar:
    """One value. `text` is as written, so that `1.10` can stay text, and `value` is as parsed."""

    text: str
    value: str | int | float | bool | None
    position: Position
    # A YAML comment that may be meant as the rest of the value, as in `div #price`.
    cut_off: str = ""


@dataclass(frozen=True, slots=True)
class Items:
    """A list."""

    items: list["Node"]
    position: Position


@dataclass(frozen=True)
class Pairs:
    """A mapping, repeated keys included."""

    pairs: list[tuple[Scalar, "Node"]]
    position: Position

    @cached_property
    def by_name(self) -> dict[str, tuple[Scalar, "Node"]]:
        """Each key with its value. Of equal keys, the last counts."""
        return {key.text: (key, value) for key, value in self.pairs}


Node = Scalar | Items | Pairs


def plain(node: Node, read_scalar: Callable[[Scalar], Any] = lambda scalar: scalar.value) -> Any:
    """Turn a node into dicts and lists."""
    if isinstance(node, Pairs):
        return {key.text: plain(value, read_scalar) for key, value in node.pairs}
    if isinstance(node, Items):
        return [plain(item, read_scalar) for item in node.items]
    return read_scalar(node)


def find(root: Node, path: JsonPath) -> tuple[Node, Node]:
    """Return the key and the value at a path, or the last ones on its way that exist.

    A value that has no key, such as an entry of a list, stands for its own key.
    """
    key = value = root
    for name in path:
        if isinstance(value, Pairs) and isinstance(name, str) and name in value.by_name:
            key, value = value.by_name[name]
        elif isinstance(value, Items) and isinstance(name, int) and name < len(value.items):
            key = value = value.items[name]
        else:
            break
    return key, value


def repeated_keys(node: Node) -> Iterator[Scalar]:
    """Yield each key that its mapping has had before, in the order of the file."""
    if isinstance(node, Items):
        for item in node.items:
            yield from repeated_keys(item)
    elif isinstance(node, Pairs):
        seen = set()
        for key, value in node.pairs:
            if key.text in seen:
                yield key
            seen.add(key.text)
            yield from repeated_keys(value)


def join_surrogates(text: str) -> str:
    """Join the two escapes that JSON writes for an emoji, and replace a half that stands alone."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
