"""The options that come with a run. On a command line they are all text."""

import json
import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from scrapekit_suite.core.errors import Position, suggest
from scrapekit_suite.core.model import RequestOptions
from scrapekit_suite.core.scope import host_patterns
from scrapekit_suite.languages.common.problems import Problems

_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")


class ParserArguments(NamedTuple):
    requests: RequestOptions
    max_bytes: int | None
    seconds: float | None
    hosts: tuple[str, ...]


def read_options(args: Mapping[str, Any], problems: Problems) -> ParserArguments:
    values: dict[str, Any] = {}
    for name, value in args.items():
        if name not in _READERS:
            hint = suggest(name, _READERS, f"choose from url, url_file, {', '.join(_READERS)}")
            problems.add(Position("<arguments>"), f"unknown option {name!r}", hint)
        elif value is not None:
            read, hint = _READERS[name]
            try:
                values[name] = read(value)
            except (ValueError, TypeError, RecursionError) as error:
                problems.add(Position("<arguments>"), f"{name}: {error}", hint)
    return ParserArguments(
        values.get("headers", RequestOptions()),
        values.get("maxlength"),
        values.get("timeout"),
        values.get("hosts", ()),
    )


def _headers(value: Any) -> RequestOptions:
    given = json.loads(value) if isinstance(value, str) else value
    if not isinstance(given, Mapping):
        raise ValueError("this is not a mapping of names to values")
    headers: dict[str, str] = {}
    cookies: dict[str, str] = {}
    for name, text in given.items():
        if not _HEADER_NAME.fullmatch(name):
            raise ValueError(f"{name!r} cannot be the name of a header")
        if type(text) not in (str, int, float) or re.search(r"[\r\n\0]", str(text)):
            raise ValueError(f"the value of {name} is not one line of text")
        if name.lower() == "cookie":
            # Scrapy would replace this header with what its jar holds.
            pairs = (pair.strip().partition("=") for pair in str(text).split(";"))
            cookies |= {key: cookie for key, _, cookie in pairs if key}
        else:
            headers[name] = str(text)
    return RequestOptions(headers, cookies)


def _amount(value: Any) -> float:
    if isinstance(value, bool) or not 0 < float(value) < math.inf:
        raise ValueError(f"{value!r} is not a number above 0")
    return float(value)


_READERS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "headers": (_headers, 'write a JSON object, such as {"Accept-Language": "de"}'),
    "maxlength": (lambda value: math.ceil(_amount(value)), "give a number of bytes"),
    "timeout": (lambda value: _amount(value) / 1000, "give a number of milliseconds"),
    "hosts": (host_patterns, "write them like example.com,*.example.org"),
}
