"""HTML as the tree that a browser with scripts off would build."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise

import turbohtml
from turbohtml import Document, Token, TokenType

from scrapekit_suite.core.errors import ExtractionError

# The parser leaves elements this deep empty, without a word.
MAX_NESTING = 512
_AT_THE_LIMIT = turbohtml.XPath("/*" * MAX_NESTING)
_DEEP = turbohtml.XPath("/*" * 64)

_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())
_CLOSES_ITSELF = frozenset({"dd", "dt", "li", "option", "p", "td", "th", "tr"})


def parse_html(text: str, url: str | None = None) -> Document:
    tree = _parse(text)
    # Real pages get this deep in one way: a template forgets to close its rows.
    if _is_too_deep(tree) and _is_too_deep(tree := _parse(_with_rows_closed(text))):
        raise ExtractionError(f"the markup is nested {MAX_NESTING} levels deep", url)
    return tree


def _is_too_deep(tree: Document) -> bool:
    # Every step of a path costs time, so most pages are cleared by the short one.
    return bool(_DEEP(tree) and _AT_THE_LIMIT(tree))


def _parse(text: str) -> Document:
    return turbohtml.parse(text, positions=False, allow_declarative_shadow_roots=False)


def _with_rows_closed(text: str) -> str:
    """End each element that has no end tag where the next one like it starts."""
    text = re.sub(r"\r\n?", "\n", text)
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    cuts = [(line_starts[tag.line - 1] + tag.col, ends) for tag, ends in _missing_end_tags(text)]
    spans = pairwise([(0, ""), *cuts, (len(text), "")])
    return "".join(ends + text[start:stop] for (start, ends), (stop, _) in spans)


def _missing_end_tags(text: str) -> Iterator[tuple[Token, str]]:
    """Each start tag that begins a new row, with the end tags that belong before it."""
    end_of = _end_tags(text)
    # For each open element that will be closed: its end, and the unclosed ones open inside it.
    levels: list[tuple[float, dict[tuple[str, str], None]]] = [(float("inf"), {})]
    for index, name, tag in _tags(text):
        if index == levels[-1][0]:
            levels.pop()
        elif index in end_of:
            levels.append((end_of[index], {}))
        elif tag.type is TokenType.START_TAG:
            unclosed = levels[-1][1]
            first_class = "" if name in _CLOSES_ITSELF else (tag.attr("class") or "").split(" ")[0]
            ends = []
            while (name, first_class) in unclosed:
                ends.append(unclosed.popitem()[0][0])
            unclosed[name, first_class] = None
            if ends:
                yield tag, "".join(f"</{end}>" for end in ends if end not in _CLOSES_ITSELF)


def _end_tags(text: str) -> dict[int, int]:
    """The index of each start tag's own end tag, where it has one."""
    end_of: dict[int, int] = {}
    stack: list[tuple[int, str]] = []
    open_count: Counter[str] = Counter()
    for index, name, tag in _tags(text):
        if tag.type is TokenType.START_TAG:
            stack.append((index, name))
            open_count[name] += 1
        elif open_count[name]:
            closed = None
            while closed != name:
                start, closed = stack.pop()
                open_count[closed] -= 1
            end_of[start] = index
    return end_of


def _tags(text: str) -> Iterator[tuple[int, str, Token]]:
    for index, token in enumerate(turbohtml.tokenize(text)):
        if token.tag and token.tag not in _VOID and not token.self_closing:
            yield index, token.tag, token
