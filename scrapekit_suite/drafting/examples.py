"""Finds where a user's example stands on a page, and drafts the field that reads it."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.element_names import POSITION, Proposal
from scrapekit_suite.drafting.elements import (
    children_of,
    is_hidden,
    is_marginal,
    is_named_as_margin,
    own_texts,
    upward,
    words_in,
)
from scrapekit_suite.drafting.fields import DraftedField, language_of, selector_keys, type_keys
from scrapekit_suite.drafting.lookalikes import is_named_after
from scrapekit_suite.drafting.prices import Strikes, figures_of, is_money, is_number
from scrapekit_suite.drafting.selectors import proposals_for
from scrapekit_suite.drafting.spots import Spot, first_value
from scrapekit_suite.languages.crawlfile.matches import text_of
from scrapekit_suite.languages.crawlfile.text import squeeze

# What each kind of sighting adds to the cost of its selector.
_LOOSELY, _TEXT_NODE, _ATTRIBUTE, _PART = 6, 4, 60, 300
_IN_MARGIN, _HIDDEN, _NAMED_LIKE_FIELD = 30, 15, -25
_SIGHTINGS_TRIED, _SELECTORS_TRIED = 12, 8
VALUE_ATTRIBUTES = ("content", "datetime", "value", "title", "alt")
_LINK_ATTRIBUTES = ("href", "src", "data-src")


class Sighting(NamedTuple):
    cost: int
    spot: Spot
    # Regexes that each cut the example out of a longer text.
    patterns: tuple[str, ...] = ()

    @property
    def is_whole(self) -> bool:
        return self.cost < _PART


def loosely(text: str) -> str:
    """A text without what people type differently: case, spaces, punctuation and accents.

    >>> loosely("L\u2019Oréal 50 ml") == loosely("l'oral 50ml"), loosely("Чай!")
    (True, 'чай')
    """
    return re.sub(r"[\W_\x80-\u036f]+", "", text.lower())


def sightings(example: str, root: Node) -> list[Sighting]:
    """The places that hold the example, the closest first."""
    example = squeeze(html.unescape(example))
    found = [*_in_texts(example, root), *_in_attributes(example, root)]
    whole = [sighting for sighting in found if sighting.is_whole]
    return sorted(whole or found, key=lambda sighting: sighting.cost)


def with_pattern(field: DraftedField, sighting: Sighting, root: Node) -> DraftedField:
    """Narrows a field to the part of its text that the example showed."""
    filled = [value for value in field.values if value]
    hits = {
        pattern: sum(bool(re.search(pattern, value)) for value in filled)
        for pattern in sighting.patterns
    }
    pattern = max(hits, key=hits.__getitem__, default=None)
    # One that fits few rows goes by words of the example's own row.
    if pattern and hits[pattern] * 2 > len(filled):
        found = (re.search(pattern, value) for value in field.values)
        field.values = [hit[1] if hit else "" for hit in found]
        kind = type_keys(field.name, field.values, language_of(root))
        field.keys = selector_keys(field.selector) | {"re": pattern} | kind
    elif not sighting.is_whole:
        field.doubt = "it gives more than the example"
    return field


def page_field(name: str, found: Sequence[Sighting], pages: Sequence[Node]) -> DraftedField | None:
    """The field for an example that was sighted on the first of some pages of one kind."""
    root, strikes = pages[0], Strikes(pages[0])
    placed = [
        (sighting.cost + _place_cost(sighting.spot, root, strikes), sighting) for sighting in found
    ]
    options = []
    for cost, sighting in sorted(placed, key=lambda pair: pair[0])[:_SIGHTINGS_TRIED]:
        for spot in sighting.spot.with_wrappers(root):
            for proposal in islice(proposals_for(spot, root), _SELECTORS_TRIED):
                values = [first_value(proposal.selector, page, spot) for page in pages]
                total = cost + _selector_cost(proposal, name, spot)
                # A value that is the same on every page is likely to be part of the template.
                total += POSITION * (len(pages) > 2 and len(set(values)) == 1) // 4
                options.append((values.count(""), total, proposal, values, sighting))
    if not options:
        return None
    missing, _, proposal, values, sighting = min(options, key=lambda option: option[:2])
    doubt = "it goes by position" if proposal.cost >= POSITION else None
    kind = {"type": "url"} if sighting.spot.is_link else type_keys(name, values, language_of(root))
    keys = selector_keys(proposal.selector) | kind
    field = DraftedField(name, keys, values, "some pages do not have it" if missing else doubt)
    return with_pattern(field, sighting, root)


def _place_cost(spot: Spot, root: Node, strikes: Strikes) -> int:
    around = upward(spot.element)
    if around[0].tag in ("h1", "title", "meta"):
        # A page's title often has the site's name in it, on some pages.
        return _IN_MARGIN * (around[0].tag == "title")
    is_aside = is_marginal(spot.element, root) or any(map(is_named_as_margin, around))
    is_old_price = is_money(spot.value) and strikes.covers(spot.element)
    return _IN_MARGIN * (is_aside + is_old_price) + _HIDDEN * any(map(is_hidden, around))


def _selector_cost(proposal: Proposal, name: str, spot: Spot) -> int:
    own = {word[:5] for word in words_in(name) if len(word) > 2}
    is_named_alike = any(word in proposal.selector.lower() for word in own)
    cost = proposal.cost + _NAMED_LIKE_FIELD * is_named_alike
    return cost + POSITION * is_named_after(proposal.selector, [spot.value])


def _in_texts(example: str, root: Node) -> Iterator[Sighting]:
    wanted = loosely(example)
    pending = children_of(root)[::-1] if wanted else []
    while pending:
        element = pending.pop()
        inner = [
            child
            for child in children_of(element)
            if child.tag not in ("script", "style") and wanted in loosely(text_of(child))
        ]
        pending += reversed(inner)
        texts = [text for text in own_texts(element) if loosely(text.data) == wanted]
        whole = text_of(element)
        if not inner and (loosely(whole) == wanted or _is_same_amount(example, whole)):
            yield Sighting(_LOOSELY * (whole != example), Spot(element))
        elif whole == example and not any(text_of(child) == whole for child in inner):
            # An element in it may lack only the example's punctuation.
            yield Sighting(0, Spot(element))
        elif texts:
            for text in texts:
                cost = _TEXT_NODE + _LOOSELY * (squeeze(text.data) != example)
                yield Sighting(cost, Spot.of_text(text))
        elif not inner and wanted in loosely(whole):
            yield from _in_part(example, element, whole)


def _is_same_amount(example: str, text: str) -> bool:
    return is_number(example) and is_money(text) and figures_of(text) == figures_of(example)


def _in_part(example: str, element: Element, whole: str) -> Iterator[Sighting]:
    start = whole.lower().find(example.lower())
    cost = _PART + min(100, len(whole) - len(example))
    if start < 0:
        if len(example) * 2 > len(whole):
            yield Sighting(cost, Spot(element))
        return
    before, after = whole[:start], whole[start + len(example) :]
    starts_in_word = before[-1:].isalnum() and example[0].isalnum()
    ends_in_word = after[:1].isalnum() and example[-1].isalnum()
    if starts_in_word or ends_in_word:
        return
    hits = ((pattern, re.search(pattern, whole)) for pattern in _patterns(before, example, after))
    fitting = tuple(pattern for pattern, hit in hits if hit and hit[1].lower() == example.lower())
    yield Sighting(cost if fitting else cost + 50, Spot(element), fitting)


def _patterns(before: str, example: str, after: str) -> Iterator[str]:
    """Regexes by the nearest words or marks on each side, which other rows may have too."""
    opening = re.search(r"(?:[^\W\d]+ ?)?[^\w\s]+(?= ?$)|[^\W\d]+(?= ?$)", before)
    closing = re.match(r" ?([^\w\s]|[^\W\d]+(?: [^\W\d]+)?)", after)
    end = rf".+?)\s*{_escaped(closing[1])}" if closing else ".+)"
    yield (rf"{_escaped(opening[0])}\s*(" if opening else "^(") + end
    # The example may begin with fixed words of its own, as "Updated 2 days ago" does.
    if first_word := re.match(r"[^\W\d]+ ", example):
        yield f"({first_word[0]}{end}"
    if is_number(example):
        yield r"(\d[\d.,]*\d|\d)"


def _escaped(text: str) -> str:
    return re.escape(text).replace(r"\ ", " ")


def _in_attributes(example: str, root: Node) -> Iterator[Sighting]:
    wanted = loosely(example)
    for element in root.select("*"):
        for name in element.attrs:
            value = squeeze(element.attr(name) or "")
            if name in _LINK_ATTRIBUTES and "/" in example and len(value) > 1:
                if example.endswith(value.lstrip(".")) or value.endswith(example):
                    yield Sighting(_ATTRIBUTE, Spot(element, is_link=True))
            elif name in VALUE_ATTRIBUTES or name.startswith("data-"):
                is_as_long = len(value) < 2 * len(example) + 9
                if wanted and is_as_long and loosely(value) == wanted:
                    yield Sighting(_ATTRIBUTE, Spot.of_attribute(element, name))
