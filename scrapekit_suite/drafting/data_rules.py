"""Drafts the rule for data that names its own fields: JSON, JSON in a page, and XML feeds."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from scrapekit_suite.core.html import Node
from scrapekit_suite.core.page import Page
from scrapekit_suite.drafting.element_names import identifier
from scrapekit_suite.drafting.elements import children_of, words_in
from scrapekit_suite.drafting.examples import loosely
from scrapekit_suite.drafting.fields import DraftedField, as_name, free_name, type_keys
from scrapekit_suite.drafting.json_paths import JsonPath, arrays, jmespath, leaves_of
from scrapekit_suite.drafting.keys import key_among
from scrapekit_suite.drafting.writing import DraftedRule
from scrapekit_suite.languages.crawlfile.link_header import links_by_relation
from scrapekit_suite.languages.crawlfile.matches import as_text, text_of

_MOST_FIELDS, _ROWS_READ = 25, 50
_PAGE_PARAMETERS = ("page", "p", "pageNumber", "page_number", "pageIndex")
_OFFSET_PARAMETERS = ("offset", "start", "skip", "from")


def json_rule(data: Any, examples: Mapping[str, str], many: bool | None) -> DraftedRule | None:
    """The rule for the largest array of objects, or for the whole as one record."""
    table = _table_rule(data, examples) if many is not False else None
    if table:
        return table
    found = None if many is False else max(arrays(data, ()), key=_merit(examples), default=None)
    if found and many is None and found[0] and isinstance(data, dict):
        # One record may hold a short list of its own, such as its tags.
        own = sum(not isinstance(value, dict | list) for value in data.values())
        is_record = not {"id", "name", "title"}.isdisjoint(data) and own > len(found[1][0])
        found = None if is_record else found
    path, rows = found or ((), [data])
    rule = record_rule(rows[:_ROWS_READ] if not examples else rows, examples)
    if rule and found:
        rule.each = jmespath(path) or "[*]"
    return rule


def _table_rule(data: Any, examples: Mapping[str, str]) -> DraftedRule | None:
    """The rule for rows that are arrays, beside an array of their columns' names."""
    members = data.items() if isinstance(data, dict) else ()
    lists = {key: value for key, value in members if value and isinstance(value, list)}
    headers = [names for names in lists.values() if all(isinstance(name, str) for name in names)]
    for (key, rows), names in product(lists.items(), headers):
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            records = [dict(zip(names, row, strict=True)) for row in rows]
            rule = record_rule(records if examples else records[:_ROWS_READ], examples)
            positions = {jmespath((name,)): f"[{number}]" for number, name in enumerate(names)}
            if rule and all(field.keys["json"] in positions for field in rule.fields):
                for field in rule.fields:
                    field.keys = {**field.keys, "json": positions[field.keys["json"]]}
                rule.each = jmespath((key,))
                return rule
    return None


def record_rule(rows: Sequence[Any], examples: Mapping[str, str]) -> DraftedRule | None:
    leaves = [dict(leaves_of(row, ())) for row in rows]
    fields: list[DraftedField] = []
    for path in dict.fromkeys(path for own in leaves for path in own):
        values = [own.get(path) for own in leaves]
        texts = ["" if value is None else as_text(value) for value in values]
        words = [step for step in path if isinstance(step, str) and step != "rendered"]
        name = as_name("_".join(words), from_end=True) or "value"
        keys: dict[str, Any] = {"json": jmespath(path)}
        if all(isinstance(value, str | None) for value in values):
            keys |= _type_of_texts(name, texts)
        if any(texts) and not any(word.startswith(("@", "_links")) for word in words):
            fields.append(DraftedField(name, keys, texts))
    if not examples:
        # Of too many, keep those that are least deeply nested.
        nearest = sorted(fields, key=lambda field: field.keys["json"].count("."))[:_MOST_FIELDS]
        fields = [field for field in fields if field in nearest]
    return rule_of(fields, examples)


def json_next(data: Any, page: Page, row_count: int) -> tuple[Any, str | None]:
    """How an API gives its next page, and a doubt."""
    if "next" in links_by_relation(page.header("Link") or ""):
        return {"header": "Link"}, None
    if name := _continuation_in(data):
        return {"json": jmespath((name,)), "param": "*"}, None
    parameters = dict(parse_qsl(urlsplit(page.url or "").query))
    if page.visit.body.startswith("{"):
        parameters |= {".".join(map(str, path)): "" for path, _ in leaves_of(_body_of(page), ())}
    cursors = []
    for path, value in leaves_of(data, ()):
        words = [word for step in path for word in words_in(str(step))]
        is_onward = {"next", "after"} & set(words) or words[-1:] == ["cursor"]
        if is_onward and value and not isinstance(value, bool | list) and 0 not in path:
            if isinstance(value, str) and value.startswith(("http", "/", "?")):
                return jmespath(path), None
            cursors.append((path, words))
    for name in parameters:
        last = name.rpartition(".")[2]
        if last in _PAGE_PARAMETERS:
            return {"param": name}, None
        if last in _OFFSET_PARAMETERS:
            return {"param": name, "step": row_count}, None
    if not cursors:
        return None, None
    path, words = cursors[0]
    known = [name for name in parameters if re.search("cursor|after|token", name, re.IGNORECASE)]
    guesses = [word for word in ("cursor", "after", "offset", "page") if word in words]
    doubt = None if known else "the parameter's name is a guess"
    return {"json": jmespath(path), "param": [*known, *guesses, "cursor"][0]}, doubt


def _continuation_in(data: Any) -> str | None:
    """The key of an object that holds the parameters for the next request."""
    for name, value in data.items() if isinstance(data, dict) else ():
        words = words_in(name)
        is_named = words in (["continue"], ["continuation"]) or (
            "next" in words and words[-1] in ("params", "parameters")
        )
        if is_named and isinstance(value, dict) and value:
            return str(name)
    return None


def feed_rule(root: Node, examples: Mapping[str, str]) -> DraftedRule | None:
    """The rule for the element of an XML document that repeats most, such as `item`."""
    records = [element for element in root.select("*") if children_of(element)]
    counts = Counter(element.tag for element in records)
    known = [tag for tag in ("item", "entry") if tag in counts]
    for tag in known[:1] or [tag for tag, _ in counts.most_common(1)]:
        rows = [element for element in records if element.tag == tag][:_ROWS_READ]
        columns: dict[tuple[str, str], dict[int, str]] = {}
        for number, row in enumerate(rows):
            for name in row.attrs:
                columns.setdefault((name, f"@{name}"), {})[number] = row.attr(name) or ""
            for child in children_of(row):
                link = next(filter(child.attr, ("href", "url")), None)
                selector = f"./{child.tag}" + (f"/@{link}" if link else "")
                if link and child.attr("rel") == "alternate":
                    selector = f'./{child.tag}[@rel="alternate"]/@{link}'
                value = child.attr(link) if link else text_of(child)
                columns.setdefault((child.tag, selector), {}).setdefault(number, value or "")
        fields = []
        for (name, selector), column in columns.items():
            values = [column.get(number, "") for number in range(len(rows))]
            if any(values):
                keys = {"xpath": selector} | _type_of_texts(name, values)
                fields.append(DraftedField(as_name(name), keys, values))
        rule = rule_of(fields, examples)
        if rule:
            rule.each = identifier(tag)
            rule.next = "link[rel=next]" if root.select_one("link[rel=next]") else None
        return rule
    return None


def rule_of(fields: list[DraftedField], examples: Mapping[str, str]) -> DraftedRule | None:
    """The rule with all of these fields, or with those that hold the examples."""
    rule = DraftedRule([])
    for name, example in examples.items():
        holder = next((field for field in fields if _holds(field.values, example)), None)
        if holder:
            rule.fields.append(DraftedField(name, holder.keys, holder.values))
        else:
            rule.missing.append(name)
    for field in () if examples else fields:
        field.name = free_name(field.name, [earlier.name for earlier in rule.fields])
        rule.fields.append(field)
    rule.key = key_among(rule.fields)
    return rule if rule.fields else None


def _holds(values: Sequence[str], example: str) -> bool:
    return (loosely(example) or example) in (loosely(value) or value for value in values)


def _type_of_texts(name: str, texts: Sequence[str]) -> dict[str, Any]:
    filled = [text for text in texts if text]
    if filled and all(re.match(r"/[^\s]*$", text) for text in filled):
        return {"type": "url"}
    return type_keys(name, texts)


def _merit(examples: Mapping[str, str]) -> Callable[[tuple[JsonPath, list[Any]]], tuple[int, int]]:
    def merit(found: tuple[JsonPath, list[Any]]) -> tuple[int, int]:
        leaves = [value for row in found[1] for _, value in leaves_of(row, ())]
        texts = list(map(as_text, leaves))
        return sum(_holds(texts, example) for example in examples.values()), len(leaves)

    return merit


def _body_of(page: Page) -> Any:
    try:
        return json.loads(page.visit.body)
    except ValueError:
        return {}
