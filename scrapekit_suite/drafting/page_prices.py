"""Drafts the price of a page that is about one product, among the other amounts that it shows."""

import re
from collections.abc import Iterator, Sequence

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.elements import (
    is_hidden,
    is_marginal,
    is_named_as_margin,
    own_texts,
    upward,
    words_of,
)
from scrapekit_suite.drafting.examples import Sighting, loosely, page_field
from scrapekit_suite.drafting.fields import DraftedField, language_of, type_keys
from scrapekit_suite.drafting.json_paths import jmespath, leaves_of
from scrapekit_suite.drafting.prices import (
    CENTS_APART,
    Strikes,
    figures_of,
    has_cents_apart,
    has_currency,
    is_beside_a_currency,
    is_money,
    is_number,
    numbers_in,
    whole_amount,
)
from scrapekit_suite.drafting.spots import Spot
from scrapekit_suite.languages.crawlfile.matches import Json, text_of
from scrapekit_suite.languages.crawlfile.microdata import microdata_of
from scrapekit_suite.languages.crawlfile.reading import Reading

_STATED = 'meta[property$=":price:amount"][content], meta[property="og:price"][content]'
_NAMES_PRICE = re.compile(r"pric|prix|prei[sz]|pre[cz]z?i?o|prijs|cena", re.I)
_OTHER_AMOUNT = re.compile(
    r"ship|deliver|postage|versand|\bsav(?:e|ing)|\boff\b|month|instal|/ ?mo\b|\bunit|basket", re.I
)
_LONGEST_PRICE = 24


def price_field(readings: Sequence[Reading], heading: Element | None) -> DraftedField | None:
    """The price that the first page declares, or else the likeliest one that it shows."""
    if declared := _from_microdata(readings, heading):
        return declared
    pages = [reading.root for reading in readings if isinstance(reading.root, Node)]
    root = pages[0]
    shown = sorted(_shown_amounts(root, heading), key=lambda element: _cost(element, heading))
    stated = [Spot.of_attribute(meta, "content") for meta in root.select(_STATED)]
    amounts = [figures_of(text_of(element)) for element in shown]
    # A stated price that the page does not show may be the one before tax.
    spots = [spot for spot in stated if not shown or figures_of(spot.value) in amounts]
    spots = [spot for spot in spots if _is_one_amount(spot.value)] + list(map(Spot, shown))
    field = page_field("price", [Sighting(0, spots[0])], pages) if spots else None
    if field and not spots[0].attribute and has_cents_apart(spots[0].element):
        field.doubt = CENTS_APART
    if field and not spots[0].attribute and any(other != amounts[0] for other in amounts):
        field.doubt = field.doubt or "the page shows other amounts too"
    return field


def _from_microdata(readings: Sequence[Reading], heading: Element | None) -> DraftedField | None:
    products = [microdata_of(reading, "Product") for reading in readings]
    if not products[0]:
        return None
    leaves = [
        dict(leaves_of(own[0].value, ())) for own in products if own and isinstance(own[0], Json)
    ]
    # Of several products, the first may be a recommendation.
    name = loosely(str(leaves[0].get(("name",), "")))
    if products[0][1:] and not (heading and name and name in loosely(heading.text)):
        return None
    for path, value in leaves[0].items():
        is_own_price = path[0] in ("offers", "price") and path[-1] in ("price", "lowPrice")
        if is_own_price and _is_one_amount(str(value)):
            # Where a product has one offer, that is no list.
            paths = dict.fromkeys([path, tuple(step for step in path if step != 0)])
            values = [str(next(filter(None, map(own.get, paths)), "")) for own in leaves]
            root = readings[0].root
            kind = type_keys("price", values, language_of(root) if isinstance(root, Node) else None)
            keys = {"microdata": "Product", "json": " || ".join(map(jmespath, paths))}
            return DraftedField("price", keys | kind | {"type": "number"}, values)
    return None


def _is_one_amount(text: str) -> bool:
    return len(text) < _LONGEST_PRICE and len(numbers_in(text)) == 1 and figures_of(text) != {"0."}


def _shown_amounts(root: Node, heading: Element | None) -> Iterator[Element]:
    strikes = Strikes(root)
    around_heading = set(upward(heading)) if heading else set()
    parts = root.select("body *:not(script, style, option)")
    numbers = (own for own in parts if any(re.search(r"\d", text.data) for text in own_texts(own)))
    for element in dict.fromkeys(map(whole_amount, numbers)):
        text = text_of(element)
        is_named = _is_named_as_price(element) or is_beside_a_currency(Spot(element))
        is_amount = has_currency(text) or (is_named and (is_money(text) or is_number(text)))
        if not (is_amount and _is_one_amount(text)) or element in around_heading:
            continue
        apart = [outer for outer in upward(element) if outer not in around_heading]
        if is_marginal(element, root) or any(map(is_hidden, apart)):
            continue
        if not (strikes.covers(element) or _is_in_a_card(apart)):
            yield element


def _is_in_a_card(around: list[Element]) -> bool:
    """Whether a link to another page is near, whose product has this price."""
    is_linked = any(outer.tag == "a" for outer in around)
    return is_linked or any(outer.select_one("a[href] img, h2 a, h3 a") for outer in around[:3])


def _is_named_as_price(element: Element) -> bool:
    names = (f"{words_of(outer)} {outer.attr('itemprop')}" for outer in upward(element)[:2])
    return any(map(_NAMES_PRICE.search, names))


def _cost(element: Element, heading: Element | None) -> int:
    """Less for an amount that is called a price, and that shares a small part with the heading."""
    around = upward(element)
    names = " ".join(word for outer in around[:2] for word in words_of(outer))
    context = next((text for text in map(text_of, around[1::-1]) if len(text) < 50), "")
    levels = [outer in around for outer in upward(heading)].index(True) if heading else 0
    apart = [outer for outer in around if not heading or outer not in heading.ancestors]
    cost = levels + 10 * any(map(is_named_as_margin, apart)) + 4 * (not _is_named_as_price(element))
    cost -= 10 * any(outer.attr("itemprop") == "price" for outer in around[:4])
    # Cents in an element of their own have no decimal mark, and cannot be read.
    cost += 6 * has_cents_apart(element)
    return cost + 8 * bool(_OTHER_AMOUNT.search(f"{names} {context}"))
