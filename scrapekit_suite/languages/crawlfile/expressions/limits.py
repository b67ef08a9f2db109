"""How much time and memory one evaluation may use."""

from collections.abc import ItemsView, KeysView, ValuesView
from typing import Any

MAX_SECONDS = 2
# Of all the values that an evaluation makes, together. See `size_of`.
MAX_SIZE = 50_000_000
MAX_DIGITS = 1000

MEMBER_SIZE = 16
_COLLECTIONS = (list, tuple, set, frozenset, KeysView, ValuesView, ItemsView)


class LimitError(Exception):
    """An evaluation has run away. The message completes "the expression ..."."""


def check_size(size: float) -> None:
    if size > MAX_SIZE:
        raise LimitError(f"made more than {MAX_SIZE:,} characters of values")


def check_digits(digits: float) -> None:
    if digits > MAX_DIGITS:
        raise LimitError(f"made a number of more than {MAX_DIGITS:,} digits")


def size_of(value: Any) -> int:
    """Return the characters in a value, plus `MEMBER_SIZE` for each member of a collection.

    A member that is there twice counts twice, since it would be written out twice.

    >>> size_of(["ab", {"c": 1}])
    67
    """
    if type(value) is str:
        return len(value)
    size, pending = 0, [value]
    while pending and size <= MAX_SIZE:
        member = pending.pop()
        if isinstance(member, str):
            size += len(member)
        elif isinstance(member, int):
            size += member.bit_length() // 3
        elif isinstance(member, dict):
            size += 2 * MEMBER_SIZE * len(member)
            pending += member
            pending += member.values()
        elif member is not None and type(member) is not float and isinstance(member, _COLLECTIONS):
            size += MEMBER_SIZE * len(member)
            pending += member
    return size
