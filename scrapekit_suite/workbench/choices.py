"""The ways to add a click to a crawl file, each with the values that it would give."""

import json
from collections.abc import Sequence
from typing import Any

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.jsonable import as_json
from scrapekit_suite.drafting.fields import DraftedField, free_name
from scrapekit_suite.drafting.writing import inline
from scrapekit_suite.languages.crawlfile.matches import Match
from scrapekit_suite.workbench.editing import Value
from scrapekit_suite.workbench.errors import WorkbenchError
from scrapekit_suite.workbench.results import Json, Mask, clipped
from scrapekit_suite.workbench.rule import OpenRule

MOST_ROW_CHOICES = 3
_ROWS_READ, _VALUES_SHOWN = 50, 4
_TYPE_KEYS = ("type", "locale")


class Choices:
    """Builds choices. Each has the `key` that it sets, and one or more `forms` of its value."""

    def __init__(self, rule: OpenRule, mask: Mask) -> None:
        if rule.keys is None:
            raise WorkbenchError("no rule is for this page: add one whose 'match' fits its URL")
        self.rule, self.keys, self._mask = rule, rule.keys, mask
        self.rows = rule.rows() if rule.keys.each else []

    def ordered(self, fields: list[Json], lists: list[Json]) -> list[Json]:
        """A rule that reads nothing yet most likely wants its rows."""
        wants_rows = not self.rows and not self.keys.fields
        return [*lists, *fields] if wants_rows else [*fields, *lists]

    def field(self, name: str, keys: dict[str, Any], is_in_row: bool, marked: list[int]) -> Json:
        """It has a form for each type that reads its values. That of `keys` is first."""
        if self.keys.each and not is_in_row:
            keys = keys | {"from": "page"}
        rows = self.rows[:_ROWS_READ] if is_in_row else [self.rule.root]
        as_text = {key: value for key, value in keys.items() if key not in _TYPE_KEYS}
        forms = {keys.get("type", "text"): self._form(keys, rows)}
        if keys.get("type") != "url" or "json" in keys:
            forms["text"] = self._form(as_text, rows)
            for kind in ("number", "date", "datetime"):
                form = self._form(as_text | {"type": kind}, rows)
                if form["filled"] and 2 * form["filled"] >= forms["text"]["filled"]:
                    forms.setdefault(kind, form)
        choice = self._choice("fields", marked, list(forms.values()))
        return choice | {"name": self._mask(free_name(name, self.keys.fields)), "rows": len(rows)}

    def other(self, key: str, value: Value, marked: list[int], samples: Sequence[Any]) -> Json:
        """For `each`, `next`, `follow`, or the link of `detail`."""
        form = {"value": value, "written": inline(value), "samples": self._shown(samples)}
        return self._choice(key, marked, [form])

    def _choice(self, key: str, marked: list[int], forms: list[Json]) -> Json:
        replaces = key != "fields" and bool(getattr(self.keys, key))
        return {"key": key, "replaces": replaces, "elements": marked, "forms": forms}

    def _form(self, keys: dict[str, Any], rows: Sequence[Match]) -> Json:
        try:
            values = self.rule.read(keys, rows)
        except ExtractionError:
            values = []
        value = DraftedField("", keys).written
        return {
            "type": keys.get("type", "text"),
            "value": value,
            "written": self._mask(inline(value)),
            "samples": self._shown(values),
            "filled": sum(own is not None for own in values),
        }

    def _shown(self, values: Sequence[Any]) -> list[str]:
        plain = map(as_json, values[:_VALUES_SHOWN])
        texts = (own if isinstance(own, str) else json.dumps(own) for own in plain)
        return [clipped(self._mask(text), 120) for text in texts]
