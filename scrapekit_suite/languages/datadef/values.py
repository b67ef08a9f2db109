"""Reading a value from a node: source, formatting, default, type, filter, clean-up."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from scrapekit_suite.languages.datadef.context import Convert, PageContext, PathScope
from scrapekit_suite.languages.datadef.dates import DATE_TYPES, splitter
from scrapekit_suite.languages.datadef.entities import clean
from scrapekit_suite.languages.datadef.formatting import attempt, compile_formatting
from scrapekit_suite.languages.datadef.html_tree import HtmlNode
from scrapekit_suite.languages.datadef.keywords import KeywordNote, Keywords
from scrapekit_suite.languages.datadef.scalars import (
    TEXT_TYPES,
    fresh,
    lower,
    to_float,
    to_int,
    to_string,
)
from scrapekit_suite.languages.datadef.tree import NULL_NODE, Dialect

VALUE_KEYWORDS = frozenset(
    """value attr select depth include exclude lower upper capitalize ascii-replace lstrip rstrip
    sub split multiplier divider replace default type member-off str-list-splitter
    omit-empty-list-items datetimestring time-splitter time-type date-splitter
    date-sequence""".split()
)
SELECTS = {Dialect.HTML: ("text", "tag", "tail", "inclusive text"), Dialect.JSON: ("value", "key")}
_TYPES = (*TEXT_TYPES, "int", "float", "boolean", "lower-ascii", "str-list", "list", *DATE_TYPES)
_PLAIN_LETTERS = str.maketrans(" /áàäâã@éèëêíìïîóòöôõúùüûýÿ", "__aaaaaaeeeeiiiiooooouuuuyy", "!(),")


@dataclass(frozen=True, slots=True)
class ValueRule:
    """Says how a step reads a value."""

    # From a node.
    read: Convert
    # From what the source has already given.
    finish: Convert
    # The `select` in force, if the source is one.
    select: str | None
    is_list: bool
    # For the rows that this value's filter drops.
    dropped: KeywordNote | None


def compile_value_rule(step: Keywords, scope: PathScope) -> ValueRule:
    source, select = _source(step, scope.dialect)
    kind = step.choice("type", _TYPES)
    stages = list(_stages(step, scope, kind))
    dropped = None
    name = step.get("member-off", str)
    if name is not None:
        accepts, dropped = scope.filters.test(name, step / "member-off")
        stages.append(lambda value, _: value if accepts(value) else NULL_NODE)

    def finish(value: Any, run: PageContext) -> Any:
        for stage in stages:
            value = stage(value, run)
        return clean(value) if isinstance(value, str) else value

    def read(node: Any, run: PageContext) -> Any:
        value = source(node)
        if stages:
            return finish(value, run)
        return clean(value) if isinstance(value, str) else value

    return ValueRule(read, finish, select, kind == "list", dropped)


def _source(step: Keywords, dialect: Dialect) -> tuple[Callable[[Any], Any], str | None]:
    if step.has("value"):
        literal = step.raw("value")
        return lambda _: fresh(literal), None
    name = step.get("attr", str) if dialect is Dialect.HTML else None
    if name is not None:
        name = name.lower()
        return lambda node: node.attributes.get(name), None
    select = step.choice("select", (*SELECTS[dialect], "index", "presence")) or SELECTS[dialect][0]
    if select == "presence":
        return lambda _: True, select
    if select == "inclusive text":
        return _inclusive_text(step), select
    return attrgetter("child_index" if select == "index" else select), select


def _inclusive_text(step: Keywords) -> Callable[[HtmlNode], str]:
    deepest = step.get("depth", int, 1)
    included = step.get("include", list)
    listed = step.names("exclude" if included is None else "include")
    tags, wanted = frozenset(str(tag).lower() for tag in listed), included is not None

    def piece(node: HtmlNode, depth: int) -> str:
        parts = []
        if (node.tag in tags) is wanted:
            parts = [node.text] if node.text else []
            if depth > 1:
                parts += [piece(child, depth - 1) for child in node.children]
        return " ".join([*parts, node.tail]).strip()

    return lambda node: " ".join([node.text, *[piece(child, deepest) for child in node.children]])


def _stages(step: Keywords, scope: PathScope, kind: str | None) -> Iterator[Convert]:
    yield from compile_formatting(step, kind in ("timestamp", "datestamp"))
    default = step.raw("default")
    if default is not None:
        yield lambda value, _: fresh(default) if value is None else value
    place, failed = step / "type", f"a value is not of the type {kind!r}"
    if kind in TEXT_TYPES:
        as_text = TEXT_TYPES[kind]
        yield lambda value, _: None if value is None else as_text(value)
    elif kind == "int":
        yield attempt(lambda value, _: to_int(value), place, f"{failed}, and became 0", 0)
    elif kind == "float":
        yield attempt(lambda value, _: to_float(value), place, f"{failed}, and became 0", 0.0)
    elif kind == "boolean":
        yield _boolean
    elif kind == "lower-ascii":
        yield _lower_ascii
    elif kind == "str-list":
        yield attempt(_str_list(step, scope), place, failed)
    elif kind in DATE_TYPES:
        yield attempt(DATE_TYPES[kind](step, scope), place, failed)


def _boolean(value: Any, _: PageContext) -> bool:
    if isinstance(value, str):
        return value not in ("", "0")
    return isinstance(value, (int, float)) and value > 0


def _lower_ascii(value: Any, _: PageContext) -> Any:
    if not isinstance(value, str):
        return value
    return lower(value).translate(_PLAIN_LETTERS).encode("ascii", "replace").decode()


def _str_list(step: Keywords, scope: PathScope) -> Convert:
    split = splitter(step, scope, "str-list-splitter", r"\|")
    if step.get("omit-empty-list-items", bool):
        return lambda value, _: list(filter(None, split(to_string(value))))
    return lambda value, _: split(to_string(value))
