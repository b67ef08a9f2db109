"""From a page to its tree: telling the dialect, sorting JSON and repairing HTML."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from scrapekit_suite.languages.datadef import json_tree
from scrapekit_suite.languages.datadef.html_tree import HtmlTree
from scrapekit_suite.languages.datadef.json_tree import JsonTree
from scrapekit_suite.languages.datadef.keywords import KeywordNote, Keywords
from scrapekit_suite.languages.datadef.scalars import FAILURES, listed
from scrapekit_suite.languages.datadef.status import DataWarning, Flag, PageError, Status
from scrapekit_suite.languages.datadef.tree import Dialect, Tree

_FIRST_CHARACTER = re.compile(r"[^\s\ufeff]")
_QUOTED = str.maketrans({'"': "&quot;", "<": "&lt;", ">": "&gt;"})
_SORT_KEYS = 3


def page_dialect(page: object) -> Dialect:
    if isinstance(page, Tree):
        return page.dialect
    if isinstance(page, (dict, list)):
        return Dialect.JSON
    if not isinstance(page, str):
        raise PageError.of(Status.UNUSABLE_PAGE, "a page must be text, decoded JSON or a tree")
    first = _FIRST_CHARACTER.search(page)
    if not first:
        raise PageError.of(Status.EMPTY_PAGE, "the page is empty")
    if first[0] not in "<{[":
        message = "the page is neither HTML nor JSON: it does not start with <, { or ["
        raise PageError.of(Status.UNUSABLE_PAGE, message)
    return Dialect.HTML if first[0] == "<" else Dialect.JSON


class HtmlPages:
    """Parses HTML and XML pages, after the repairs and edits that the definition asks for."""

    def __init__(self, top: Keywords) -> None:
        self._void = [str(tag) for tag in top.names("autoclose-tags")]
        self._encloses = top.get("enclose-with-html-tag", bool)
        self._edits = list(_edits(top))

    def parse(self, page: str) -> HtmlTree:
        page = page.removeprefix("\ufeff")
        text = _repaired(page)
        lacks_end = text[len(page) :].lower().endswith(("</html>", "</xml>"))
        if self._encloses:
            text = f"<html>{text}</html>"
        for edit in self._edits:
            text = edit(text)
        if text != page:
            text = _repaired(text)
        tree = HtmlTree(text, self._void)
        tree.is_cut_off |= lacks_end
        return tree


def _repaired(text: str) -> str:
    """Add the end tags of the page's outer elements, where they are missing."""
    names = ("body", "BODY", "html", "HTML", "xml", "XML")
    # From the back, an end tag is found at once.
    unclosed = [name for name in names if f"<{name}>" in text and text.rfind(f"</{name}>") < 0]
    return text + "".join(f"</{name}>" for name in unclosed)


def _edits(top: Keywords) -> Iterator[Callable[[str], str]]:
    for pair, place in top.entries("text_replace"):
        if not isinstance(pair, list) or len(pair) < 2:
            message = "this entry of 'text_replace' is ignored"
            place.warn(message, "write [regex, replacement]", Flag.TEXT_REPLACE_FAILED)
            continue
        if len(pair) > 2:
            (place / 2).warn("only two entries count here", "give each pair a list of its own")
        replace = place.replacer(pair[0], pair[1], re.DOTALL, Flag.TEXT_REPLACE_FAILED)
        if replace:
            yield replace
    for source, place in top.entries("unquote_html"):
        pattern = place.pattern(source, re.DOTALL, Flag.UNQUOTE_FAILED)
        if pattern:
            yield partial(pattern.sub, _quoted)


def _quoted(match: re.Match[str]) -> str:
    text = match[0]
    for group in filter(None, match.groups()):
        text = text.replace(group, group.translate(_QUOTED))
    return text


@dataclass(frozen=True, slots=True)
class _Sort:
    path: list[Any]
    keys: list[Any]

    def applied(self, data: Any, depth: int = 0) -> Any:
        """Return the data with its list sorted. It is the caller's, so the path is copied."""
        if depth == len(self.path):
            if not isinstance(data, list):
                raise TypeError("not an array")
            return sorted(data, key=lambda entry: [_rank(_member(entry, key)) for key in self.keys])
        inner = self.applied(_member(data, self.path[depth]), depth + 1)
        copy = data.copy()
        copy[self.path[depth]] = inner
        return copy


def _member(data: Any, key: Any) -> Any:
    if not isinstance(data, (dict, list)):
        raise TypeError("not a container")
    return data[key]


def _rank(value: Any) -> tuple[int, Any]:
    """A sort key that orders mixed types as Python 2 did."""
    if isinstance(value, str):
        return 4, value
    if isinstance(value, list):
        return 3, [_rank(entry) for entry in value]
    if isinstance(value, dict):
        return 2, len(value)
    return (0, 0) if value is None else (1, value)


class JsonPages:
    """Parses JSON pages, and applies the definition's `sort` rules."""

    def __init__(self, data: Keywords) -> None:
        self._sorts: list[tuple[_Sort, KeywordNote]] = []
        for entry, place in data.entries("sort"):
            rule = Keywords(entry if isinstance(entry, dict) else {}, place)
            path, keys = rule.raw("path"), rule.raw("childkeys")
            rule.finish(("path", "childkeys"))
            if path is None or keys in (None, []):
                hint = "give it 'path' and 'childkeys'"
                place.warn("this sort rule is ignored", hint, Flag.SORT_FAILED)
                continue
            if len(listed(keys)) > _SORT_KEYS:
                (rule / "childkeys").warn(f"only {_SORT_KEYS} keys count", "remove the rest")
            note = place.note(DataWarning, "a sort rule does not fit the page")
            self._sorts.append((_Sort(listed(path), listed(keys)[:_SORT_KEYS]), note))

    def parse(self, page: Any) -> JsonTree:
        data = json_tree.decode(page) if isinstance(page, str) else page
        failed = []
        for sort, note in self._sorts:
            try:
                data = sort.applied(data)
            except (*FAILURES, RecursionError):
                failed.append(note)
        tree = JsonTree(data)
        tree.failed_sorts = failed
        return tree
