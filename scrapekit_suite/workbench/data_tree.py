"""The tree that a data_def walks, which is not the one that a browser builds."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from scrapekit_suite.languages.datadef.data_def import DataDef
from scrapekit_suite.languages.datadef.status import PageError
from scrapekit_suite.languages.datadef.tree import Node
from scrapekit_suite.workbench.results import Json, clipped

MAX_LINES = 2000
_OPEN_LEVELS = 3


class DataTree:
    """A node's path is the child indexes that lead to it, joined with dots."""

    def __init__(self, data_def: DataDef, text: str) -> None:
        self._root = (tree := data_def.parse(text)).root
        self._start: Node | None = None
        with suppress(PageError):
            start = data_def.extract(tree, warn=False).start_node
            self._start = start if isinstance(start, Node) else None
        self._way_to_start = set()
        node = self._start
        while node:
            self._way_to_start.add(node)
            node = node.parent

    def lines(self, chosen: Mapping[str, bool]) -> Iterator[Json]:
        """What is in view. `chosen` has the nodes that the user has opened or closed.

        Of the others, the top levels are open, and the way to the start node.
        """
        waiting = [(self._root, "0")]
        while waiting:
            node, path = waiting.pop()
            children = node.children
            is_near = node.level < _OPEN_LEVELS or node.parent is self._start
            is_open = node in self._way_to_start or (is_near and node.child_index < _OPEN_LEVELS)
            is_open = chosen.get(path, is_open)
            yield {
                "path": path,
                "level": node.level,
                "index": node.child_index,
                "text": clipped(repr(node), 300),
                "children": len(children),
                "is_open": is_open,
                "is_start": node is self._start,
            }
            if is_open:
                waiting += reversed(
                    [(child, f"{path}.{number}") for number, child in enumerate(children)]
                )
