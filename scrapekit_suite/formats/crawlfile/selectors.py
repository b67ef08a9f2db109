"""A selector's steps, compiled to one function."""

import re
from collections.abc import Callable

from turbohtml import Node

from scrapekit_suite.formats.crawlfile import markup, schema
from scrapekit_suite.formats.crawlfile.context import Place, Reading
from scrapekit_suite.formats.crawlfile.markup import Match
from scrapekit_suite.formats.crawlfile.placeholders import Template
from scrapekit_suite.formats.crawlfile.syntax import Scalar

Selector = Callable[[Match, Reading], list[Match]]

_ABSOLUTE_XPATH = re.compile(r"[(\s]*/")


def compile_selector(keys: schema.Selector, place: Place) -> Selector:
    """With no step, a selector matches its context."""
    steps: list[Selector] = []
    if keys.from_:
        steps.append(lambda _, reading: [reading.page.tree])
    if keys.value:
        with place.problems.catch(keys.value.position):
            steps.append(_constant(keys.value, place))
    if keys.css and keys.xpath:
        place.problems.add(keys.xpath.position, "both 'css' and 'xpath'", "keep one of them")
    if written := keys.short or keys.css or keys.xpath:
        if keys.value:
            place.problems.add(written.position, "both 'value' and a selector", "keep one of them")
        steps.append(_query(written, keys, place))
    return steps[0] if len(steps) == 1 else _chain(steps)


def _chain(steps: list[Selector]) -> Selector:
    def select(context: Match, reading: Reading) -> list[Match]:
        matches = [context]
        for step in steps:
            matches = [found for match in matches for found in step(match, reading)]
        return matches

    return select


def _constant(written: Scalar, place: Place) -> Selector:
    value = written.value
    if not isinstance(value, str):
        return lambda *_: [] if value is None else [value]
    template = Template.parse(written, place.names)
    return lambda _, reading: [] if (text := template.fill(reading.values)) is None else [text]


def _query(written: Scalar, keys: schema.Selector, place: Place) -> Selector:
    text = written.text.strip()
    is_xpath = bool(keys.xpath) or (bool(keys.short) and markup.is_xpath(text))
    if is_xpath and place.in_row and not keys.from_ and _ABSOLUTE_XPATH.match(text):
        message = "an XPath that starts with / reads the whole page, not this row"
        place.problems.add(written.position, message, "start it with .// or add 'from: page'")
    with place.problems.catch(written.position, _hint(text, is_xpath)):
        if len(text) > markup.MAX_SELECTOR_LENGTH:
            raise ValueError(f"a selector of more than {markup.MAX_SELECTOR_LENGTH:,} characters")
        query = markup.xpath(text) if is_xpath else markup.css(text)
        return lambda context, _: query(context) if isinstance(context, Node) else []
    return _chain([])  # never run: the load fails


def _hint(text: str, is_xpath: bool) -> str:
    if is_xpath:
        return "write XPath 1.0, such as .//a[@rel='next']/@href"
    if re.search(r"/|\[@", text):
        return "for XPath, start with / or ./ or write {xpath: ...}"
    return "write CSS, such as div.price or a::attr(href)"
