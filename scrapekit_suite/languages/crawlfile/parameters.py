"""One parameter of a request, in its query, its form or its JSON body."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote_plus

from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.crawlfile.matches import as_text
from scrapekit_suite.languages.crawlfile.requests import json_body


def get_parameter(visit: Visit, name: str) -> Any:
    """Return a parameter's value, or None if the request does not have it."""
    in_body = _from_body(visit.body, name)
    return _from_pairs(visit.url.partition("?")[2], name) if in_body is None else in_body


def with_parameter(visit: Visit, name: str, value: Any) -> Visit:
    """Set a parameter where it is. A new one goes into the body, or else into the query."""
    address, _, query = visit.url.partition("?")
    in_query = _from_body(visit.body, name) is None and _from_pairs(query, name) is not None
    if in_query or visit.method == "GET" or not visit.body:
        return visit._replace(url=f"{address}?{_into_pairs(query, name, value)}")
    data = _json_object(visit.body)
    if data is None:
        return visit._replace(body=_into_pairs(visit.body, name, value))
    *path, last = [name] if name in data else name.split(".")
    inner = data
    for key in path:
        if not isinstance(inner.get(key), dict):
            inner[key] = {}
        inner = inner[key]
    inner[last] = value
    return visit._replace(body=json_body(data))


def with_parameters(visit: Visit, values: Mapping[str, Any]) -> Visit:
    """Set several parameters, and remove those whose value is None."""
    for name, value in values.items():
        visit = _without(visit, name) if value is None else with_parameter(visit, name, value)
    return visit


def _without(visit: Visit, name: str) -> Visit:
    if _from_body(visit.body, name) is None:
        address, _, query = visit.url.partition("?")
        return visit._replace(url=f"{address}?{_out_of_pairs(query, name)}".removesuffix("?"))
    data = _json_object(visit.body)
    if data is None:
        return visit._replace(body=_out_of_pairs(visit.body, name))
    *path, last = [name] if name in data else name.split(".")
    inner = data
    for key in path:
        inner = inner[key]
    del inner[last]
    return visit._replace(body=json_body(data))


def _out_of_pairs(text: str, name: str) -> str:
    pairs = text.split("&")
    return "&".join(pair for pair in pairs if unquote_plus(pair.partition("=")[0]) != name)


def _from_body(body: str, name: str) -> Any:
    data: Any = _json_object(body)
    if data is None:
        return _from_pairs(body, name)
    for key in [name] if name in data else name.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _json_object(body: str) -> dict[str, Any] | None:
    try:
        return json.loads(body) if body.lstrip().startswith("{") else None
    except ValueError:
        return None


def _from_pairs(text: str, name: str) -> str | None:
    pairs = (pair.partition("=") for pair in text.split("&"))
    return next((unquote_plus(value) for key, _, value in pairs if unquote_plus(key) == name), None)


def _into_pairs(text: str, name: str, value: Any) -> str:
    """Set one pair of a query or form. The others stay exactly as they were written."""
    pairs = text.split("&") if text else []
    written = quote(as_text(value), safe="")
    for index, pair in enumerate(pairs):
        key = pair.partition("=")[0]
        if unquote_plus(key) == name:
            return "&".join([*pairs[:index], f"{key}={written}", *pairs[index + 1 :]])
    return "&".join([*pairs, f"{quote(name, safe='')}={written}"])
