"""Ends the rows of a page whose template forgot their end tag."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())
_CLOSES_ITSELF = frozenset({"dd", "dt", "li", "option", "p", "td", "th", "tr"})


class Tag(NamedTuple):
    """A start or end tag, and where it stands in the text."""

    name: str
    is_start: bool
    offset: int
    attributes: Mapping[str, str | None]


@dataclass(slots=True)
class _StartTag:
    name: str
    classes: frozenset[str]
    # What equal rows share: numbers in their classes do not count, nor do other attributes' values.
    shape: tuple[object, ...]
    offset: int
    has_end_tag: bool = False
    # Where its own end tag, or an ancestor's, ends it.
    ends_at: float = float("inf")


def close_rows(text: str, tags: Iterable[Tag]) -> str:
    """End each row where the next starts. If the rows cannot be told for sure, change nothing."""
    starts = _start_tags(tags)
    pieces = []
    copied = 0
    for row, next_row in pairwise(_rows(starts)):
        offset = starts[next_row].offset
        left_open = [start for start in starts[row:next_row] if start.ends_at > offset]
        if left_open and left_open[0] is starts[row] and not starts[row].has_end_tag:
            names = (start.name for start in reversed(left_open))
            pieces.append(text[copied:offset])
            pieces += (f"</{name}>" for name in names if name not in _CLOSES_ITSELF)
            copied = offset
    return "".join(pieces) + text[copied:]


def _rows(starts: list[_StartTag]) -> list[int]:
    """The indexes of the start tags that begin a row."""
    unclosed = [
        index
        for index, start in enumerate(starts)
        if not start.has_end_tag and start.name not in _CLOSES_ITSELF
    ]
    if not unclosed:
        return []
    shapes = Counter(starts[index].shape for index in unclosed)
    most = max(shapes.values())
    # The rows take the end tags of what they stand in, so that looks unclosed too. But it does not
    # repeat, or it holds nothing before its first row.
    repeated = (
        index
        for index, after in pairwise(unclosed)
        if shapes[starts[index].shape] * 10 > most
        and not (after == index + 1 and starts[after].shape == starts[index].shape)
    )
    first = next(repeated, unclosed[0])
    name = starts[first].name
    rows = [index for index in unclosed if index >= first and starts[index].name == name]
    shared = frozenset.intersection(*(starts[index].classes for index in rows))
    if not shared:
        return rows if len({starts[index].shape for index in rows}) == 1 else []
    # The last rows look closed, by those end tags.
    return [
        index
        for index, start in enumerate(starts[first:], first)
        if start.name == name and start.classes >= shared
    ]


def _start_tags(tags: Iterable[Tag]) -> list[_StartTag]:
    starts: list[_StartTag] = []
    stack: list[_StartTag] = []
    open_count: Counter[str] = Counter()
    for name, is_start, offset, attributes in tags:
        if name in _VOID:
            continue
        if is_start:
            classes = frozenset(re.sub(r"\d+", "0", attributes.get("class") or "").split())
            starts.append(_StartTag(name, classes, (name, classes, *attributes), offset))
            stack.append(starts[-1])
            open_count[name] += 1
        elif open_count[name]:
            ended = None
            while ended is None or ended.name != name:
                ended = stack.pop()
                ended.ends_at = offset
                open_count[ended.name] -= 1
            ended.has_end_tag = True
    return starts
