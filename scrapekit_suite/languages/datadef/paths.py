"""Paths. Each step becomes a function that calls the next for every node it moves to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from scrapekit_suite.languages.datadef.context import PageContext, PathScope, Trace
from scrapekit_suite.languages.datadef.json_tree import MISSING, member, scalar
from scrapekit_suite.languages.datadef.keywords import KeywordPlace, Keywords
from scrapekit_suite.languages.datadef.scalars import fresh
from scrapekit_suite.languages.datadef.selectors import Move, NodeSelector, compile_selector
from scrapekit_suite.languages.datadef.tree import NULL_NODE, Node
from scrapekit_suite.languages.datadef.values import VALUE_KEYWORDS, ValueRule, compile_value_rule

MAX_STEPS = 100

_STEP_KEYWORDS = VALUE_KEYWORDS.union(
    """path key keys tag tags index text tail attrs notattrs childkeys notchildkeys first last
    node link name""".split()
)

# Adds what the rest of a path finds from a node to a list.
Walk = Callable[[Any, PageContext, list[Any]], None]
ValuePath = Callable[[Any, PageContext], Any]


class KeyMatch(NamedTuple):
    """A key node, with the links that were stored on the way to it."""

    node: Node
    value: Any
    nodes: dict[int, Node]
    values: dict[int, Any]


class _Group(NamedTuple):
    """The values found below a step that has a `name`."""

    name: Any
    values: list[Any]


@dataclass(frozen=True, slots=True)
class _PathStep:
    keywords: Keywords
    selector: NodeSelector | None
    # "first" or "last", if it has one.
    end: str | None
    name: ValueRule | None
    node_id: int | None
    link_id: int | None
    rule: ValueRule | None


def compile_init_path(
    path: list[Any], place: KeywordPlace, scope: PathScope
) -> Callable[[Node, PageContext], Any]:
    """Compile the path to the start node. It gives the first node found, or NULL_NODE."""
    steps = _read_steps(path, place, scope, reads=False)
    walk = _chain(steps, lambda node, _, out: out.append(node), scope, stop_at_one=True)
    return lambda node, run: (_found(walk, node, run) or [NULL_NODE])[0]


def compile_key_path(
    path: list[Any], place: KeywordPlace, scope: PathScope
) -> Callable[[Node, PageContext], list[KeyMatch]] | None:
    """Compile the path to each row's node. Return None if it has no steps."""
    steps = _read_steps(path, place, scope)
    if not steps:
        return None
    rule = steps[-1].rule
    read, dropped = _final_value(steps[-1]), rule and rule.dropped

    def keep(node: Node, run: PageContext, out: list[Any]) -> None:
        value = read(node, run)
        if value is NULL_NODE and dropped:
            run.notes[dropped] += 1
        out.append(KeyMatch(node, value, run.nodes.copy(), run.values.copy()))

    walk = _chain(steps, keep, scope)
    return lambda node, run: [
        match for match in _found(walk, node, run) if match.value is not NULL_NODE
    ]


def compile_value_path(path: list[Any], place: KeywordPlace, scope: PathScope) -> ValuePath:
    """Compile the path to one value. It gives NULL_NODE if a filter rejects all it finds."""
    steps = _read_steps(path, place, scope, may_name=True)
    if not steps:
        return lambda *_: None
    last, rule = steps[-1], steps[-1].rule
    assert rule
    default = last.keywords.raw("default")
    if _is_plain(steps, rule) and not scope.trace:
        keys = [step.selector.plain_key for step in steps if step.selector]
        return _plain_path(keys, rule, default)
    if rule.select == "presence":
        count = _chain(steps, lambda node, _, out: out.append(node), scope)
        return lambda node, run: len(_found(count, node, run)) == 1
    read = _final_value(last)
    walk = _chain(steps, lambda node, run, out: out.append(read(node, run)), scope)
    # Most paths are one step that only moves. It is taken here, to save two calls for each value.
    is_short = len(steps) == 1 and _only_moves(last) and not (last.end or scope.trace)
    move = last.selector.move if is_short and last.selector else None
    cut = {"first": slice(1), "last": slice(-1, None)}.get(last.end or "")
    is_list, dropped = rule.is_list, rule.dropped
    has_names = any(step.name for step in steps)

    def value_path(node: Node, run: PageContext) -> Any:
        found: list[Any] = []
        if move is None:
            walk(node, run, found)
        else:
            for reached in move(node, run):
                found.append(read(reached, run))
        if not found:
            return [] if is_list else fresh(default)
        if cut:
            found = found[cut]
        if dropped:
            found = _accepted(found)
            if not found:
                run.notes[dropped] += 1
                return NULL_NODE
        if has_names and any(type(entry) is _Group for entry in found):
            return [
                {entry.name: entry.values} if type(entry) is _Group else entry for entry in found
            ]
        return found if is_list or len(found) > 1 else found[0]

    return value_path


def _found(walk: Walk, node: Node, run: PageContext) -> list[Any]:
    found: list[Any] = []
    walk(node, run, found)
    return found


def _accepted(found: list[Any]) -> list[Any]:
    """Remove the rejected values. The result is empty if every value was rejected."""
    values = [
        value for entry in found for value in (entry.values if type(entry) is _Group else [entry])
    ]
    if values and all(value is NULL_NODE for value in values):
        return []
    return [
        _Group(entry.name, _accepted(entry.values)) if type(entry) is _Group else entry
        for entry in found
        if entry is not NULL_NODE
    ]


def _read_steps(
    path: list[Any],
    place: KeywordPlace,
    scope: PathScope,
    reads: bool = True,
    may_name: bool = False,
) -> list[_PathStep]:
    objects = []
    for index, entry in enumerate(path):
        if isinstance(entry, dict):
            objects.append(Keywords(entry, place / index))
        else:
            hint = 'a step is an object, such as {"path": "all"}'
            (place / index).warn("this entry of a path is ignored", hint)
    if len(objects) > MAX_STEPS:
        place.error(f"this path has more than {MAX_STEPS} steps", "shorten it")
    return [_read_step(step, scope, reads and step is objects[-1], may_name) for step in objects]


def _read_step(step: Keywords, scope: PathScope, reads: bool, may_name: bool) -> _PathStep:
    name = None
    if not may_name and step.has("name"):
        (step / "name").warn("'name' is ignored outside value paths", "remove it")
    elif step.get("name", dict) is not None:
        keywords = step.within("name")
        name = compile_value_rule(keywords, scope)
        keywords.finish(VALUE_KEYWORDS)
    end = step.first("last", "first")
    selector = compile_selector(step, scope, end == "last")
    ids = {kind: step.get(kind, int) for kind in ("node", "link")}
    stored = {(kind, number) for kind, number in ids.items() if number is not None}
    scope.declared |= stored
    scope.at_hand |= stored
    rule = compile_value_rule(step, scope) if reads or ids["link"] is not None else None
    step.finish(_STEP_KEYWORDS)
    return _PathStep(step, selector, end, name, ids["node"], ids["link"], rule)


def _final_value(step: _PathStep) -> ValuePath:
    assert step.rule
    link_id = step.link_id
    return step.rule.read if link_id is None else lambda _, run: run.values[link_id]


def _chain(
    steps: Sequence[_PathStep], walk: Walk, scope: PathScope, stop_at_one: bool = False
) -> Walk:
    """Join the steps into one function, which calls `walk` for each node at the end."""
    for step in reversed(steps):
        if step.node_id is not None or step.link_id is not None:
            walk = _storing(step, walk)
        if scope.trace:
            walk = _traced(scope.trace, step.keywords.place, walk)
        if step.selector:
            stops = step.selector.selects_children and (stop_at_one or step.end)
            walk = (_until_found if stops else _for_each)(step.selector.move, walk)
        if step.name:
            walk = _grouping(step.name, walk)
    return walk


def _for_each(move: Move, rest: Walk) -> Walk:
    def walk(node: Node, run: PageContext, out: list[Any]) -> None:
        for reached in move(node, run):
            rest(reached, run, out)

    return walk


def _until_found(move: Move, rest: Walk) -> Walk:
    def walk(node: Node, run: PageContext, out: list[Any]) -> None:
        before = len(out)
        for reached in move(node, run):
            rest(reached, run, out)
            if len(out) > before:
                break

    return walk


def _storing(step: _PathStep, rest: Walk) -> Walk:
    node_id, link_id, rule = step.node_id, step.link_id, step.rule

    def walk(node: Node, run: PageContext, out: list[Any]) -> None:
        if node_id is not None:
            run.nodes[node_id] = node
        if link_id is not None and rule:
            run.values[link_id] = rule.read(node, run)
        rest(node, run, out)

    return walk


def _traced(trace: Trace, place: KeywordPlace, rest: Walk) -> Walk:
    def walk(node: Node, run: PageContext, out: list[Any]) -> None:
        trace(f"{place.position}: {node!r}")
        rest(node, run, out)

    return walk


def _grouping(rule: ValueRule, rest: Walk) -> Walk:
    def walk(node: Node, run: PageContext, out: list[Any]) -> None:
        name = rule.read(node, run)
        if name is None or name is NULL_NODE:
            return rest(node, run, out)
        values = [value for value in _found(rest, node, run) if type(value) is not _Group]
        # The name becomes a key, which a feed must be able to write.
        return out.append(_Group(name if isinstance(name, (int, float)) else str(name), values))

    return walk


def _only_moves(step: _PathStep) -> bool:
    return (step.name, step.node_id, step.link_id) == (None, None, None)


def _is_plain(steps: Sequence[_PathStep], rule: ValueRule) -> bool:
    return (rule.select == "value" and not rule.is_list and not rule.dropped) and all(
        (step.selector is None or step.selector.plain_key is not MISSING) and _only_moves(step)
        for step in steps
    )


def _plain_path(keys: list[Any], rule: ValueRule, default: Any) -> ValuePath:
    """Read a JSON value without making nodes, for a path that only names members."""
    finish = rule.finish

    def value_path(node: Any, run: PageContext) -> Any:
        data = node.data
        for key in keys:
            data = member(data, key)
        return fresh(default) if data is MISSING else finish(scalar(data), run)

    return value_path
