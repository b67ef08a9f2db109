"""The conditions that narrow a step's selector."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from scrapekit_suite.languages.datadef.context import PageContext, PathScope
from scrapekit_suite.languages.datadef.json_tree import MISSING, member, scalar
from scrapekit_suite.languages.datadef.keywords import KeywordPlace, Keywords
from scrapekit_suite.languages.datadef.links import (
    Choices,
    as_is,
    as_lower,
    as_text,
    compile_choices,
    is_link,
    with_places,
)
from scrapekit_suite.languages.datadef.tree import Dialect

Property = Callable[[Any], Any]


@dataclass(frozen=True, slots=True)
class NodeCondition:
    """A test of one node. A linked one depends on values stored earlier in the run."""

    holds: Callable[[Any, PageContext], bool]
    is_linked: bool = False
    # A property that must be among linked values, by which children can be looked up.
    lookup: tuple[Property, Choices] | None = None


def among(read: Property, choices: Choices) -> NodeCondition:
    if choices.links:
        return NodeCondition(
            lambda node, run: read(node) in choices.values_in(run), True, (read, choices)
        )
    fixed = choices.fixed
    return NodeCondition(lambda node, _: read(node) in fixed)


def among_or_any(read: Property, choices: Choices) -> NodeCondition:
    """Like `among`, for a lone link. Its null matches anything, as a literal null does."""

    def holds(node: Any, run: PageContext) -> bool:
        value = read(node)
        return value is not MISSING and not choices.values_in(run).isdisjoint((value, None))

    return NodeCondition(holds, True, (read, choices))


def all_of(conditions: Sequence[NodeCondition]) -> NodeCondition:
    if len(conditions) == 1:
        return conditions[0]
    tests = [condition.holds for condition in conditions]
    return NodeCondition(
        lambda node, run: all(test(node, run) for test in tests),
        any(condition.is_linked for condition in conditions),
        next((condition.lookup for condition in conditions if condition.lookup), None),
    )


def _any_of(conditions: Sequence[NodeCondition]) -> NodeCondition:
    if len(conditions) == 1:
        return conditions[0]
    none_holds = all_of([_opposite(condition) for condition in conditions])
    return _opposite(none_holds)


def compile_conditions(step: Keywords, scope: PathScope) -> Iterator[NodeCondition]:
    if scope.dialect is Dialect.HTML:
        texts: dict[str, Property] = {
            "text": lambda node: node.text.lower(),
            "tail": lambda node: node.tail.lower(),
        }
        for name, read in texts.items():
            wanted = step.raw(name)
            if wanted is not None:
                entries = with_places(wanted, step / name)
                yield among(read, compile_choices(entries, scope, as_lower))
    keyword = "attrs" if scope.dialect is Dialect.HTML else "childkeys"
    for name in keyword, f"not{keyword}":
        given = step.get(name, (dict, list))
        if given is None:
            continue
        alternatives = []
        for members, place in with_places(given, step / name):
            if not isinstance(members, dict):
                place.warn(f"this entry of {name!r} is ignored", "write an object: {name: value}")
                continue
            tests = [_entry(key, value, place / key, scope) for key, value in members.items()]
            if name != keyword:
                tests = [_opposite(test) for test in tests]
            alternatives.append(all_of(tests))
        if not alternatives:
            (step / name).warn(f"an empty {name!r} matches nothing", "remove it")
        yield _any_of(alternatives)


def _opposite(condition: NodeCondition) -> NodeCondition:
    holds = condition.holds
    return NodeCondition(lambda node, run: not holds(node, run), condition.is_linked)


def _entry(name: str, wanted: Any, place: KeywordPlace, scope: PathScope) -> NodeCondition:
    is_html = scope.dialect is Dialect.HTML
    read = _attribute(name.lower()) if is_html else _child_value(name)
    present = NodeCondition(lambda node, _: read(node) is not MISSING)
    if wanted is None or wanted == [None]:
        return present
    is_negated = isinstance(wanted, dict) and "not" in wanted
    if is_negated:
        negation = Keywords(wanted, place)
        negation.accept("not")
        negation.finish(())
        entries = with_places(wanted["not"], place / "not")
    else:
        entries = with_places(wanted, place)
    match = among_or_any if is_link(wanted) else among
    equal = match(read, compile_choices(entries, scope, as_text if is_html else as_is))
    return all_of([present, _opposite(equal)]) if is_negated else equal


def _attribute(name: str) -> Property:
    return lambda node: node.attributes.get(name, MISSING)


def _child_value(name: str) -> Property:
    return lambda node: scalar(member(node.data, name))
