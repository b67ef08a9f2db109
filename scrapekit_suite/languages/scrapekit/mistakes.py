"""Things that are legal in a script, but seldom meant."""

from collections.abc import Collection, Iterator, Sequence

from scrapekit_suite.core.errors import Problem, suggest
from scrapekit_suite.languages.scrapekit.buffers import INCLUDE, TO_END
from scrapekit_suite.languages.scrapekit.rules import JUMPS, Function, Op, Rule

_MODES = (INCLUDE, "exclude")
# Comparing every missing name with every known one is too slow for a very large script.
_MAX_COMPARED = 100


def find_mistakes(functions: Sequence[Function]) -> Iterator[Problem]:
    """Yield warnings. `functions` is in the script's order, and includes replaced ones."""
    names = {function.name for function in functions}
    seen: dict[str, Function] = {}
    for function in functions:
        earlier = seen.get(function.name)
        if earlier:
            message = f"function {function.name!r} replaces the one on line {earlier.position.line}"
            yield Problem(function.position, message, "rename or remove one of them")
        seen[function.name] = function
        for rule in function.rules:
            yield from _check_names(rule, names)
            if rule.op is Op.PUSH_BETWEEN:
                yield from _check_modes(rule)
            takes = rule.meaning.takes
            if takes is not None and len(rule.parameters) > takes:
                message = f"{rule.meaning.name} ignores {rule.parameters[takes]!r} and what follows"
                hint = "put quotes round text with spaces, or '#' before a comment"
                yield Problem(rule.position_of(takes), message, hint)


def _check_names(rule: Rule, functions: Collection[str]) -> Iterator[Problem]:
    function, name = rule.function, rule.parameter(0) or ""
    first = function.rules[function.labels[name]] if rule.op is Op.LABEL else rule
    if first is not rule:
        message = f"label {name!r} is also on line {first.line}, and jumps go there"
        yield Problem(rule.position, message, "rename one of them")
    elif rule.op in JUMPS and function.find_label(name) is None:
        message = f"function {function.name!r} has no label {name!r}, so this cannot jump"
        hint = _hint(name, function.labels, f"add a line ':{name.removeprefix(':')}'")
        yield Problem(rule.position_of(0), message, hint)
    elif rule.op is Op.INVOKE and name not in functions:
        message = f"there is no function {name!r}, so this call fails"
        hint = _hint(name, functions, f"add a line '@{name}'")
        yield Problem(rule.position_of(0), message, hint)


def _hint(name: str, known: Collection[str], otherwise: str) -> str:
    return suggest(name, sorted(known), otherwise) if len(known) <= _MAX_COMPARED else otherwise


def _check_modes(rule: Rule) -> Iterator[Problem]:
    for index in 1, 3:
        word = rule.parameter(index)
        if word is not None and word not in _MODES:
            hint = suggest(word, _MODES, "write 'include' or 'exclude'")
            if word == TO_END:
                hint = f"{TO_END!r} is the fifth parameter, after both modes"
            yield Problem(rule.position_of(index), f"unknown mode {word!r} means 'exclude'", hint)
    word = rule.parameter(4)
    if word is not None and word != TO_END:
        hint = suggest(word, [TO_END], f"write {TO_END!r} or nothing")
        yield Problem(rule.position_of(4), f"unknown mode {word!r} is ignored", hint)
