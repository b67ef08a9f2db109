"""Short CSS selectors for given elements, the likeliest to outlive a redesign first.

Every candidate is tried as a crawl file would run it, so a guess can be poor but never wrong.
"""

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice, takewhile
from typing import NamedTuple

from scrapekit_suite.core.html import Document, Element, Node
from scrapekit_suite.languages.crawlfile import markup

# What each way of naming an element costs. A selector costs the sum of its parts.
_LABEL, _ID, _CLASS, _TELLING_TAG, _ATTRIBUTE, _TAG = 8, 9, 10, 12, 18, 20
_LOOKS, _BARE_TAG, _GENERATED, _POSITION = 30, 35, 100, 200
# For being only the first of several matches.
_AMBIGUOUS = 25

_MOST_ANCESTORS = 8
_MOST_NAMES = 8

# Attributes whose values say what an element is, and not what it holds.
_LABELS = "itemprop data-testid data-test data-qa data-cy data-field property".split()
_ATTRIBUTES = "name rel role itemtype data-label data-th headers type".split()
_TELLING_TAGS = frozenset("address article h1 h2 h3 h4 main time title".split())
_BARE_TAGS = frozenset("b body div html i link meta span tbody".split())
_GENERATED_NAME = re.compile(
    r"^(?:css|sc|jsx|svelte|emotion|ng-tns)-|^_|\d{3}|\d[a-zA-Z]+\d|[a-zA-Z]\d+[a-zA-Z]"
    r"|[a-z][A-Z]{2}|(?:[A-Z][a-z]?){3}|^[^aeiouyAEIOUY_-]{5,}$|[-_.]\d+$|__\w*\d"
)
_LOOKS_NAME = re.compile(
    r"[:/\[]|^(?:[mp][trblxyse]?|[wh]|d|col|row|gap|bg|text|font|flex|grid|items|justify|border"
    r"|rounded|shadow|float|pull|align|is|has)-"
    r"|^(?:active|selected|odd|even|first|last|clearfix|flex|grid|block|bold|left|right|small)$"
    # What an element is for now, and others of its kind are not.
    r"|(?:^|--)(?:(?:on-?)?sale|in-?stock|out-?of-?stock|sold-?out|"
    r"available|discounted|featured|new)$"
)


class _Name(NamedTuple):
    cost: int
    css: str


def selectors_for(element: Element, within: Node) -> Iterator[str]:
    """Selectors whose first match in `within`, a row or a whole page, is the element."""
    # No other row would have the same id.
    ids = isinstance(within, Document)
    ancestors = _ancestors(element, within)
    own = _names(element, ids)
    candidates = [*own, *_placed(own, [_names(at, ids) for at in ancestors[:_MOST_ANCESTORS]])]
    candidates += _by_position(element, ancestors, ids)
    waiting = [(cost, len(css), css, False) for cost, css in set(candidates)]
    heapq.heapify(waiting)
    tried = set()
    while waiting:
        cost, length, css, is_checked = heapq.heappop(waiting)
        if is_checked:
            yield css
        elif css not in tried:
            tried.add(css)
            if (found := _select(css, within))[:1] == [element]:
                heapq.heappush(waiting, (cost + _AMBIGUOUS * (len(found) > 1), length, css, True))
    if _select(path := _path(element, within), within)[:1] == [element]:
        yield path


def row_selectors(elements: Sequence[Element]) -> Iterator[str]:
    """Selectors that match these elements of one page, and no others."""
    if not elements:
        return
    rows, page = set(elements), [elements[0], *elements[0].ancestors][-1]
    own = _shared(elements)
    levels, level = [], list(rows)
    for _ in range(_MOST_ANCESTORS):
        parents = {at.parent for at in level}
        if len(level := [at for at in parents if isinstance(at, Element)]) < len(parents):
            break
        levels.append(_shared(level))
    # A tag alone may fit this page, but would take in strays on the next.
    alone = [_Name(cost + _AMBIGUOUS * css.isalnum(), css) for cost, css in own]
    plain = [*alone, *_placed(own, levels)]
    narrowed = [
        _Name(name.cost + test.cost, name.css + test.css)
        for test in _row_tests(elements)
        for name in sorted(plain)[: _MOST_NAMES**2]
    ]
    if len({row.parent for row in elements}) == 1 and isinstance(
        top := elements[0].parent, Element
    ):
        anchor = next(selectors_for(top, page), "")
        narrowed += [
            _Name(_POSITION + name.cost + test.cost, f"{anchor} > {name.css}{test.css}")
            for name in own
            for test in (_Name(0, ""), *_row_tests(elements))
        ]
    ranked = sorted({*plain, *narrowed}, key=lambda name: (name.cost, len(name.css), name.css))
    for css in dict.fromkeys(name.css for name in ranked):
        if len(found := _select(css, page)) == len(rows) and rows.issuperset(found):
            yield css


def exclusions_for(element: Element) -> list[str]:
    """Endings for a selector that keep this element out of its matches."""
    parent = element.parent
    outer = _names(parent, ids=False) if isinstance(parent, Element) else []
    own = _names(element, ids=False)
    return [*(f":not({at.css})" for at in own[:3]), *(f":not({at.css} *)" for at in outer[:2])]


def is_meaningful(name: str) -> bool:
    """Whether a class or an id looks as if a person chose it, for what the element is.

    >>> [is_meaningful(name) for name in ("product-price", "css-1x2y3z", "mt-4", "post-17")]
    [True, False, False, False]
    """
    return _cost_of(name, 0) == 0


def _cost_of(name: str, if_meaningful: int) -> int:
    if _LOOKS_NAME.search(name):
        return _LOOKS
    return _GENERATED if _GENERATED_NAME.search(name) else if_meaningful


def _names(element: Element, ids: bool = True) -> list[_Name]:
    return sorted(_all_names(element, ids))[:_MOST_NAMES]


def _all_names(element: Element, ids: bool) -> set[_Name]:
    """The ways to name an element by what it has itself."""
    tag = _identifier(element.tag)
    tag_cost = _TELLING_TAG if tag in _TELLING_TAGS else _BARE_TAG if tag in _BARE_TAGS else _TAG
    words = (element.attr("class") or "").split()
    classes = sorted({_Name(_cost_of(word, _CLASS), f".{_identifier(word)}") for word in words})
    marks = classes[:_MOST_NAMES]
    if name := element.attr("id"):
        marks.append(_Name(_cost_of(name, _ID) + _LOOKS * (not ids), f"#{_identifier(name)}"))
    for attributes, cost in ((_LABELS, _LABEL), (_ATTRIBUTES, _ATTRIBUTE)):
        values = ((name, element.attr(name)) for name in attributes)
        marks += [_Name(_cost_of(v, cost), f"[{k}={_value(v)}]") for k, v in values if v]
    marks += [
        _Name(_cost_of(name, _TAG + 2), f"[{_identifier(name)}]")
        for name in element.attrs
        if name.startswith("data-") and name not in _LABELS and not name.startswith("data-v-")
    ]
    pairs = [_Name(a.cost + b.cost, a.css + b.css) for a, b in combinations(classes[:3], 2)]
    tagged = [_Name(mark.cost + 3, tag + mark.css) for mark in marks]
    return {_Name(tag_cost, tag), *marks, *pairs, *tagged}


def _shared(elements: Iterable[Element]) -> list[_Name]:
    first, *others = elements
    names = _all_names(first, ids=True)
    for other in others:
        names &= _all_names(other, ids=True)
    return sorted(names)[:_MOST_NAMES]


def _placed(own: list[_Name], ancestors: list[list[_Name]]) -> Iterator[_Name]:
    """Each name after one of an ancestor's, nearest ancestor first."""
    for distance, anchors in enumerate(ancestors):
        for anchor in anchors:
            for name in own:
                cost = anchor.cost + name.cost + distance
                yield _Name(cost, f"{anchor.css} {name.css}")
                if distance == 0:
                    yield _Name(cost + 1, f"{anchor.css} > {name.css}")
                elif ancestors[0] and distance < 3:
                    between = " > ".join(
                        at[0].css if at else "*" for at in ancestors[:distance][::-1]
                    )
                    yield _Name(cost + _LOOKS, f"{anchor.css} > {between} > {name.css}")


def _by_position(element: Element, ancestors: list[Element], ids: bool) -> Iterator[_Name]:
    """Paths of children that end at the element, from ever further up."""
    own, path, cost = _names(element, ids)[0], "", _POSITION
    for steps, at in enumerate([element, *ancestors][:_MOST_ANCESTORS]):
        if path:
            for anchor in _names(at, ids):
                yield _Name(cost + anchor.cost, f"{anchor.css} > {path}")
        step = _step(at)
        cost += _TAG * (step != _identifier(at.tag))
        path = f"{step} > {path}" if path else step
        yield _Name(cost + _TAG * bool(steps), path)
        if steps:
            yield _Name(_POSITION + _TAG + own.cost // 2 + steps, f"{step} {own.css}")


def _step(element: Element) -> str:
    before, after = (
        (at for at in side if isinstance(at, Element) and at.tag == element.tag)
        for side in (element.previous_siblings, element.next_siblings)
    )
    tag, number = _identifier(element.tag), 1 + sum(1 for _ in before)
    return f"{tag}:nth-of-type({number})" if number > 1 or any(after) else tag


def _path(element: Element, within: Node) -> str:
    """By positions alone, which can name anything."""
    steps = [
        f":nth-child({1 + sum(isinstance(before, Element) for before in at.previous_siblings)})"
        for at in [element, *_ancestors(element, within)][:-1]
    ]
    return " > ".join([":scope", *reversed(steps)])


def _row_tests(rows: Sequence[Element]) -> Iterator[_Name]:
    """What may tell rows from their other siblings, such as a header or an advertisement."""
    if rows[0].tag == "tr":
        yield _Name(_TAG, ":has(td)")
    inside = [
        {name for child in islice(row.iter_elements(), 30) for name in _names(child, False)[:2]}
        for row in rows[:20]
    ]
    for name in sorted(set.intersection(*inside))[:4]:
        yield _Name(_LOOKS + name.cost, f":has({name.css})")
    known = set(rows)
    siblings = [at for at in rows[0].parent or () if isinstance(at, Element)]
    others = [at for at in siblings if at not in known and at.tag == rows[0].tag]
    for name in _shared(others)[:2] if others else ():
        yield _Name(_LOOKS + name.cost, f":not({name.css})")
    if others and rows[0] in siblings:
        yield _Name(_POSITION, f":nth-child(n+{siblings.index(rows[0]) + 1})")


def _ancestors(element: Element, within: Node) -> list[Element]:
    """Nearest first, up to `within` and with it."""
    chain = takewhile(lambda at: at != within.parent, element.ancestors)
    return [at for at in chain if isinstance(at, Element)]


def _select(css: str, within: Node) -> list[Element]:
    try:
        return [match for match in markup.css(css)(within) if isinstance(match, Element)]
    except ValueError:
        return []


def _identifier(text: str) -> str:
    r"""As CSS.escape, but with six digits, so that no space has to end an escape.

    >>> print(_identifier("md:w-1/2"), _identifier("2col"))
    md\:w-1\/2 \000032col
    """

    def escaped(found: re.Match[str]) -> str:
        char = found[0]
        is_plain = char.isprintable() and not char.isalnum() and char not in " \\"
        return f"\\{char}" if is_plain else f"\\{ord(char):06x}"

    return re.sub(r"^\d|(?<=^-)[\d-]|^-$|[^\w-]", escaped, text)


def _value(text: str) -> str:
    if re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_-]*", text):
        return text
    return quoted(text)


def quoted(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda at: f"\\{ord(at[0]):06x}", text) + '"'
