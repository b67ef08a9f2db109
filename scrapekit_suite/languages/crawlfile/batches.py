"""Joins the responses over which MediaWiki's API spreads one batch of rows.

Until a response says `batchcomplete`, the next has the same `query.pages` with more of their
data. The rows so far travel in the visit's values, so that a job can resume in mid-batch.
"""

import json
from dataclasses import replace
from typing import Any

from scrapekit_suite.core.notes import Lost
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.crawlfile.matches import Json, elements_of
from scrapekit_suite.languages.crawlfile.paging import page_number
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.rules import Level

BATCH = "batch"
MAX_RESPONSES = 10_000
MAX_CHARACTERS = 64_000_000
_HOW_TO_SHRINK = "ask for fewer pages at once, and for more of their data in each response"

# A list with `formatversion=2`, and otherwise an object of rows by their ids.
Rows = list[dict[str, Any]] | dict[str, dict[str, Any]]


def continue_batch(reading: Reading, level: Level) -> Visit | Lost | None:
    """Add a batch's earlier responses to this one. Return the visit for the rest, if it has any."""
    visit, rows = reading.page.visit, _rows_in(reading)
    earlier = visit.values.get(BATCH)
    if rows is None or (earlier and type(rows) is not type(earlier["rows"])):
        return Lost("a response without the rows that it was to continue") if earlier else None
    assert isinstance(reading.root, Json)
    response, responses, characters = reading.root.value, 1, len(reading.page.text)
    # A wiki from before `batchcomplete` shows the end of a batch only by its next rows.
    has_moved_on = earlier and _by_id(rows).keys().isdisjoint(_by_id(earlier["rows"]))
    if earlier:
        joined = _joined(_by_id(earlier["rows"]), _by_id(rows))
        rows = response["query"]["pages"] = joined if isinstance(rows, dict) else [*joined.values()]
        responses += earlier["responses"]
        characters += earlier["characters"]
        reading.page = replace(reading.page, visit=_without_batch(visit))
    if "batchcomplete" in response or has_moved_on or not _are_read_whole(rows, reading, level):
        return None
    assert level.paging
    # `max` and `while` end a list between its batches, so that no row is cut short.
    following = replace(level.paging, max_pages=None, condition=None).after(reading, level.step)
    if following is None:
        return None
    if responses >= MAX_RESPONSES or characters > MAX_CHARACTERS:
        return Lost(f"a batch of rows that seems endless: {_HOW_TO_SHRINK}")
    batch = {"rows": rows, "responses": responses, "characters": characters}
    return following._replace(values={**following.values, "page": page_number(visit), BATCH: batch})


def page_so_far(visit: Visit) -> Page:
    """Return a response with the rows that wait for a visit, for when it cannot be made."""
    text = json.dumps({"query": {"pages": visit.values[BATCH]["rows"]}})
    return Page(text, visit.url or None, visit=_without_batch(visit))


def _rows_in(reading: Reading) -> Rows | None:
    response = reading.root.value if isinstance(reading.root, Json) else None
    query = response.get("query") if isinstance(response, dict) else None
    rows = query.get("pages") if isinstance(query, dict) else None
    if not isinstance(rows, list | dict):
        return None
    members = rows.values() if isinstance(rows, dict) else rows
    are_pages = all(isinstance(row, dict) and {"pageid", "title"} & row.keys() for row in members)
    return rows if are_pages else None


def _by_id(rows: Rows) -> dict[str, dict[str, Any]]:
    if isinstance(rows, dict):
        return rows
    # A page that is missing has only a title.
    return {repr([row.get("pageid"), row.get("title")]): row for row in rows}


def _joined(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {name: _joined(earlier.get(name), value) for name, value in later.items()}
    if isinstance(earlier, list) and isinstance(later, list) and earlier != later:
        return earlier + later
    return later


def _are_read_whole(rows: Rows, reading: Reading, level: Level) -> bool:
    """Whether `each` takes these rows. Their links or revisions, as rows, need not wait."""
    if not level.each:
        return False
    own = set(map(id, _by_id(rows).values()))
    taken = elements_of(level.each(reading.root, reading))
    return all(isinstance(match, Json) and id(match.value) in own for match in taken)


def _without_batch(visit: Visit) -> Visit:
    values = {name: value for name, value in visit.values.items() if name != BATCH}
    return visit._replace(values=values)
