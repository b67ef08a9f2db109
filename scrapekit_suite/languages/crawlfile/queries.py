"""The steps that search within a match: CSS, XPath, JMESPath and regexes."""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.html import Node, parse_html
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.crawlfile import markup
from scrapekit_suite.languages.crawlfile.json_queries import (
    compile_jmespath,
    search_text,
    search_value,
)
from scrapekit_suite.languages.crawlfile.link_text import SourceSet
from scrapekit_suite.languages.crawlfile.matches import (
    Json,
    Match,
    Query,
    TableRow,
    node_of,
    raw_text_of,
    text_of,
)
from scrapekit_suite.languages.crawlfile.patterns import compile_regex
from scrapekit_suite.languages.crawlfile.place import Kind, Place
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.text import EDGE, number_text

if TYPE_CHECKING:
    from scrapekit_suite.languages.crawlfile.xml_queries import XmlQuery

# Finds the matches within a match.
Select = Callable[[Match, Reading], list[Match]]

_ABSOLUTE_XPATH = re.compile(r"[(\s]*/")
_READS_SOURCE_SET = re.compile(r"""(?:/@|^@|::attr\(["']?)[\w-]*srcset\b""")
_SKIPS_TBODY = re.compile(r"\btable(?:[.#][\w-]+|\[[^\]]*\])*\s*[>/]\s*tr\b")


class QueryError(ExtractionError):
    """A JMESPath function was given a value of the wrong type."""


def nothing(*_: object) -> list[Match]:
    return []


def is_only_jmespath(text: str) -> bool:
    """Whether a selector that is written as text can read nothing but JSON."""
    is_xpath = markup.is_xpath(text)
    return _fails(lambda: _markup_query(text, is_xpath)) and not _fails(lambda: _jmes(text))


def short_step(written: Scalar, place: Place) -> tuple[Select, Kind]:
    """Compile a selector written as text: JMESPath on JSON, and CSS or XPath elsewhere."""
    text = written.text.strip()
    is_xpath = markup.is_xpath(text)
    if text == ".":
        return lambda context, _: [context], place.kind
    if place.kind == "json":
        return json_step(written, place), "json"
    may_be_json = place.kind == "either"
    if may_be_json and is_only_jmespath(text):
        only_json = json_step(written, place)

        def on_json_alone(context: Match, reading: Reading) -> list[Match]:
            is_data = isinstance(context, Json) or reading.is_script
            return only_json(context, reading) if is_data else []

        return on_json_alone, "json"
    on_markup = markup_step(written, place, is_xpath)

    # Most files never meet JSON, and need not import its query language.
    @cache
    def on_json() -> Select:
        return nothing if _fails(lambda: _jmes(text)) else json_step(written, place)

    def step(context: Match, reading: Reading) -> list[Match]:
        if isinstance(context, Json):
            return on_json()(context, reading)
        matches = on_markup(context, reading)
        if not matches and context is reading.root and reading.is_script:
            return on_json()(context, reading)
        return matches

    return (step, "either") if may_be_json else (on_markup, "markup")


def markup_step(written: Scalar, place: Place, is_xpath: bool) -> Select:
    """Compile CSS or XPath. A JSON string is read as HTML."""
    text = written.text.strip()
    if is_xpath and place.in_row and place.kind != "json" and _ABSOLUTE_XPATH.match(text):
        message = "an XPath that starts with / reads the whole page, not this row"
        place.problems.add(written.position, message, "start it with .// or add 'from: page'")
    if _SKIPS_TBODY.search(text):
        message = "rows are never children of their table: as in a browser, a tbody is between"
        place.problems.warn(written.position, message, "add tbody, or write 'table tr' or //tr")
    query: Query = nothing
    with place.problems.catch(written.position, _hint(text, is_xpath)):
        query = _markup_query(text, is_xpath)

    @cache
    def on_xml() -> "XmlQuery":
        from scrapekit_suite.languages.crawlfile.xml_queries import xml_query

        return xml_query(text, is_xpath)

    def step(context: Match, reading: Reading) -> list[Match]:
        try:
            if isinstance(context, Node | TableRow):
                node = node_of(context)
                return on_xml()(node, reading.namesakes) if reading.is_xml else query(node)
            if isinstance(context, Json) and isinstance(context.value, str):
                return query(parse_html(context.value))
        except (ValueError, TypeError) as error:
            raise ExtractionError(str(error)[:200], reading.page.url, written.position) from None
        return []

    def source_sets(context: Match, reading: Reading) -> list[Match]:
        matches = step(context, reading)
        return [SourceSet(match) if isinstance(match, str) else match for match in matches]

    return source_sets if _READS_SOURCE_SET.search(text) else step


def json_step(written: Scalar, place: Place) -> Select:
    """Compile JMESPath. The text of markup is read as JSON."""
    expression: Any = None
    with place.problems.catch(written.position, 'write JMESPath; quote odd names, as in "a-b".c'):
        expression = _jmes(written.text.strip())

    def step(context: Match, reading: Reading) -> list[Match]:
        try:
            if isinstance(context, Json):
                value = search_value(expression, context.value, reading)
            else:
                value = search_text(expression, _source_text(context, reading), reading)
        except (ValueError, TypeError) as error:
            # A function met a missing value: as with any other path, nothing matches.
            if getattr(error, "current_value", "") is None:
                return []
            message = f"JMESPath failed with {type(error).__name__}"
            raise QueryError(message, reading.page.url, written.position) from error
        kind = type(context) if isinstance(context, Json) else Json
        return [] if value is None else [kind(value)]

    return step


def _source_text(context: Node | TableRow | str, reading: Reading) -> str:
    if context is reading.root and not (reading.is_html or reading.is_xml):
        # A script or a plain text would lose whatever looks like a tag.
        return reading.page.text
    return context if isinstance(context, str) else node_of(context).text


def regex_step(written: Scalar, place: Place, *, alone: bool, wanted: str | None) -> Select:
    pattern = compile_regex(written, place.problems)
    group = min(pattern.groups, 1)

    def step(context: Match, reading: Reading) -> list[Match]:
        if alone and context is reading.root:
            text = reading.page.text
        elif wanted in ("number", "integer") and isinstance(context, Node):
            return _marked_hits(pattern, group, number_text(context))
        else:
            text = raw_text_of(context) if wanted == "raw" else text_of(context)
        hits = [hit[group] for hit in pattern.finditer(text) if hit[group] is not None]
        return list(map(type(context), hits)) if isinstance(context, Json) else hits

    return step


def _marked_hits(pattern: re.Pattern[str], group: int, marked: str) -> list[Match]:
    """The regex sees plain text, but hits keep the marks that tell `4<sup>50</sup>` from 450."""
    places = [index for index, char in enumerate(marked) if char != EDGE]
    spans = (hit.span(group) for hit in pattern.finditer(marked.replace(EDGE, "")))
    return [marked[places[start] : places[end - 1] + 1] for start, end in spans if end > start]


def _markup_query(text: str, is_xpath: bool) -> Query:
    return markup.xpath(_within_limit(text)) if is_xpath else markup.css(_within_limit(text))


def _jmes(text: str) -> Any:
    return compile_jmespath(_within_limit(text))


def _within_limit(text: str) -> str:
    if len(text) > markup.MAX_SELECTOR_LENGTH:
        raise ValueError(f"a selector of more than {markup.MAX_SELECTOR_LENGTH:,} characters")
    return text


def _fails(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except ValueError:
        return True
    return False


def _hint(text: str, is_xpath: bool) -> str:
    if is_xpath:
        return "write XPath 1.0, such as .//a[@rel='next']/@href"
    if re.search(r"/|\[@", text):
        return "for XPath, start with / or ./ or write {xpath: ...}"
    return "write CSS, such as div.price or a::attr(href)"
