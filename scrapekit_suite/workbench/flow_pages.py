"""Gets the page that a Skrapr definition reads: after its login and waits, with its user agent."""

import json
from typing import Any

from scrapekit_suite.core.model import Failed
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.urls import page_key
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.skrapr.syntax import SkraprFile
from scrapekit_suite.workbench.errors import WorkbenchError

# From the first of these on, a rule reads its page or leaves it.
_READING_TASKS = frozenset(
    "addanchorsastargets printtopdf saveresponseasblob scrape screenshot templatedscriptedsubflow "
    "templatedsubflow".split()
)
_KEEP_PAGE = {
    "name": "Scrape",
    "gather": {
        "workbench_markup": "document.documentElement.outerHTML",
        "url": "location.href",
        "status": "performance.getEntriesByType('navigation')[0]?.responseStatus || 200",
    },
}


def stopping_at_the_page(source: Source) -> Source:
    """The definition, changed so that a rule gives its page's markup where it would read it."""
    data = _in_lower_case(SkraprFile(source).data)
    rules = [_in_lower_case(rule) for rule in data.get("rules") or ()]
    for rule in rules:
        tasks = rule.get("tasks") or []
        first = next((index for index, task in enumerate(tasks) if _reads(task)), None)
        if first is not None:
            rule["tasks"] = [*tasks[:first], _KEEP_PAGE]
    any_page = {"type": "UrlPattern", "urlPattern": ".", "tasks": [_KEEP_PAGE]}
    changed = data | {"rules": [*rules, any_page], "maxresults": None, "shutdown": None}
    return Source(source.name, json.dumps(changed))


def kept_page(found: list[Any], url: str) -> Download:
    """The page at `url` from a run of such a definition, or else the last that it reached."""
    pages = [item for item in found if isinstance(item, dict) and "workbench_markup" in item]
    if not pages:
        reasons = (note.reason for note in found if isinstance(note, Failed))
        raise WorkbenchError(f"cannot load {url}: {next(reasons, 'there was no response')}")
    own = (page for page in pages if page_key(page["url"]) == page_key(url))
    page = next(own, pages[-1])
    body = f"<!DOCTYPE html>{page['workbench_markup']}".encode(errors="replace")
    headers = {b"Content-Type": b"text/html; charset=utf-8"}
    return Download(body, page["url"], "utf-8", headers, Visit(url), page["status"])


def _reads(task: Any) -> bool:
    """Whether a task, or one inside it, reads the page."""
    keys = _in_lower_case(task)
    is_own = str(keys.get("name")).lower() in _READING_TASKS and not keys.get("disabled")
    return is_own or any(map(_reads, keys.get("tasks") or ()))


def _in_lower_case(mapping: Any) -> dict[str, Any]:
    return {key.lower(): value for key, value in (mapping or {}).items()}
