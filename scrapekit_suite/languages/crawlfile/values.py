"""Reads a match as a value of each `type`. None means missing, and ValueError means unreadable."""

from collections.abc import Callable
from typing import Any

from scrapekit_suite.core.html import Node
from scrapekit_suite.core.urls import WEB_SCHEMES
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.link_text import link_in
from scrapekit_suite.languages.crawlfile.locales import Locale, locale_named
from scrapekit_suite.languages.crawlfile.matches import (
    Json,
    JsonLd,
    Match,
    Microdata,
    TableRow,
    node_of,
    raw_text_of,
    text_of,
)
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.text import EDGE, number_text, shown_text, squeeze

# Two more ways for a field to have no value. Both become null, and neither takes the default.
UNREADABLE, DROPPED = object(), object()

# Gives the value of a match, or None if it is missing.
Convert = Callable[[Match, Reading], Any]


def compile_type(keys: schema.Field, place: Place) -> Convert:
    name = checked_locale(keys.locale, place) if keys.locale else place.locale
    if keys.format and keys.type not in ("date", "datetime"):
        place.problems.add(keys.format.position, "'format' is for dates", "add 'type: date'")
    if keys.type in ("number", "integer"):
        return _number(locale_named(name) if name else None, whole=keys.type == "integer")
    if keys.type in ("date", "datetime"):
        return _moment(keys, locale_named(name) if name else None, place)
    if keys.type == "markdown":
        from scrapekit_suite.languages.crawlfile.markdown import markdown_of

        return lambda match, reading: markdown_of(_single(match), reading)
    return _PLAIN[keys.type or ""]


def checked_locale(written: Scalar, place: Place) -> str | None:
    with place.problems.catch(written.position, "name one such as de, en-GB or de-CH"):
        locale_named(written.text)
        return written.text
    return None


def _natural(match: Match, _: Reading) -> Any:
    if isinstance(match, Json):
        return None if match.value == "" else match.value
    return text_of(match) or None


def _single(match: Match) -> Match:
    if isinstance(match, Json) and isinstance(match.value, list | dict):
        raise ValueError("an array or an object")
    return match


def _html(match: Match, _: Reading) -> str | None:
    if isinstance(match, Node | TableRow):
        return node_of(match).html
    return raw_text_of(_single(match)) or None


def _url(match: Match, reading: Reading) -> str | None:
    link = (link_in(_single(match), xml=reading.is_xml) or "").strip()
    url = reading.absolute(link) if link else None
    if link and not url and reading.page.url:
        raise ValueError("a malformed link")
    if url and not url.startswith(WEB_SCHEMES):
        return None
    # A saved page with no address has nothing to resolve against, so its links stay as written.
    return url or link or None


_PLAIN: dict[str, Convert] = {
    "": _natural,
    "text": lambda match, _: text_of(_single(match)) or None,
    "raw": lambda match, _: raw_text_of(_single(match)) or None,
    "html": _html,
    "url": _url,
}


def _number(locale: Locale | None, *, whole: bool) -> Convert:
    from scrapekit_suite.languages.crawlfile.numbers import read_number

    mark = locale.decimal_mark if locale else None

    def convert(match: Match, reading: Reading) -> int | float | None:
        if isinstance(match, Json) and type(match.value) in (int, float):
            number: int | float = match.value
        else:
            text = number_text(match) if isinstance(match, Node) else text_of(_single(match))
            text = squeeze(text)
            if not text.strip(f"{EDGE} "):
                return None
            is_stated = isinstance(match, Microdata) and text in reading.stated_texts
            has_point = (is_stated or isinstance(match, JsonLd)) and "." in text
            number = read_number(text, "." if has_point else mark, locale)
        if whole and number != int(number):
            raise ValueError("a fraction")
        return int(number) if whole else number

    return convert


def _moment(keys: schema.Field, locale: Locale | None, place: Place) -> Convert:
    from scrapekit_suite.languages.crawlfile.dates import UNIX, check_pattern, read_moment

    pattern, with_time = None, keys.type == "datetime"
    if keys.format:
        pattern = UNIX if keys.format.text.lower() == UNIX else keys.format.text
        with place.problems.catch(keys.format.position, "write it like '%d.%m.%Y', or unix"):
            check_pattern(pattern)

    def convert(match: Match, reading: Reading) -> str | None:
        text = shown_text(match) if isinstance(match, Node) else squeeze(text_of(_single(match)))
        if not text:
            return None
        return read_moment(text, locale, pattern, with_time=with_time, clock=reading.now)

    return convert
