"""Finds, for a value in one row, the same value in each other row."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from scrapekit_suite.core.html import Element, Text
from scrapekit_suite.drafting.element_names import MEANING_ATTRIBUTES
from scrapekit_suite.drafting.elements import (
    UNSEEN_TAGS,
    children_of,
    classes_of,
    is_hidden,
    own_texts,
    root_of,
    upward,
    words_in,
)
from scrapekit_suite.drafting.fitting import Cell
from scrapekit_suite.drafting.labels import label_of, leading_label
from scrapekit_suite.drafting.prices import Strikes, figures_of, is_money
from scrapekit_suite.drafting.spots import TEXT, Spot
from scrapekit_suite.languages.crawlfile.matches import text_of

_EMPHASIS = frozenset("b br em font i mark small strong sub sup u wbr".split())
_HIGHLIGHT = re.compile(r"high|hili|match|term|keyword|query|^hl$|^hit$|^bold$", re.IGNORECASE)
_BLOCKS = "article, dd, div, dl, h1, h2, h3, h4, h5, h6, li, ol, p, section, table, ul"
_MOST_RIVALS = 60


class _Traits(NamedTuple):
    """What is compared, to tell whether two spots are the same field."""

    names: frozenset[str]
    outer_names: frozenset[str]
    tags: tuple[str, ...]
    positions: tuple[int, ...]
    kind: str
    label: str | None
    is_struck: bool
    size: int


class Columns:
    """The rows of one list, from one page or from several."""

    def __init__(self, rows: Sequence[Element]) -> None:
        self.rows = rows
        self.strikes = Strikes(*dict.fromkeys(map(root_of, rows)))
        self._traits: dict[Spot, _Traits] = {}
        self._rivals_by_kind: dict[tuple[object, ...], list[Spot]] = {}

    def column(self, spot: Spot, row: Element) -> list[Cell]:
        """The given row's cell first. Two spots are one field if each is most like the other."""
        cells, rivals = [Cell(row, spot)], self._rivals(spot, row)
        for other_row in self.rows:
            if other_row == row:
                continue
            likeness, found = self._most_like(spot, row, self._rivals(spot, other_row), other_row)
            if found and self._most_like(found, other_row, rivals, row)[0] > likeness:
                found = None
            cells.append(Cell(other_row, found))
        return cells

    def values_in(self, element: Element) -> Iterator[Spot]:
        """Splits a row into the values that a person would take from it, in their order."""
        is_closed = is_hidden(element) or element.attr("role") == "dialog"
        is_unseen = element.tag in UNSEEN_TAGS or (is_closed and element not in self.rows)
        if is_unseen or not element.text.strip():
            return
        own = [text for text in own_texts(element) if re.search(r"\w", text.data)]
        inner = [child for child in children_of(element) if child.text.strip()]
        varying = [text for text in own if text.data.strip() not in self.fixed_texts]
        is_labelled = bool(inner) and self._is_fixed_label(inner[0].text.strip())
        # Cut at its labels, "Fat: 2 g, Salt: 1 g" would give values that end in commas.
        is_labelled &= sum(text.data.rstrip().endswith((",", ";")) for text in own) < 2
        if not is_labelled and (not inner or self._is_one_value(element, inner, bool(varying))):
            yield Spot(element)
            return
        for child in element:
            if isinstance(child, Element):
                yield from self.values_in(child)
            elif isinstance(child, Text) and child in varying:
                yield Spot.of_text(child)

    def _is_one_value(self, element: Element, inner: list[Element], has_own_text: bool) -> bool:
        if all(child.tag == "p" and not classes_of(child) for child in inner):
            # Paragraphs of prose, as opposed to the lines of an address card.
            return not has_own_text and element not in self.rows and self._is_prose(element)
        if element.select_one(_BLOCKS):
            # A sentence with marked words cannot be read without the block that stands in it.
            is_sentence = len(own_texts(element)) > 1 and any(map(_is_emphasis, inner))
            return is_sentence and has_own_text and element not in self.rows
        if has_own_text:
            return not (element in self.rows and element.select_one("br"))
        text = text_of(element)
        if is_money(text) and not any(is_money(text_of(child)) for child in inner):
            return len(figures_of(text)) == 1
        return all(_is_emphasis(child) and not is_money(child.text) for child in inner)

    def _is_prose(self, element: Element) -> bool:
        return all(len(child.text) > 80 for child in children_of(element)[:1])

    def _is_fixed_label(self, text: str) -> bool:
        return text.endswith(":") and text in self.fixed_texts

    @cached_property
    def fixed_texts(self) -> set[str]:
        """The texts that most rows have, such as "by" and "Price:"."""
        counts = Counter(text for row in self.rows for text in set(row.stripped_strings))
        least = max(2, 0.6 * len(self.rows))
        return {text for text, count in counts.items() if count >= least and not is_money(text)}

    @cached_property
    def _by_tag(self) -> dict[tuple[Element, str], list[Element]]:
        elements = defaultdict(list)
        for row in self.rows:
            for element in row.select("*"):
                elements[row, element.tag].append(element)
        return elements

    def _rivals(self, spot: Spot, row: Element) -> list[Spot]:
        """The spots of a row that could be the same field."""
        is_row = spot.element in self.rows
        kind = row, is_row, spot.element.tag, spot.ending, spot.is_link
        if kind not in self._rivals_by_kind:
            self._rivals_by_kind[kind] = self._spots_like(spot, row, is_row)
        return self._rivals_by_kind[kind]

    def _spots_like(self, spot: Spot, row: Element, is_row: bool) -> list[Spot]:
        elements = [row] if is_row else self._by_tag[row, spot.element.tag][:_MOST_RIVALS]
        if spot.ending == TEXT:
            return [Spot.of_text(text) for element in elements for text in own_texts(element)]
        spots = (spot._replace(element=element) for element in elements)
        return [rival for rival in spots if self._traits_of(rival, row).size]

    def _most_like(
        self, spot: Spot, row: Element, others: list[Spot], other_row: Element
    ) -> tuple[float, Spot | None]:
        traits = self._traits_of(spot, row)
        best: tuple[float, Spot | None] = (0, None)
        for other in others:
            likeness = _likeness(traits, self._traits_of(other, other_row))
            if likeness > best[0]:
                best = (likeness, other)
        return best

    def _traits_of(self, spot: Spot, row: Element) -> _Traits:
        if spot not in self._traits:
            around = upward(spot.element, row)[:-1]
            value = spot.value
            kind = "" if spot.is_link else _kind_of(value)
            label = label_of(spot, row)
            is_label = label and (label.is_sure or label.text in self.fixed_texts)
            own_label = leading_label(value) if not spot.is_link else None
            is_own = own_label and sum(own_label in other.text for other in self.rows[:10]) > 2
            self._traits[spot] = _Traits(
                _names(around[:1]),
                _names(around[1:]),
                tuple(outer.tag for outer in around),
                (spot.number, *map(_position, around)),
                kind,
                own_label if is_own else label.text if label and is_label else None,
                kind == "money" and self.strikes.covers(spot.element),
                len(value),
            )
        return self._traits[spot]


def _likeness(one: _Traits, other: _Traits) -> float:
    """Zero for spots that cannot be one field."""
    if one.is_struck != other.is_struck:
        return 0
    labels = (one.label or "", other.label or "")
    if labels[0] != labels[1] and all(label.endswith(":") for label in labels):
        return 0
    names, outer = _overlap(one.names, other.names), _overlap(one.outer_names, other.outer_names)
    is_same_path = one.tags == other.tags
    are_prices = one.kind == other.kind == "money"
    if one.names or other.names:
        is_possible = names > 0.25 or (
            is_same_path and outer > 0.9 and not (one.names and other.names)
        )
    else:
        is_possible = outer > 0.7 or (is_same_path and outer > 0.45)
    if not (is_possible or are_prices):
        return 0
    likeness = 4 * names + 3 * outer + 1.5 * is_same_path + (one.kind == other.kind)
    likeness += 2 * (one.label == other.label) + 0.8 * (one.positions == other.positions)
    likeness += 0.3 * (one.positions[:2] == other.positions[:2])
    return likeness + 0.7 * min(one.size, other.size) / max(one.size, other.size, 1)


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other) if one or other else 1


def _names(elements: list[Element]) -> frozenset[str]:
    names = []
    for element in elements:
        marks = [*classes_of(element), *filter(None, map(element.attr, MEANING_ATTRIBUTES))]
        for mark in marks:
            names += [re.sub(r"\d+", "", mark), *words_in(mark)[:1]]
    return frozenset(names)


def _position(element: Element) -> int:
    before = element.previous_siblings
    return sum(isinstance(other, Element) and other.tag == element.tag for other in before)


def _kind_of(value: str) -> str:
    if is_money(value):
        return "money"
    if value.startswith(("http", "www.")):
        return "address"
    return "figures" if len(value) < 40 and re.search(r"\d", value) else "words"


def _is_emphasis(element: Element) -> bool:
    classes = classes_of(element)
    return any(map(_HIGHLIGHT.search, classes)) if classes else element.tag in _EMPHASIS
