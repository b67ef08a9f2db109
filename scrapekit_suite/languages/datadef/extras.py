"""What a link def does to its value: `regex`, `type`, `calc` and the bounds."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from scrapekit_suite.languages.datadef.context import Convert, PageContext
from scrapekit_suite.languages.datadef.keywords import NUMBER, Keywords
from scrapekit_suite.languages.datadef.scalars import FAILURES, TEXT_TYPES, to_float, to_int
from scrapekit_suite.languages.datadef.status import LinkWarning

_TYPES: dict[str, Callable[[Any], Any]] = {
    **TEXT_TYPES,
    "int": to_int,
    "float": to_float,
    "bool": bool,
}


def compile_extras(link: Keywords) -> Iterator[Convert]:
    source = link.get("regex", str)
    if source is not None:
        yield _regex(source, link)
    kind = link.choice("type", _TYPES)
    if kind:
        yield _type(kind, link)
    if link.get("calc", dict):
        yield _calc(link.within("calc"))
    longest, shortest = link.get("max length", int, 0), link.get("min length", int, 0)
    if longest > 0 or shortest > 0:
        yield _bounds(shortest, longest)


def _regex(source: str, link: Keywords) -> Convert:
    pattern = (link / "regex").pattern(source, re.DOTALL)
    if pattern and not pattern.regex.groups:
        (link / "regex").warn("this 'regex' has no group, so it gives null", "put ( ) in it")
        pattern = None

    def convert(value: Any, _: PageContext) -> Any:
        if not isinstance(value, str):
            return value
        match = pattern and pattern.regex.search(value)
        return (match and match[1]) or None

    return convert


def _type(kind: str, link: Keywords) -> Convert:
    as_kind = _TYPES[kind]
    failed = (link / "type").note(LinkWarning, f"a value is not of the type {kind!r}")

    def convert(value: Any, run: PageContext) -> Any:
        try:
            return as_kind(value)
        except FAILURES:
            run.notes[failed] += 1
            return None

    return convert


def _calc(calc: Keywords) -> Convert:
    factor, divisor = calc.get("multiplier", NUMBER), calc.get("divider", NUMBER)
    calc.finish(("multiplier", "divider"))
    failed = calc.place.note(LinkWarning, "'calc' met a value that is no number")

    def convert(value: Any, run: PageContext) -> Any:
        if not factor and not divisor:
            return value
        try:
            number = value if isinstance(value, NUMBER) else to_float(value)
            number *= factor or 1
            if not divisor:
                return number
            is_whole = isinstance(number, int) and isinstance(divisor, int)
            return number // divisor if is_whole else number / divisor
        except FAILURES:
            run.notes[failed] += 1
            return value

    return convert


def _bounds(shortest: int, longest: int) -> Convert:
    def convert(value: Any, _: PageContext) -> Any:
        size = len(value) if isinstance(value, (str, list, dict)) else value
        if not isinstance(size, NUMBER):
            return value
        is_outside = (shortest > 0 and size < shortest) or 0 < longest < size
        return None if is_outside else value

    return convert
