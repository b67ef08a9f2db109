"""Finds the lists on a page, and ranks them by how much they look like its records."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import filterfalse, takewhile
from statistics import fmean, median
from typing import NamedTuple

from scrapekit_suite.core.html import Element, Node, Text
from scrapekit_suite.drafting.element_names import meaningful_classes
from scrapekit_suite.drafting.elements import (
    HEADINGS,
    UNSEEN_TAGS,
    children_of,
    classes_of,
    is_hidden,
    is_marginal,
    is_named_as_margin,
    upward,
    words_in,
    words_of,
)
from scrapekit_suite.drafting.prices import is_money
from scrapekit_suite.languages.crawlfile.templates import select_shown

_NEVER_ROWS = frozenset("b body br em head html i img meta strong th thead".split()) | UNSEEN_TAGS
_ROW_WORDS = frozenset("card entry hit hits item listing post product result results".split())
# Every other row has such a class, so it names half a list.
_STRIPE = re.compile(r"(?:^|[-_])(?:odd|even|alt)(?:$|[-_]?row)", re.IGNORECASE)
_ROWS_SAMPLED = 40
_LONGEST_TEXT = 400
_SHAPE_DEPTH = 4
# The blocks of a page's layout are siblings too, but are at most so alike.
_LIKENESS_OF_LAYOUT = 0.4

Rows = tuple[Element, ...]
Shape = frozenset[str]


class Content(NamedTuple):
    """What an element holds, counted in characters and in text nodes."""

    size: int
    linked: int
    texts: int


class Lists:
    """The groups of like elements on one page."""

    def __init__(self, root: Node) -> None:
        self.root = root
        self._shapes: dict[Element, Shape] = {}
        self._scores: dict[Rows, float] = {}
        # Many lists stand in the same elements.
        self._row_weight = cache(self._weigh_row)
        self._row_place = cache(self._place_of)
        self._is_hidden = cache(is_hidden)
        self._is_named_as_margin = cache(is_named_as_margin)

    def ranked(self) -> list[Rows]:
        """The likeliest first."""
        return sorted(self._groups, key=self.score, reverse=True)

    def around(self, element: Element) -> list[Rows]:
        """The lists with a row that is or holds the element, the likeliest first."""
        groups = (rows for outer in upward(element) for rows in self.with_row(outer))
        return sorted(groups, key=self.score, reverse=True)

    def completed(self, rows: Rows) -> Rows:
        """A list with the rows of its kind that stand apart from it, as featured ones may."""
        usual, known = self.usual_shape(rows), set(rows)
        for larger in sorted(self.with_row(rows[0]), key=len, reverse=True):
            more = [row for row in larger if row not in known]
            if not more or len(larger) != len(rows) + len(more):
                continue
            # Rows that the site gives one name may differ more, as sponsored ones do.
            names = set.intersection(*(set(meaningful_classes(row)) for row in larger))
            least = 0.5 if _ROW_WORDS.isdisjoint(words_in(" ".join(names))) else 0.25
            are_alike = all(_overlap(self.shape(row), usual) > least for row in more)
            if usual and are_alike and self._place(more) >= self._place(rows):
                return larger
        return rows

    def with_row(self, row: Element) -> list[Rows]:
        return self._groups_of.get(row, [])

    def shape(self, row: Element) -> Shape:
        """The tags and classes in a row's first few levels."""
        if row not in self._shapes:
            parts, level = set(), [("", child) for child in children_of(row)]
            for _ in range(_SHAPE_DEPTH):
                level = [(f"{path}/{inner.tag}", inner) for path, inner in level[:60]]
                level = [pair for pair in level if pair[1].tag not in _NEVER_ROWS]
                parts |= {path for path, _ in level}
                parts |= {name for _, inner in level for name in meaningful_classes(inner)[:1]}
                level = [(path, child) for path, inner in level for child in children_of(inner)]
            self._shapes[row] = frozenset(parts)
        return self._shapes[row]

    def usual_shape(self, rows: Sequence[Element]) -> Shape:
        sample = spread(rows, _ROWS_SAMPLED)
        counts = Counter(part for row in sample for part in self.shape(row))
        return frozenset(part for part, count in counts.items() if count * 2 > len(sample))

    def likeness(self, rows: Rows) -> float:
        """How alike the rows are in shape, from 0 to 1."""
        usual = self.usual_shape(rows)
        return fmean(_overlap(self.shape(row), usual) for row in spread(rows, _ROWS_SAMPLED))

    def score(self, rows: Rows) -> float:
        if rows not in self._scores:
            self._scores[rows] = self._score(rows)
        return self._scores[rows]

    @cached_property
    def contents(self) -> dict[Node, Content]:
        contents: dict[Node, Content] = {}
        for element in reversed(self.root.select("body, body *")):
            # A picture is content too, so that a gallery is a list.
            size, linked, texts = int(element.tag == "img"), 0, 0
            for child in () if element.tag in UNSEEN_TAGS else element:
                if isinstance(child, Text):
                    length = len("".join(child.data.split()))
                    size, texts = size + length, texts + (length > 1)
                elif child in contents:
                    inner = contents[child]
                    size, linked = size + inner.size, linked + inner.linked
                    texts += inner.texts
            contents[element] = Content(size, size if element.tag == "a" else linked, texts)
        return contents

    @cached_property
    def _groups(self) -> list[Rows]:
        """Siblings with one tag, and cousins too, as a grid splits a list among parents."""
        paths: dict[Node | None, int] = {}
        groups: dict[object, list[Element]] = defaultdict(list)
        for element in select_shown(self.root, "body *"):
            parent, tag = element.parent, element.tag
            path = paths[element] = hash((paths.get(parent), tag))
            if tag in _NEVER_ROWS or not self.contents[element].size:
                continue
            # Cells are rows only where a table lays out a grid of cards.
            if tag == "td" and self.contents[element].texts < 2:
                continue
            if not isinstance(parent, Element):  # at the top of a shadow root
                parent = upward(element)[1]
            groups[parent, tag].append(element)
            groups[path, parent.attr("class"), None].append(element)
            for name in filterfalse(_STRIPE.search, classes_of(element)[:4]):
                groups[parent, tag, name].append(element)
                groups[path, name].append(element)
                groups[tag, name, None, None].append(element)
        found = dict.fromkeys(tuple(group) for group in groups.values() if len(group) > 1)
        alike = (self._without_strays(rows) for rows in found if not _is_nested(rows))
        return list(dict.fromkeys(rows for versions in alike for rows in versions if len(rows) > 1))

    @cached_property
    def _groups_of(self) -> dict[Element, list[Rows]]:
        groups = defaultdict(list)
        for rows in self._groups:
            for row in rows:
                groups[row].append(rows)
        return groups

    def _without_strays(self, rows: Rows) -> Iterator[Rows]:
        """A heading, a pager or an advertisement may stand among the rows."""
        if rows[0].tag == "tr":
            rows = tuple(row for row in rows if row.select_one("td"))
        if len(rows) < 3:
            # Of two, neither is the stray.
            yield rows
            return
        usual = self.usual_shape(rows)
        alike = tuple(row for row in rows if len(self.shape(row) & usual) * 3 >= len(usual))
        if alike and rows and set.intersection(*(set(meaningful_classes(row)) for row in rows)):
            yield rows
        yield alike

    def _score(self, rows: Rows) -> float:
        sample = spread(rows, _ROWS_SAMPLED)
        contents = [self.contents[row] for row in sample]
        texts = [" ".join(row.text.split()) or row.html for row in sample]
        usual = self.usual_shape(rows)
        sizes = [min(content.size, _LONGEST_TEXT) for content in contents]
        score: float = (
            fmean(size**0.7 for size in sizes) * min(len(rows), 50) ** 0.7 * len(rows) ** 0.2
        )
        # Records are alike in shape and size, differ in what they say, and say several things.
        likeness = self.likeness(rows)
        score *= likeness + 0.05 if likeness > _LIKENESS_OF_LAYOUT else likeness / 2 + 0.02
        score *= min(1, median(sizes) / fmean(sizes))
        score *= len(set(texts)) / len(texts)
        score *= fmean(min(content.texts or 0.5, 4) for content in contents) ** 1.2
        score *= 1 if len(usual) > 1 else 0.6
        score *= 1 if len(rows) > 3 else 0.6 if len(rows) == 3 else 0.3
        score *= self._signs_of_records(sample)
        return float(score * self._place(sample))

    def _signs_of_records(self, sample: Sequence[Element]) -> float:
        def share(css: str) -> float:
            return fmean(bool(row.select_one(css)) or row.matches(css) for row in sample)

        weight = (0.35 + 0.65 * share("a[href]")) * (1 + 0.15 * share("img"))
        weight *= 1 + 0.3 * share(", ".join(HEADINGS))
        return weight * fmean(map(self._row_weight, spread(sample, 5)))

    def _weigh_row(self, row: Element) -> float:
        weight = 1.3 if any(map(is_money, row.stripped_strings)) else 1.0
        if row.tag == "article" or not _ROW_WORDS.isdisjoint(words_of(row)):
            weight *= 1.3
        # A menu is all links, and a row with many links is a list itself.
        content = self.contents[row]
        if content.linked > 0.85 * content.size and (content.texts < 2 or len(row.select("a")) > 3):
            weight *= 0.35
        if row.tag == "td" or re.search("checkbox|radio", _input_types(row)):
            weight *= 0.7
        return weight * (0.5 if self._is_section(row) else 1)

    def _is_section(self, row: Element) -> bool:
        """Whether it is little more than a list of its own, under a heading."""
        inner = [own for own in row.select("li, tr") if own.select_one("a[href]")]
        size = sum(self.contents[own].size for own in inner)
        is_list = len(inner) > 2 and len({own.parent for own in inner}) == 1
        return is_list and size > 0.6 * self.contents[row].size

    def _place(self, rows: Sequence[Element]) -> float:
        """Less than 1 for rows that are hidden, or in a menu or a sidebar."""
        return fmean(list(map(self._row_place, spread(rows, 6))))

    def _place_of(self, row: Element) -> float:
        *around, body, _ = upward(row)
        # What holds most of the page is no margin, whatever it is called.
        most = 0.7 * self._unlinked(body)
        narrow = [row, *takewhile(lambda outer: self._unlinked(outer) <= most, around[1:])]
        weight = 0.15 if is_marginal(row, self.root) else 1.0
        weight *= 0.4 if any(map(self._is_named_as_margin, narrow)) else 1
        return weight * (0.3 if any(map(self._is_hidden, narrow)) else 1)

    def _unlinked(self, element: Element) -> int:
        return self.contents[element].size - self.contents[element].linked


def spread(rows: Sequence[Element], most: int) -> Sequence[Element]:
    """At most so many rows, from all parts of a list."""
    if len(rows) <= most:
        return rows
    return [rows[number * (len(rows) - 1) // (most - 1)] for number in range(most)]


def _overlap(one: Shape, other: Shape) -> float:
    return len(one & other) / len(one | other) if one or other else 1


def _is_nested(rows: Rows) -> bool:
    known = set(rows)
    parents = {row.parent for row in rows}
    return len(parents) > 1 and any(not known.isdisjoint(row.ancestors) for row in rows)


def _input_types(row: Element) -> str:
    return " ".join(field.attr("type") or "" for field in row.select("input"))
