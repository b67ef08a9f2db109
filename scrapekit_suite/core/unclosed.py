"""Ends the rows of a page whose template forgot their end tag."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, pairwise

import turbohtml
from turbohtml import TokenType

_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())
_CLOSES_ITSELF = frozenset({"dd", "dt", "li", "option", "p", "td", "th", "tr"})


@dataclass(slots=True)
class _Start:
    name: str
    classes: frozenset[str]
    # What equal rows share: numbers in their classes do not count, nor do other attributes' values.
    shape: tuple[object, ...]
    offset: int
    has_end_tag: bool = False
    # Where its own end tag, or an ancestor's, ends it.
    ends_at: float = float("inf")


def close_rows(text: str) -> str:
    """End each row where the next starts. If the rows cannot be told for sure, change nothing."""
    text = re.sub(r"\r\n?", "\n", text)
    starts = _start_tags(text)
    cuts = [(0, "")]
    for row, next_row in pairwise(_rows(starts)):
        offset = starts[next_row].offset
        left_open = [start for start in starts[row:next_row] if start.ends_at > offset]
        if left_open and left_open[0] is starts[row] and not starts[row].has_end_tag:
            names = (start.name for start in reversed(left_open))
            cuts.append((offset, "".join(f"</{at}>" for at in names if at not in _CLOSES_ITSELF)))
    spans = pairwise([*cuts, (len(text), "")])
    return "".join(ends + text[start:stop] for (start, ends), (stop, _) in spans)


def _rows(starts: list[_Start]) -> list[int]:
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
    alike = range(first, len(starts))
    return [at for at in alike if starts[at].name == name and starts[at].classes >= shared]


def _start_tags(text: str) -> list[_Start]:
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    starts: list[_Start] = []
    stack: list[_Start] = []
    open_count: Counter[str] = Counter()
    for token in turbohtml.tokenize(text):
        name = token.tag
        if not name or name in _VOID or token.self_closing:
            continue
        offset = line_starts[token.line - 1] + token.col
        if token.type is TokenType.START_TAG:
            classes = frozenset(re.sub(r"\d+", "0", token.attr("class") or "").split())
            shape = (name, classes, *(key for key, _ in token.attrs or ()))
            starts.append(_Start(name, classes, shape, offset))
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
