"""The ways to name one element in CSS, each with a cost: the less likely to last, the higher."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from scrapekit_suite.core.html import Element
from scrapekit_suite.drafting.elements import classes_of

# A selector costs the sum of its parts.
MEANING, ID, CLASS, TELLING_TAG, CLASS_STEM, ATTRIBUTE, TAG = 8, 9, 10, 12, 14, 18, 20
LOOKS, BARE_TAG, GENERATED, POSITION = 30, 35, 100, 200
# For being only the first of several matches.
AMBIGUOUS = 25

MOST_NAMES = 8

# Attributes whose values say what an element is, and not what it holds.
MEANING_ATTRIBUTES = "itemprop data-testid data-test data-qa data-cy data-field property".split()
_OTHER_ATTRIBUTES = "name rel role itemtype data-label data-th headers type".split()
_TELLING_RELATIONS = ("author", "bookmark", "canonical", "next")
_TELLING_TAGS = frozenset("address article h1 h2 h3 h4 main time title".split())
_BARE_TAGS = frozenset("b body div html i link meta span tbody".split())
_GENERATED_NAME = re.compile(
    r"^(?:css|sc|jsx|svelte|emotion|ng-tns)-|^_|\d{3}|\d[a-zA-Z]+\d|[a-zA-Z]\d+[a-zA-Z]"
    r"|[a-z][A-Z]{2}|(?:[A-Z][a-z]?){3}|^[^aeiouyAEIOUY_-]{5,}$|[-_.]\d+$|__\w*\d"
)
_LOOKS_NAME = re.compile(
    r"[:/\[]|^(?:[mp][trblxyse]?|[wh]|d|col|row|gap|bg|text|font|flex|grid|items|justify|border"
    r"|rounded|shadow|float|pull|align|is|has|tw|object|overflow|line|space|top|leading)-"
    r"|^(?:active|selected|odd|even|first|last|clearfix|flex|grid|block|bold|left|right|small"
    r"|absolute|relative|border|rounded|shadow|group|clear|hidden|lazy|lazyload|truncate|ui)$"
    r"|^[a-z]{1,3}\d{1,2}$|ellipsis|^clear"
    # What an element is for now, and others of its kind are not.
    r"|(?:^|--)(?:(?:on-?)?sale|in-?stock|out-?of-?stock|sold-?out|"
    r"available|discounted|featured|new)$"
)
# CSS modules add a hash, which changes with each build, to a name that a person chose.
_HASHED_CLASS = re.compile(r"([A-Za-z]+(?:[_-][A-Za-z]+)+__)(?=[\w-]*[\dA-Z])[\w-]{5}")


class Proposal(NamedTuple):
    cost: int
    selector: str


def names_of(element: Element, ids: bool = True) -> list[Proposal]:
    """The cheapest ways to name an element by what it has itself."""
    return sorted(_all_names(element, ids))[:MOST_NAMES]


def shared_names(elements: Iterable[Element]) -> list[Proposal]:
    first, *others = elements
    names = _all_names(first, ids=True)
    for other in others:
        theirs = {name.selector for name in _all_names(other, ids=True)}
        names = {name for name in names if name.selector in theirs}
    return sorted(names)[:MOST_NAMES]


def is_meaningful(name: str) -> bool:
    """Whether a class or an id looks as if a person chose it, for what the element is.

    >>> [is_meaningful(name) for name in ("product-price", "css-1x2y3z", "mt-4", "post-17")]
    [True, False, False, False]
    """
    return cost_of(name, 0) == 0


def meaningful_classes(element: Element) -> tuple[str, ...]:
    return _meaningful_among(element.attr("class") or "")


@lru_cache(maxsize=4096)
def _meaningful_among(classes: str) -> tuple[str, ...]:
    stems = (_stem_of(name) or name for name in classes.split())
    return tuple(filter(is_meaningful, stems))


@lru_cache(maxsize=4096)
def cost_of(name: str, if_meaningful: int) -> int:
    if _LOOKS_NAME.search(name):
        # One that needs an escape is hard to read as well.
        return LOOKS + TAG * (identifier(name) != name)
    return GENERATED if _GENERATED_NAME.search(name) else if_meaningful


def _stem_of(name: str) -> str | None:
    hashed = _HASHED_CLASS.fullmatch(name)
    return hashed[1] if hashed else None


def _all_names(element: Element, ids: bool) -> set[Proposal]:
    tag = identifier(element.tag)
    tag_cost = TELLING_TAG if tag in _TELLING_TAGS else BARE_TAG if tag in _BARE_TAGS else TAG
    # The first class usually says what an element is, and later ones which variant.
    classes = sorted(
        Proposal(cost + (place > 0 and cost < LOOKS), css)
        for place, (cost, css) in enumerate(map(_class_name, dict.fromkeys(classes_of(element))))
    )
    marks = classes[:MOST_NAMES]
    if own_id := element.attr("id"):
        marks.append(Proposal(cost_of(own_id, ID) + LOOKS * (not ids), f"#{identifier(own_id)}"))
    for name in element.attrs:
        value = element.attr(name)
        if name in MEANING_ATTRIBUTES or name in _OTHER_ATTRIBUTES:
            cost = MEANING if name in MEANING_ATTRIBUTES else ATTRIBUTE
            cost = GENERATED if name == "rel" and value not in _TELLING_RELATIONS else cost
            marks += (
                [Proposal(cost_of(value.replace(":", "-"), cost), attribute_test(name, value))]
                if value
                else []
            )
        elif name.startswith("data-") and not name.startswith("data-v-"):
            marks.append(Proposal(cost_of(name, TAG + 2), f"[{identifier(name)}]"))
    pairs = [
        Proposal(one.cost + other.cost, one.selector + other.selector)
        for one, other in combinations(sorted(classes[:3], key=lambda name: name.selector), 2)
    ]
    tagged = [Proposal(mark.cost + 3, tag + mark.selector) for mark in marks]
    return {Proposal(tag_cost, tag), *marks, *pairs, *tagged}


@lru_cache(maxsize=4096)
def _class_name(name: str) -> Proposal:
    if stem := _stem_of(name):
        return Proposal(CLASS_STEM, f"[class*={stem}]")
    return Proposal(cost_of(name, CLASS + 3 * (len(name) < 3)), f".{identifier(name)}")


@lru_cache(maxsize=4096)
def identifier(text: str) -> str:
    r"""A name as CSS writes it. An escape has six digits, so that no space has to end it.

    >>> print(identifier("md:w-1/2"), identifier("2col"))
    md\:w-1\/2 \000032col
    """

    def escaped(found: re.Match[str]) -> str:
        char = found[0]
        is_plain = char.isprintable() and not char.isalnum() and char not in " \\"
        return f"\\{char}" if is_plain else f"\\{ord(char):06x}"

    return re.sub(r"^\d|(?<=^-)[\d-]|^-$|[^\w-]", escaped, text)


def attribute_test(name: str, value: str) -> str:
    is_bare = re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_-]*", value)
    return f"[{name}={value if is_bare else css_string(value)}]"


def css_string(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda found: f"\\{ord(found[0]):06x}", text) + '"'


def xpath_string(text: str) -> str:
    """XPath 1.0 has no escapes, so a text with both kinds of quote is joined from parts."""
    if '"' not in text:
        return f'"{text}"'
    if "'" not in text:
        return f"'{text}'"
    return "concat(" + ", '\"', ".join(f'"{part}"' for part in text.split('"')) + ")"
