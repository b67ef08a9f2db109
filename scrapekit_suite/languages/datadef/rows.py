"""The `data` object: from a tree to rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from scrapekit_suite.core.errors import suggest
from scrapekit_suite.languages.datadef.context import PageContext, PathScope
from scrapekit_suite.languages.datadef.keywords import KeywordPlace, Keywords
from scrapekit_suite.languages.datadef.paths import (
    KeyMatch,
    ValuePath,
    compile_init_path,
    compile_key_path,
    compile_value_path,
)
from scrapekit_suite.languages.datadef.status import Flag, Status
from scrapekit_suite.languages.datadef.tree import NULL_NODE, Dialect, Node, NullNode
from scrapekit_suite.languages.datadef.values import SELECTS

Row = list[Any]

BLOCK_KEYWORDS = ("key-path", "values", "values2")
_KEYWORDS_OF = {
    Dialect.JSON: frozenset({"key", "keys", "childkeys", "notchildkeys"}),
    Dialect.HTML: frozenset({"tag", "tags", "text", "tail", "attrs", "notattrs", "attr"}),
}


class Queue(Protocol):
    """Receives progress or warnings, as a `queue.Queue` does."""

    def put(self, item: Any, /) -> object: ...


class Signal(Protocol):
    """Says whether to stop, as a `threading.Event` does."""

    def is_set(self) -> bool: ...


@dataclass(frozen=True, slots=True)
class Paths:
    """One block, as the file has it."""

    key_path: list[Any]
    place: KeywordPlace
    value_paths: list[tuple[Any, KeywordPlace]]


def read_blocks(data: Keywords) -> list[Paths]:
    if data.get("iter", list) is None:
        return [_read_block(data)] if any(name in data.data for name in BLOCK_KEYWORDS) else []
    if not data.raw("iter"):
        (data / "iter").warn("an empty 'iter' gives no rows", "add a block with a 'key-path'")
    blocks = []
    for entry, place in data.entries("iter"):
        if isinstance(entry, dict):
            block = Keywords(entry, place)
            blocks.append(_read_block(block))
            block.finish(BLOCK_KEYWORDS)
        else:
            place.warn("this entry of 'iter' is ignored", "write an object with a 'key-path'")
    return blocks


def _read_block(block: Keywords) -> Paths:
    keyword = "values" if block.get("values2", list) is None else "values2"
    # Files keep the older list beside the newer, for older programs.
    block.accept("values")
    key_path = block.get("key-path", list, [])
    if not any(isinstance(step, dict) for step in key_path):
        hint = "add a 'key-path' with a step that finds each row's node"
        (block / "key-path").warn("without a key path, this gives no rows", hint)
    elif keyword not in block.data:
        block.place.warn("there is no 'values' beside this 'key-path'", "add a list of paths")
    return Paths(key_path, block / "key-path", block.entries(keyword))


def dialect_of(top: Keywords, data: Keywords, blocks: list[Paths]) -> Dialect | None:
    """Tell whether a definition reads HTML or JSON. Return None if nothing in it says."""
    named = top.get("data-format", str, "").lower()
    if "json" in named:
        return Dialect.JSON
    if "html" in named or "xml" in named:
        return Dialect.HTML
    if named:
        hint = suggest(named, ("json", "html", "xml"), "write json, html or xml")
        (top / "data-format").warn("this 'data-format' names no dialect, so it is ignored", hint)
    paths = [data.get("init-path", list)]
    for block in blocks:
        paths += [block.key_path, *(path for path, _ in block.value_paths)]
    steps = (step for path in paths if isinstance(path, list) for step in path)
    return next((dialect for step in steps for dialect in _dialects_named_by(step)), None)


def _dialects_named_by(step: Any) -> Iterator[Dialect]:
    if isinstance(step, dict):
        for keyword, value in step.items():
            if keyword == "name":
                yield from _dialects_named_by(value)
            for dialect, keywords in _KEYWORDS_OF.items():
                if keyword in keywords or (keyword == "select" and value in SELECTS[dialect]):
                    yield dialect


class RowReader:
    """The paths of a definition, compiled for one dialect."""

    def __init__(self, data: Keywords, blocks: list[Paths], scope: PathScope) -> None:
        init_path = data.get("init-path", list, [])
        self.start_node: Callable[[Node, PageContext], Node | NullNode] = compile_init_path(
            init_path, data / "init-path", scope
        )
        self._from_parent = scope.dialect is Dialect.JSON
        self._blocks: list[
            tuple[Callable[[Node, PageContext], list[KeyMatch]], list[ValuePath]]
        ] = []
        for block in blocks:
            scope.at_hand.clear()
            key_path = compile_key_path(block.key_path, block.place, scope)
            if key_path:
                paths = [_value_path(path, place, scope) for path, place in block.value_paths]
                self._blocks.append((key_path, paths))

    def read(
        self, start: Node, run: PageContext, progress: Queue | None, abort: Signal | None
    ) -> tuple[list[Row], Status]:
        rows: list[Row] = []
        for key_path, value_paths in self._blocks:
            run.nodes, run.values = {}, {}
            matches = key_path(start, run)
            if progress is not None:
                progress.put((0, len(matches)))
            for number, (node, key, nodes, values) in enumerate(matches, 1):
                run.nodes, run.values = nodes, values
                if abort is not None and abort.is_set():
                    return rows, Status.ABORTED
                if progress is not None:
                    progress.put((number, len(matches)))
                origin = (self._from_parent and node.parent) or node
                row = [key]
                for value_path in value_paths:
                    value = value_path(origin, run)
                    if value is NULL_NODE:
                        break
                    row.append(value)
                else:
                    rows.append(row)
        return rows, Status.OK if rows else Status.NO_ROWS


def _value_path(path: Any, place: KeywordPlace, scope: PathScope) -> ValuePath:
    if not isinstance(path, list):
        message = "this value path is not a list, so it gives null"
        place.warn(message, "put its steps in [ ]", Flag.BAD_VALUE_PATH)
    return compile_value_path(path if isinstance(path, list) else [], place, scope)
