"""Where a step moves to."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from heapq import merge
from operator import attrgetter
from typing import Any

from scrapekit_suite.core.errors import suggest
from scrapekit_suite.languages.datadef.conditions import (
    NodeCondition,
    all_of,
    among,
    among_or_any,
    compile_conditions,
)
from scrapekit_suite.languages.datadef.context import PageContext, PathScope
from scrapekit_suite.languages.datadef.json_tree import MISSING
from scrapekit_suite.languages.datadef.keywords import Keywords
from scrapekit_suite.languages.datadef.links import (
    LINK_KEYWORDS,
    Choices,
    as_is,
    as_lower,
    compile_choices,
    compile_link,
    is_link,
    require,
    with_places,
)
from scrapekit_suite.languages.datadef.markup import TAG_NAME
from scrapekit_suite.languages.datadef.scalars import is_integer, to_int
from scrapekit_suite.languages.datadef.tree import Dialect, Node

Move = Callable[[Any, PageContext], Iterable[Any]]

# From this many children on, a search is remembered for the rest of the page.
_MANY = 24
_CHILD_INDEX = attrgetter("child_index")


@dataclass(frozen=True, slots=True)
class NodeSelector:
    """How a step gets from one node to the next ones."""

    move: Move
    selects_children: bool = True
    # The member it moves to, if it is a literal `key` and no more.
    plain_key: Any = MISSING


def compile_selector(step: Keywords, scope: PathScope, backwards: bool) -> NodeSelector | None:
    """Compile a step's move. Return None for a step that stays on its node."""
    if step.has("path"):
        if step.raw("path") != "all":
            return NodeSelector(_jump(step, scope), selects_children=False)
        return NodeSelector(_search(list(compile_conditions(step, scope)), backwards))
    if scope.dialect is Dialect.JSON:
        return _json_selector(step, scope, backwards)
    return _html_selector(step, scope, backwards)


def _jump(step: Keywords, scope: PathScope) -> Move:
    target = step.raw("path")
    if target == "parent":
        return lambda node, _: () if node.parent is None else (node.parent,)
    if target == "root":
        return lambda node, _: (node.root,)
    if is_integer(target):
        require(scope, "node", target, step / "path")
    else:
        words = ("all", "parent", "root")
        hint = suggest(str(target), words, 'write "all", "parent", "root" or the id of a node')
        (step / "path").error(f"'path' cannot be {target!r}", hint)
    return lambda _, run: (run.nodes[target],) if target in run.nodes else ()


def _html_selector(step: Keywords, scope: PathScope, backwards: bool) -> NodeSelector | None:
    keyword = step.first("tag", "tags")
    if keyword is None and step.raw("index") is None:
        return None
    conditions = list(compile_conditions(step, scope))
    tags = None
    if keyword:
        choices = _names(step, keyword, scope, as_lower)
        if choices.links:
            match = among_or_any if keyword == "tag" else among
            conditions.insert(0, match(attrgetter("tag"), choices))
        elif keyword == "tags" or step.raw(keyword) is not None:
            tags = choices.fixed
    if step.raw("index") is None:
        return NodeSelector(_search(conditions, backwards, tags))
    index = step.raw("index")
    if is_integer(index) and index >= 0:
        return NodeSelector(_narrowed(_one_child(index, tags), conditions))
    if tags is not None:
        conditions.insert(0, NodeCondition(lambda node, _: node.tag in tags))
    return NodeSelector(_narrowed(_by_index(step, scope, backwards), conditions))


def _json_selector(step: Keywords, scope: PathScope, backwards: bool) -> NodeSelector | None:
    keyword = step.first("key", "keys")
    has_index = keyword != "key" and step.raw("index") is not None
    if keyword is None and not has_index:
        return None
    conditions = list(compile_conditions(step, scope))
    if keyword:
        keys = _names(step, keyword, scope, as_is)
        if not has_index:
            is_plain = len(keys.fixed) == 1 and not keys.links and not conditions
            move = _narrowed(_by_key(keys, backwards), conditions)
            return NodeSelector(move, plain_key=next(iter(keys.fixed)) if is_plain else MISSING)
        conditions.insert(0, among(attrgetter("key"), keys))
    return NodeSelector(_narrowed(_by_index(step, scope, backwards), conditions))


def _names(
    step: Keywords, keyword: str, scope: PathScope, convert: Callable[[Any], Any]
) -> Choices:
    """What `tag`, `tags`, `key` or `keys` asks for."""
    given, place = step.raw(keyword), step / keyword
    if given in (None, []) and (keyword, given) != ("tag", None):
        place.warn(f"this {keyword!r} matches nothing", 'name a child, or write "path": "all"')
    elif isinstance(given, list) and keyword in ("tag", "key"):
        place.warn(f"{keyword!r} takes one name, not a list", f"write '{keyword}s'")
    entries = with_places(given, place)
    if scope.dialect is Dialect.HTML:
        for name, name_place in entries:
            if isinstance(name, str) and not re.fullmatch(TAG_NAME, name, re.ASCII):
                name_place.warn(f"no tag can be named {name!r}", "write one bare name, such as div")
    return compile_choices(entries, scope, convert)


def _by_key(keys: Choices, backwards: bool) -> Move:
    def move(node: Any, run: PageContext) -> Iterable[Node]:
        found = [child for child in map(node.child, keys.values_in(run)) if child]
        return sorted(found, key=_CHILD_INDEX, reverse=backwards) if len(found) > 1 else found

    return move


def _one_child(index: int, tags: frozenset[str] | None) -> Move:
    """The quick way for a literal `index`, with which a table's cells are read."""

    def move(node: Any, _: PageContext) -> Iterable[Node]:
        children = node.children
        if index < len(children) and (tags is None or children[index].tag in tags):
            return (children[index],)
        return ()

    return move


def _by_index(step: Keywords, scope: PathScope, backwards: bool) -> Move:
    plain, sides = [], []
    for entry, place in with_places(step.raw("index"), step / "index"):
        link = Keywords(entry, place) if is_link(entry) and "calc" not in entry else None
        side = link.first("previous", "next") if link else None
        if link and side:
            sides.append((side == "next", compile_link(link, scope, to_int)))
            link.finish(LINK_KEYWORDS)
        else:
            plain.append((entry, place))
    choices = compile_choices(plain, scope, to_int)

    def move(node: Node, run: PageContext) -> Iterable[Node]:
        children = node.children
        count = len(children)
        wanted: Sequence[int] = sorted(
            int(index)
            for index in choices.values_in(run)
            if 0 <= index < count and index == int(index)
        )
        for is_next, read in sides:
            for index in read(run):
                span = range(max(index + 1, 0), count) if is_next else range(min(index, count))
                # A range stays lazy, so that "the next one" does not cost the whole list.
                wanted = sorted({*wanted, *span}) if wanted else span
        return map(children.__getitem__, reversed(wanted) if backwards else wanted)

    return move


def _narrowed(move: Move, conditions: Sequence[NodeCondition]) -> Move:
    if not conditions:
        return move
    holds = all_of(conditions).holds
    return lambda node, run: (child for child in move(node, run) if holds(child, run))


def _search(
    conditions: Sequence[NodeCondition], backwards: bool, tags: frozenset[str] | None = None
) -> Move:
    """Every child that has one of the tags and meets the conditions."""
    fixed = [condition for condition in conditions if not condition.is_linked]
    linked = [condition for condition in conditions if condition.is_linked]
    holds = all_of(fixed).holds if fixed else None

    def scan(children: Sequence[Any], run: PageContext) -> Sequence[Any]:
        if tags is not None:
            children = [child for child in children if child.tag in tags]
        if holds is not None:
            children = [child for child in children if holds(child, run)]
        return children[::-1] if backwards else children

    def move(node: Node, run: PageContext) -> Sequence[Any]:
        children = node.children
        if len(children) < _MANY:
            return scan(children, run)
        if (scan, node) not in run.memo:
            run.memo[scan, node] = scan(children, run)
        found: Sequence[Any] = run.memo[scan, node]
        return found

    lookup = all_of(linked).lookup if linked else None
    if lookup:
        return _narrowed(_looked_up(move, *lookup, backwards), linked)
    return _narrowed(move, linked)


def _looked_up(move: Move, read: Callable[[Any], Any], choices: Choices, backwards: bool) -> Move:
    """Find children by a linked value, in an index that all the rows of a page share."""

    def look_up(node: Node, run: PageContext) -> Iterable[Node]:
        if len(node.children) < _MANY:
            return move(node, run)
        wanted = choices.values_in(run)
        if None in wanted:
            return move(node, run)
        index = run.memo.get((look_up, node))
        if index is None:
            index = run.memo[look_up, node] = {}
            for child in move(node, run):
                index.setdefault(read(child), []).append(child)
        groups = [index[value] for value in wanted if value in index]
        return merge(*groups, key=_CHILD_INDEX, reverse=backwards)

    return look_up
