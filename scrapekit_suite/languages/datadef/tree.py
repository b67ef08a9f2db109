"""What HTML and JSON trees have in common."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Any, ClassVar

from scrapekit_suite.languages.datadef.keywords import KeywordNote


class Dialect(StrEnum):
    HTML = "HTML"
    JSON = "JSON"


class Node:
    """A node of a page's tree, which is its `dtree`."""

    __slots__ = ("dtree", "level", "parent")

    dtree: "Tree"
    level: int
    parent: "Node | None"

    @property
    def children(self) -> Sequence["Node"]:
        return ()

    @property
    def child_index(self) -> int:
        return 0

    @property
    def root(self) -> "Node":
        return self.dtree.root

    @property
    def value(self) -> Any:
        return None

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in document order."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)

    def outline(self) -> str:
        """A line for each node from here down, to write paths by."""
        return "\n".join(f"{'  ' * (node.level - self.level)}{node!r}" for node in self.walk())


class NullNode:
    """Stands for a value that `member-off` rejects, or a start node that was not found."""

    __slots__ = ()

    value = None

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "NULL_NODE"

    def __reduce__(self) -> str:
        return "NULL_NODE"


NULL_NODE = NullNode()


class Tree:
    """A parsed page. Any number of definitions can read it."""

    dialect: ClassVar[Dialect]
    root: Node
    # Whether the text seems to stop before the page's end.
    is_cut_off = False
    # One for each rule of `data.sort` that did not fit the page.
    failed_sorts: Sequence[KeywordNote] = ()

    def outline(self) -> str:
        return self.root.outline()
