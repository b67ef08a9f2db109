"""Drafts the rule for HTML pages that are about one thing, from the data that they declare."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.article_text import text_field
from scrapekit_suite.drafting.data_rules import json_rule, record_rule
from scrapekit_suite.drafting.elements import (
    is_marginal,
    is_named_as_margin,
    is_no_content,
    own_texts,
    upward,
    words_in,
)
from scrapekit_suite.drafting.examples import Sighting, page_field, sightings
from scrapekit_suite.drafting.fields import name_for
from scrapekit_suite.drafting.labels import label_of
from scrapekit_suite.drafting.page_prices import price_field
from scrapekit_suite.drafting.selectors import selectors_for
from scrapekit_suite.drafting.spots import Spot
from scrapekit_suite.drafting.writing import DraftedRule
from scrapekit_suite.languages.crawlfile.jsonld import LinkedData, parse_block
from scrapekit_suite.languages.crawlfile.jsontext import parse_json
from scrapekit_suite.languages.crawlfile.reading import Reading

# JSON-LD about the site, a list or a rating, and not about the page's own subject.
_NOT_SUBJECTS = frozenset(
    "aggregaterating blog brand breadcrumblist collectionpage corporation imageobject itemlist "
    "listitem organization person searchresultspage sitenavigationelement webpage website".split()
)
_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(?:[^"]*[/:])?(\w+)"')
_ARTICLE = re.compile(r"(?:Article|BlogPosting|Report)$")
_MOST_FIELDS, _ELEMENTS_READ = 20, 5000
_META = ('[property="og:description"], meta[name=description]', '[property="og:image"]')


def subject_of(root: Node) -> tuple[str, dict[str, Any]] | None:
    """The type and the JSON-LD object of the one thing that a page says it is about."""
    scripts = root.select('script[type="application/ld+json"]')
    data = LinkedData([value for script in scripts for value in parse_block(script.text)[0]])
    kinds = dict.fromkeys(kind for script in scripts for kind in _TYPE.findall(script.text))
    by_type = {kind: data.objects_of(kind) for kind in kinds if kind.lower() not in _NOT_SUBJECTS}
    single = [(kind, members[0]) for kind, members in by_type.items() if len(members) == 1]
    # The shop that sells a product may say more about itself.
    return max(single, key=lambda pair: (pair[0] == "Product", len(pair[1])), default=None)


def page_rule(readings: Sequence[Reading]) -> DraftedRule | None:
    """From JSON-LD, or else from the heading, the price, microdata and labelled values."""
    pages = [reading.root for reading in readings if isinstance(reading.root, Node)]
    root = pages[0]
    heading = _main_heading(root)
    if subject := subject_of(root):
        others = filter(None, map(subject_of, pages[1:]))
        members = [subject[1], *(member for kind, member in others if kind == subject[0])]
        if rule := record_rule(members, {}):
            rule.each = {"jsonld": subject[0]}
            lacks_price = subject[0] == "Product" and not any(
                field.name.endswith("price") for field in rule.fields
            )
            if lacks_price and (price := price_field(readings, heading)):
                price.keys["from"] = "page"
                rule.fields.append(price)
            lacks_text = _ARTICLE.search(subject[0]) and not any(
                own.name in ("text", "article_body") for own in rule.fields
            )
            if lacks_text and (text := text_field(pages, heading)):
                text.keys.setdefault("from", "page")
                rule.fields.append(text)
            return rule
    spots: dict[str, Spot] = {}
    for name, spot in _named_spots(root, heading):
        is_new = all(spot.value != earlier.value for earlier in spots.values())
        if spot.value and is_new and name != "price" and len(spots) < _MOST_FIELDS:
            spots.setdefault(name, spot)
    fields = [page_field(name, [Sighting(0, spot)], pages) for name, spot in spots.items()]
    text = None if "text" in spots else text_field(pages, heading)
    if text and all(text.values[0] != spot.value for spot in spots.values()):
        fields.append(text)
    fields.insert(1 if heading else 0, price_field(readings, heading))
    return DraftedRule(list(filter(None, fields))) if any(fields) else None


def example_page_rule(pages: Sequence[Node], examples: Mapping[str, str]) -> DraftedRule | None:
    """Each example is looked for in the markup, and then in the JSON-LD."""
    rule, subject = DraftedRule([]), subject_of(pages[0])
    for name, example in examples.items():
        found = sightings(example, pages[0])
        field = page_field(name, found, pages)
        if subject and (field is None or field.doubt):
            declared = record_rule([subject[1]], {name: example})
            if declared:
                field = declared.fields[0]
                field.keys = {"jsonld": subject[0]} | field.keys
        if field:
            rule.fields.append(field)
        else:
            rule.missing.append(name)
    return rule if rule.fields else None


def embedded_rule(root: Node, examples: Mapping[str, str]) -> DraftedRule | None:
    """For rows that a page carries as JSON, for its scripts to show."""
    scripts = root.select('script[type="application/json"]')
    for script in sorted(scripts, key=lambda script: -len(script.text))[:3]:
        with suppress(ValueError):
            rule = json_rule(parse_json(script.text), examples, many=True)
            css = next(css for css in selectors_for(script, root) if not css.startswith("/"))
            if rule and rule.each and len(rule.fields[0].values) > 2:
                rule.each = {"css": css, "json": rule.each}
                return rule
    return None


def _main_heading(root: Node) -> Element | None:
    """Of several, the subject's heading has the most words of the page's title."""
    title = root.select_one("title")
    title_words = set(words_in(title.text if title else ""))
    headings = root.select("h1")
    return max(headings, key=lambda own: len(title_words & set(words_in(own.text))), default=None)


def _named_spots(root: Node, heading: Element | None) -> Iterator[tuple[str, Spot]]:
    @cache
    def is_left_out(element: Element) -> bool:
        is_margin = is_named_as_margin(element) and not element.select_one("h1")
        return is_margin or is_no_content(element)

    if heading:
        yield "title", Spot(heading)
    for element in root.select("body *")[:_ELEMENTS_READ]:
        name = element.attr("itemprop")
        if not (name or own_texts(element)) or element.tag in ("script", "style"):
            continue
        if name and _is_about_another_thing(element):
            continue
        if is_marginal(element, root) or any(map(is_left_out, upward(element)[:-2])):
            continue
        spot = Spot(element)
        if name and element.attr("itemscope") is None:
            if element.attr("content"):
                spot = Spot.of_attribute(element, "content")
            spot = Spot(element, is_link=True) if element.tag == "img" else spot
            yield name_for(spot, root), spot
        elif not name and not element.closest("button, [role=button]"):
            yield from _labelled(spot, root)
    if time := root.select_one("article time, main time"):
        yield "date", Spot(time)
    for name, css in zip(("description", "image"), _META, strict=True):
        if meta := root.select_one(css):
            yield name, Spot.of_attribute(meta, "content", is_link=name == "image")


def _is_about_another_thing(element: Element) -> bool:
    """Whether microdata belongs to the breadcrumbs, a review or the like."""
    scopes = (outer.attr("itemtype") or "" for outer in upward(element)[1:])
    kinds = {scope.rpartition("/")[2] for scope in scopes}
    return not kinds.isdisjoint({"Breadcrumb", "BreadcrumbList", "ItemList", "ListItem", "Review"})


def _labelled(spot: Spot, root: Node) -> Iterator[tuple[str, Spot]]:
    element = spot.element
    parts = [Spot.of_text(text) for text in own_texts(element)] if len(element) > 1 else [spot]
    for part in parts:
        label = label_of(part, root)
        if label and label.is_sure and not part.value.endswith(":") and element.tag != "th":
            yield name_for(part, root), part
