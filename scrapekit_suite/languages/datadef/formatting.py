"""The formatting keywords of a step, in their fixed order."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from scrapekit_suite.languages.datadef.context import Convert, PageContext
from scrapekit_suite.languages.datadef.keywords import KeywordPlace, Keywords
from scrapekit_suite.languages.datadef.scalars import (
    FAILURES,
    TEXT_TYPES,
    fresh,
    is_integer,
    lower,
    to_int,
    without_prefix,
    without_suffix,
)
from scrapekit_suite.languages.datadef.status import CalcWarning

_BLANKS = re.compile(r" |\\[stnrfv]\*?")
_ESCAPED_SIGN = re.compile(r"\\(\W)")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]|\?")


def attempt(convert: Convert, place: KeywordPlace, message: str, otherwise: Any = None) -> Convert:
    """Guard a conversion, so that a failure keeps the value or gives `otherwise`.

    The failure is noted, unless the value was blank.
    """
    note = place.note(CalcWarning, message)

    def tried(value: Any, run: PageContext) -> Any:
        try:
            return convert(value, run)
        except (*FAILURES, re.error):
            if value is not None and value != "":
                run.notes[note] += 1
            return value if otherwise is None else otherwise

    return tried


def compile_formatting(step: Keywords, is_timestamp: bool) -> Iterator[Convert]:
    edits = list(_edits(step))
    if edits:
        yield _on_text(edits)
    for rule, place in _split_rules(step):
        split = _split(rule, place)
        if split:
            yield attempt(split, place, "'split' did not find the part it asks for")
    factor = None if is_timestamp else step.get("multiplier", int)
    if factor is not None:
        message = "'multiplier' met a value that is no whole number"
        yield attempt(lambda value, _: to_int(value) * factor, step / "multiplier", message)
    divisor = step.get("divider", int)
    if divisor:
        message = "'divider' met a value that is no whole number"
        yield attempt(lambda value, _: to_int(value) // divisor, step / "divider", message)
    elif divisor == 0:
        (step / "divider").warn("a 'divider' of 0 is ignored", "remove it")
    table = step.get("replace", dict)
    if table:
        yield _replace({key.lower(): entry for key, entry in table.items()})


def _on_text(edits: list[Callable[[str], str]]) -> Convert:
    def convert(value: Any, _: PageContext) -> Any:
        if isinstance(value, str):
            for edit in edits:
                value = edit(value)
        return value

    return convert


def _edits(step: Keywords) -> Iterator[Callable[[str], str]]:
    case = step.first("lower", "upper", "capitalize")
    if case:
        yield from (TEXT_TYPES[case], str.strip)
    rule = step.get("ascii-replace", list)
    if rule:
        if len(rule) > 3 or len(rule) == 2 or not isinstance(rule[0], str):
            hint = 'write ["_"], or ["_", replacement, regex]'
            (step / "ascii-replace").warn("this 'ascii-replace' is not used as written", hint)
        yield lower
        replace = (step / "ascii-replace").replacer(rule[2], rule[1]) if len(rule) > 2 else None
        if replace:
            yield replace
        yield lambda text: _NOT_ASCII.sub(lambda _: str(rule[0]), text)
    prefix = step.get("lstrip", str)
    if prefix:
        yield lambda text: without_prefix(text, prefix)
    suffix = step.get("rstrip", str)
    if suffix:
        yield lambda text: without_suffix(text, suffix)
    entries = step.entries("sub")
    for (source, place), (template, _) in zip(entries[::2], entries[1::2], strict=False):
        replace = place.replacer(source, template)
        if not replace:
            break
        yield from (replace, str.strip)
    if len(entries) % 2:
        entries[-1][1].warn("this last entry of 'sub' is ignored", "add its replacement")


def _split_rules(step: Keywords) -> list[tuple[Any, KeywordPlace]]:
    entries = step.entries("split")
    if entries and not isinstance(entries[0][0], list):
        return [(step.raw("split"), step / "split")]
    return entries


def _split(rule: Any, place: KeywordPlace) -> Convert | None:
    source, first, *more = rule if isinstance(rule, list) and len(rule) > 1 else ("", None)
    if not is_integer(first) and first != "list-all":
        place.warn("this 'split' is ignored", 'write [regex, position, ...] or [regex, "list-all"]')
        return None
    pattern = place.pattern(source)
    if pattern is None:
        return None
    splits_on_blanks = bool(_BLANKS.fullmatch(source))
    others = list(filter(is_integer, more))
    if len(others) < len(more):
        place.warn("a position of this 'split' is ignored", "write whole numbers")
    # Text with no separator is both its first part and its last, and the two must not run together.
    plain = _ESCAPED_SIGN.sub(r"\1", source)
    usual = plain if pattern.regex.fullmatch(plain) else " "

    def split(value: Any, _: PageContext) -> Any:
        if not isinstance(value, str):
            return value
        text = value.strip() if splits_on_blanks else value
        parts = pattern.split(text)
        if first == "list-all":
            return parts
        if not others:
            return parts[first]
        separator = " "
        if not splits_on_blanks:
            separator = next((match[0] for match in pattern.separators(text)), usual)
        rest = (parts[index] for index in others if -len(parts) <= index < len(parts))
        return separator.join([parts[first], *rest])

    return split


def _replace(table: dict[str, Any]) -> Convert:
    def convert(value: Any, _: PageContext) -> Any:
        return fresh(table.get(value.strip().lower())) if isinstance(value, str) else None

    return convert
