"""The operators, functions and methods that an expression can use.

They are Python's own. Those that could fill the memory in one call work out their size first.
"""

import ast
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import chain
from typing import Any

from simpleeval import DEFAULT_OPERATORS

from scrapekit_suite.languages.crawlfile.expressions.limits import (
    MEMBER_SIZE,
    check_digits,
    check_size,
    size_of,
)

Function = Callable[..., Any]


class SortedSet(set[Any]):
    """A set that gives its members in order. Python's order differs from run to run."""

    def __iter__(self) -> Iterator[Any]:
        members = list(super().__iter__())
        try:
            return iter(sorted(members))
        except TypeError:
            return iter(sorted(members, key=repr))

    def __repr__(self) -> str:
        return f"{{{repr(list(self))[1:-1]}}}" if self else "set()"


def _multiply(left: Any, right: Any) -> Any:
    if isinstance(left, int) and isinstance(right, int):
        check_digits((left.bit_length() + right.bit_length()) * math.log10(2))
    elif isinstance(left, int):
        check_size(left * size_of(right))
    elif isinstance(right, int):
        check_size(right * size_of(left))
    return left * right


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1:
        check_digits(exponent * math.log10(abs(base)))
    return base**exponent


def _remainder(left: Any, right: Any) -> Any:
    if isinstance(left, str):
        # Scraped text would be taken for a format string.
        raise TypeError("% does not format text here: write an f-string")
    return left % right


def _round(number: Any, ndigits: Any = None) -> Any:
    check_digits(abs(ndigits or 0))
    return round(number, ndigits)


def _sum(values: Iterable[Any], start: Any = 0) -> Any:
    if not isinstance(start, list | tuple):
        return sum(values, start)
    # Python would copy the result so far for each member.
    members = list(values)
    if not all(type(member) is type(start) for member in members):
        raise TypeError(f"can only add a {type(start).__name__} to one")
    return type(start)(chain(start, *members))


def _str(value: Any = "") -> str:
    if value is None:
        raise TypeError("a missing value has no text")
    return str(value)


def _listing(function: Function) -> Function:
    """Make a function give a list, whose size is known, in place of an iterator."""

    def listed(*arguments: Any, **options: Any) -> list[Any]:
        lengths = (len(argument) for argument in arguments if isinstance(argument, Sized))
        check_size(MEMBER_SIZE * sum(lengths))
        return list(function(*arguments, **options))

    return listed


def _join(separator: str, texts: Iterable[str]) -> str:
    members = list(texts)
    check_size(len(separator) * len(members))
    return separator.join(members)


def _replace(text: str, old: str, new: str, count: int = -1) -> str:
    if len(new) > len(old):
        hits = text.count(old)
        check_size(len(new) * (hits if count < 0 else min(hits, count)))
    return text.replace(old, new, count)


def _padding(method: Function) -> Function:
    def padded(text: str, width: int, *fill: str) -> Any:
        check_size(width)
        return method(text, width, *fill)

    return padded


def _own(kind: type, names: str) -> dict[str, Function]:
    return {name: getattr(kind, name) for name in names.split()}


_SHIFTS = (ast.LShift, ast.RShift)
OPERATORS: dict[type[ast.AST], Function] = {
    **{kind: function for kind, function in DEFAULT_OPERATORS.items() if kind not in _SHIFTS},
    # simpleeval's own would refuse any text of 100,000 characters, such as a long article.
    ast.Add: operator.add,
    ast.Mult: _multiply,
    ast.Pow: _power,
    ast.Mod: _remainder,
}

FUNCTIONS: dict[str, Function] = {
    **{plain.__name__: plain for plain in (abs, all, any, bool, dict, float, int, len, max, min)},
    **{lazy.__name__: _listing(lazy) for lazy in (enumerate, list, reversed, sorted, zip)},
    "round": _round,
    "set": set,
    "str": _str,
    "sum": _sum,
}

# None of them changes its object, which may be another field's value.
METHODS: dict[type, dict[str, Function]] = {
    str: {
        **_own(
            str,
            """capitalize casefold count endswith find index isalnum isalpha isascii isdecimal
            isdigit islower isnumeric isspace istitle isupper lower lstrip partition removeprefix
            removesuffix rfind rindex rpartition rsplit rstrip split splitlines startswith strip
            swapcase title upper""",
        ),
        **{name: _padding(pad) for name, pad in _own(str, "center ljust rjust zfill").items()},
        "join": _join,
        "replace": _replace,
    },
    list: {**_own(list, "copy count index"), "pop": lambda members, index=-1: members[index]},
    tuple: _own(tuple, "count index"),
    dict: _own(dict, "copy get items keys values"),
    SortedSet: _own(set, "difference intersection isdisjoint issubset issuperset union"),
    float: _own(float, "is_integer"),
    int: {"is_integer": lambda _: True},
}
