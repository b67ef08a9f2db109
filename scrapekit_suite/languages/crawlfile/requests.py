"""Builds the requests that a crawl file writes out: a URL, headers, and a form or a body."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.common.tree import Scalar, plain
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.placeholders import Template

FORM, JSON = "application/x-www-form-urlencoded", "application/json"
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]+")


class _MissingError(Exception):
    """A placeholder's field is missing, and with it the whole request."""


@dataclass(frozen=True, slots=True)
class RequestTemplate:
    url: Template
    method: str
    headers: Mapping[str, Template]
    # Templates and constants, at any depth.
    content: Any
    content_type: str | None

    @classmethod
    def compile(cls, keys: schema.RequestKeys, url: Scalar, place: Place) -> "RequestTemplate":
        def part(written: Scalar) -> Any:
            return (
                Template.parse(written, place) if isinstance(written.value, str) else written.value
            )

        content: Any = None
        content_type = None
        if keys.form and keys.body:
            place.problems.add(keys.position, "both 'form' and 'body'", "keep one of them")
        elif keys.form:
            content, content_type = compile_form(keys.form, place), FORM
        elif keys.body and isinstance(keys.body.node, Scalar):
            content = Template.parse(keys.body.node, place)
        elif keys.body:
            content, content_type = plain(keys.body.node, part), JSON
        usual_method = "GET" if content is None else "POST"
        method = keys.method.text.strip().upper() if keys.method else usual_method
        if keys.method and not re.fullmatch("[A-Z]+", method):
            place.problems.add(keys.method.position, "this is not a method", "write GET or POST")
        headers = compile_headers(keys.headers, place)
        return cls(Template.parse(url, place), method, headers, content, content_type)

    @property
    def names(self) -> list[str]:
        """The names in its placeholders."""
        return list(_names_in([self.url, dict(self.headers), self.content]))

    def visit(self, values: Mapping[str, Any]) -> Visit | None:
        """Fill in the placeholders, unless a field is missing. The URL may be relative."""
        try:
            filled = _filled(dict(self.headers), values)
            headers = {name: header_text(text) for name, text in filled.items()}
            content = _filled(self.content, values)
        except _MissingError:
            return None
        if (url := self.url.fill(values, url=True)) is None:
            return None
        if self.content_type == FORM and self.method == "GET":
            return Visit(url + ("&" if "?" in url else "?") + urlencode(content), headers=headers)
        if self.content_type and "content-type" not in map(str.lower, headers):
            headers["Content-Type"] = self.content_type
        if self.content_type:
            content = urlencode(content) if self.content_type == FORM else json_body(content)
        return Visit(url, headers=headers, method=self.method, body=content or "")


def json_body(content: Any) -> str:
    return json.dumps(content, separators=(",", ":"))


def compile_form(form: Mapping[str, Scalar], place: Place) -> dict[str, Template]:
    """Compile a form's values as text, so that `1.10` and `007` are sent as they are written."""
    return {name: Template.parse(written, place) for name, written in form.items()}


def compile_headers(headers: Mapping[str, Scalar], place: Place) -> dict[str, Template]:
    for name, written in headers.items():
        if not _TOKEN.fullmatch(name):
            place.problems.add(written.position, f"{name!r} is not a header's name", "correct it")
    return compile_form(headers, place)


def header_text(text: str) -> str:
    # A line break in a value would start a header of its own.
    return _CONTROL.sub(" ", text).strip()


def _names_in(content: Any) -> Iterator[str]:
    if isinstance(content, Template):
        yield from (name for name, _ in content.rest)
    elif isinstance(content, dict | list):
        for member in content.values() if isinstance(content, dict) else content:
            yield from _names_in(member)


def _filled(content: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(content, Template):
        if (text := content.fill(values)) is None:
            raise _MissingError
        return text
    if isinstance(content, dict):
        return {name: _filled(member, values) for name, member in content.items()}
    return [_filled(member, values) for member in content] if isinstance(content, list) else content
