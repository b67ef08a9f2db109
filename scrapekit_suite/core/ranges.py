"""Text with `{1..50}` and `{red,blue}` groups in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

MAX_GROUPS = 32

# Braces around a quote are JSON in a query, and stay as they are.
_GROUP = re.compile(r'\{([^{}"]*)\}')
_RANGE = re.compile(r"(-?[0-9]{1,18})\.\.(-?[0-9]{1,18})(?:\.\.-?([0-9]{1,18}))?")


@dataclass(frozen=True, slots=True)
class _Numbers:
    numbers: range
    width: int

    def __iter__(self) -> Iterator[str]:
        return (str(number).zfill(self.width) for number in self.numbers)


_Part = Sequence[str] | _Numbers


def expand(text: str) -> Iterator[str]:
    """Every combination, made on demand. A bad group raises ValueError at once.

    >>> list(expand("/{red,blue}/{08..10..2}"))
    ['/red/08', '/red/10', '/blue/08', '/blue/10']
    """
    pieces = _GROUP.split(text)
    if len(pieces) // 2 > MAX_GROUPS:
        raise ValueError(f"more than {MAX_GROUPS} groups in braces")
    parts = [_group(piece) if index % 2 else [piece] for index, piece in enumerate(pieces)]
    return _combine("", parts)


def _group(inside: str) -> _Part:
    if "," in inside:
        return [choice.strip() for choice in inside.split(",")]
    if ".." not in inside:
        return [f"{{{inside}}}"]
    found = _RANGE.fullmatch(inside.replace(" ", ""))
    step = int(found[3] or 1) if found else 0
    if not found or step == 0:
        raise ValueError(f"{{{inside}}} is not a range like {{1..50}} or {{0..100..20}}")
    ends = found[1], found[2]
    first, last = map(int, ends)
    padded = any(re.match(r"-?0.", end) for end in ends)
    numbers = range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
    return _Numbers(numbers, max(map(len, ends)) if padded else 0)


def _combine(prefix: str, parts: Sequence[_Part]) -> Iterator[str]:
    # itertools.product would first turn a range of a million numbers into a tuple.
    if not parts:
        yield prefix
        return
    for choice in parts[0]:
        yield from _combine(prefix + choice, parts[1:])
