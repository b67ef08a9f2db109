"""What a click on a value of a JSON response could add to a crawl file."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from scrapekit_suite.drafting.data_rules import json_next
from scrapekit_suite.drafting.fields import as_name, type_keys
from scrapekit_suite.drafting.json_paths import jmespath
from scrapekit_suite.workbench.choices import MOST_ROW_CHOICES, Choices
from scrapekit_suite.workbench.json_outline import JsonOutline
from scrapekit_suite.workbench.results import Json

_OPENINGS_OF_A_LINK = ("http://", "https://", "/", "?")


class JsonPicker:
    """Offers the choices for a click on JSON."""

    def __init__(self, choices: Choices, outline: JsonOutline) -> None:
        self._choices, self._outline, self._entries = choices, outline, outline.entries
        self._rows = choices.rule.numbers(choices.rows)

    def choices(self, number: int) -> list[Json]:
        """The likeliest first."""
        around = self._outline.upward(number)
        row = next((outer for outer in around if outer in self._rows), None)
        path = self._entries[number].path[len(self._entries[row or 0].path) :]
        written = jmespath(path) or "@"
        marked = self._outline.numbers_at(written, [0] if row is None else self._rows)
        values = [self._entries[own].value for own in marked]
        name = as_name("_".join(step for step in path if isinstance(step, str))) or "value"
        keys = {"json": written} | _type_of(name, values)
        field = self._choices.field(name, keys, row is not None, marked)
        is_link = keys.get("type") == "url"
        if row is not None:
            links = [self._choices.other("detail", written, marked, values)] if is_link else []
            return [field, *links]
        lists = list(islice(self._lists(around), MOST_ROW_CHOICES))
        ordered = self._choices.ordered([field], lists)
        # A cursor needs a parameter too, which only the whole response can suggest.
        onward, _ = json_next(self._entries[0].value, self._choices.rule.page, len(self._rows))
        if onward == written or (isinstance(onward, dict) and onward.get("json") == written):
            return [self._choices.other("next", onward, marked, values), *ordered]
        links = [self._choices.other("next", written, marked, values)] if is_link else []
        return [*ordered, *links]

    def _lists(self, around: list[int]) -> Iterator[Json]:
        """A choice of `each` for every array of objects around the click, the nearest first."""
        for number in around:
            _, path, rows = self._entries[number]
            if isinstance(rows, list) and rows and isinstance(rows[0], dict | list):
                marked = [own for own in map(self._outline.number_of, rows) if own is not None]
                samples = [json.dumps(row, ensure_ascii=False) for row in rows[:4]]
                yield self._choices.other("each", jmespath(path) or "[*]", marked, samples)


def _type_of(name: str, values: list[Any]) -> dict[str, Any]:
    """Only text needs a type, since JSON's other values keep their own."""
    filled = [value for value in values if value not in (None, "")]
    if not filled or not all(isinstance(value, str) for value in filled):
        return {}
    if all(value.startswith(_OPENINGS_OF_A_LINK) for value in filled):
        return {"type": "url"}
    return type_keys(name, filled)
