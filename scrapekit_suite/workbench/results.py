"""What a definition gave, as text for the browser to show."""

import json
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

from scrapekit_suite.core.collector import Collector
from scrapekit_suite.core.errors import Problem
from scrapekit_suite.core.expect import SelectorLabel
from scrapekit_suite.core.health import TALLIES
from scrapekit_suite.core.jsonable import as_json
from scrapekit_suite.core.model import Definition, Found
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.visit import Visit

MAX_ROWS = 200
MAX_COLUMNS = 40
MAX_CELL = 500

Mask = Callable[[str], str]
Json = dict[str, Any]


def clipped(text: str, most: int = MAX_CELL) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def placed(problems: Iterable[Problem], severity: str, source: Source, mask: Mask) -> list[Json]:
    """A problem in another file, or in a setting, has no line in the editor."""
    return [
        {
            "severity": severity,
            "line": problem.position.line if problem.position.file == source.name else None,
            "column": problem.position.column,
            "place": str(problem.position),
            "message": mask(problem.message),
            "hint": mask(problem.hint),
        }
        for problem in problems
    ]


def links_in(found: Iterable[Found]) -> list[Visit]:
    """The first request for each page and step."""
    first: dict[tuple[str, str, str], Visit] = {}
    for visit in found:
        if isinstance(visit, Visit):
            first.setdefault((visit.url, visit.step, visit.method), visit)
    return list(first.values())


def table(
    definition: Definition,
    found: list[Found],
    mask: Mask,
    is_tried: Callable[[SelectorLabel], bool],
) -> Json:
    """The items as `extract` gives them, the links, and the closing report's remarks."""
    collector = Collector(definition)
    items, _ = collector.collect(definition.with_rescues(found), None)
    records = [_fields(item) for item in items[:MAX_ROWS]]
    names = list(islice(dict.fromkeys(name for record in records for name in record), MAX_COLUMNS))
    links, report = links_in(found), collector.report()
    tried = {mask(str(label)) for label in definition.selectors if is_tried(label)}
    notes = [("no match", label) for label in report["never_matched"] if mask(label) in tried]
    notes += _tallies(report)
    return {
        "count": len(items),
        "columns": [mask(name) for name in names],
        "rows": [[_cell(record, name, mask) for name in names] for record in records],
        "link_count": len(links),
        "links": [{"url": mask(link.url), "step": link.step} for link in links[:MAX_ROWS]],
        "notes": [[kind, clipped(mask(text))] for kind, text in notes],
    }


def is_detail(step: str) -> bool:
    return step.endswith(".detail")


def _fields(item: Any) -> Mapping[str, Any]:
    plain = as_json(item)
    return plain if isinstance(plain, dict) else {"value": plain}


def _cell(record: Mapping[str, Any], name: str, mask: Mask) -> tuple[str, str]:
    """Its kind and its text. Numbers go as text too, since JavaScript would round long ones."""
    if name not in record:
        return "absent", ""
    value = record[name]
    if isinstance(value, str):
        return "text", clipped(mask(value))
    kind = "null" if value is None else "data" if isinstance(value, list | dict) else "number"
    return kind, clipped(mask(json.dumps(value, ensure_ascii=False)))


def _tallies(report: Json) -> list[tuple[str, str]]:
    notes = []
    for kind in TALLIES:
        for entry in report[kind]["reasons"]:
            samples = f" ({', '.join(entry['samples'])})" if entry["samples"] else ""
            notes.append((f"{kind} {entry['count']:,}", entry["reason"] + samples))
    return notes
