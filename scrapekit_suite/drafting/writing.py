"""Writes a drafted rule as the YAML that a person would write."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from scrapekit_suite.core.errors import printable
from scrapekit_suite.drafting.columns import Columns
from scrapekit_suite.drafting.fields import DraftedField

_PLAIN = re.compile(r"[A-Za-z.][\w .>+~()=/:#\[\]-]*(?<![ :])")
_PLAIN_URL = re.compile(r"https?://[\w.~:/?&=%+@;-]*(?<!:)")
_NOT_TEXT = re.compile(r"(?i:true|false|null|\.inf|\.nan|\.\d.*)")


@dataclass
class DraftedRule:
    """A page rule, or with `link` the rule of a detail."""

    fields: list[DraftedField]
    each: Any = None
    key: str | None = None
    next: Any = None
    next_doubt: str | None = None
    follow: str | None = None
    link: Any = None
    detail: "DraftedRule | None" = None
    render: Any = None
    # The rows that it was drafted from, the examples' row first.
    columns: Columns | None = None
    # The names of the examples that were not found.
    missing: list[str] = field(default_factory=list)


def crawl_file(rule: DraftedRule, starts: list[Any]) -> str:
    """`starts` are URLs or requests. Without any, a comment says what to add."""
    entries = [_literal(start) for start in starts]
    entries = [entry for number, entry in enumerate(entries) if entry not in entries[:number]]
    if not entries:
        lines = ["# Add `start: URL`, or pass -a url=URL."]
    elif len(entries) == 1:
        lines = [f"start: {inline(entries[0])}"]
    else:
        lines = ["start:", *(f"  - {inline(entry)}" for entry in entries)]
    return "\n".join([*lines, *_lines(rule)]) + "\n"


def inline(value: Any, in_flow: bool = False) -> str:
    """YAML on one line, quoted only where it must be."""
    if isinstance(value, dict):
        pairs = (f"{inline(key, True)}: {inline(inner, True)}" for key, inner in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(inline(inner, True) for inner in value)}]"
    if not isinstance(value, str):
        return json.dumps(value)
    is_odd = ": " in value or " #" in value or _NOT_TEXT.fullmatch(value)
    if _PLAIN.fullmatch(value) and not is_odd and not (in_flow and {"[", "]"} & set(value)):
        return value
    if _PLAIN_URL.fullmatch(value) and not in_flow:
        return value
    if value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return json.dumps(value)


def _lines(rule: DraftedRule) -> Iterator[str]:
    for name, value in (("link", rule.link), ("render", rule.render), ("each", rule.each)):
        if value:
            yield f"{name}: {inline(value)}"
    if rule.fields:
        yield "fields:"
    for own in rule.fields:
        written = own.keys | {"optional": True} if own.may_be_missing else own.written
        yield f"  {inline(own.name)}: {inline(written)}{_comment(own.doubt)}"
    for name in rule.missing:
        yield f"  # {printable(name)}: its example was not found"
    if rule.detail:
        yield "detail:"
        yield from (f"  {line}" for line in _lines(rule.detail))
    if rule.key:
        yield f"key: {inline(rule.key)}"
    if rule.follow:
        yield f"follow: {inline(rule.follow)}  # the numbered pages"
    if rule.next:
        yield f"next: {inline(rule.next)}{_comment(rule.next_doubt)}"


def _comment(doubt: str | None) -> str:
    return f"  # check: {doubt}" if doubt else ""


def _literal(start: Any, is_url: bool = True) -> Any:
    """A page chooses its API's address and body, so nothing in them may act as a placeholder."""
    if isinstance(start, dict):
        return {key: _literal(inner, key == "url") for key, inner in start.items()}
    if isinstance(start, list):
        return [_literal(inner, False) for inner in start]
    if not isinstance(start, str):
        return start
    return start.replace("{", "%7B").replace("}", "%7D") if is_url else start.replace("${", "$${")
