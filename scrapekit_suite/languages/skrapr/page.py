"""Calls to page.js."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

from scrapekit_suite.core.flow import LOAD_SECONDS, FlowError, RetryableError, Tab, TaskError
from scrapekit_suite.languages.skrapr.errors import FailedAssertionError, detailed
from scrapekit_suite.languages.skrapr.task import Operation

_ERRORS = {"error": TaskError, "assertion": FailedAssertionError, "load": RetryableError}
# The share of the time limit after which a call takes on no further task.
_BUDGET = 0.03
_MAX_DETAIL = 500
_ESCAPE = re.compile(r"\\\\|(\\ud[89a-f][0-9a-f]{2})")


class Reply(NamedTuple):
    """What one call to the page gave."""

    # For each operation that ended: {"value": ...}, or None if its condition was falsy.
    results: list[dict[str, Any] | None]
    # What the next one failed with.
    error: FlowError | None = None


@cache
def _source() -> str:
    return resources.files(__package__).joinpath("page.js").read_text(encoding="utf-8")


async def call(tab: Tab, operations: Sequence[Operation], seconds: float) -> Reply:
    """Run operations in one round trip. The page may stop after only the first few."""
    budget, load = _BUDGET * seconds, min(LOAD_SECONDS, 0.9 * seconds)
    try:
        reply = await tab.evaluate(
            _source(), operations, budget * 1000, load * 1000, timeout=seconds + budget
        )
    except TaskError as error:
        # The results are lost, but no task before the last has any that matter.
        return Reply([None] * await _reached(tab, len(operations), seconds), error)
    if reply is None:
        # A task that acts has led the page elsewhere.
        return Reply([None])
    reported = reply.get("error")
    if reported:
        failure = _ERRORS[reported["kind"]](reported["message"])
        return Reply(reply["results"], detailed(failure, reported["detail"][:_MAX_DETAIL]))
    return Reply(reply["results"])


async def _reached(tab: Tab, count: int, seconds: float) -> int:
    """Stop a call that is still running, and return how many of its operations had ended."""
    with suppress(FlowError):
        if count > 1:
            reply = await tab.evaluate(_source(), [{"op": "abandon"}], 0, 0, timeout=seconds)
            return min(int(reply["results"][0]["value"] or 0), count - 1)
    return 0


def whole(text: str) -> str:
    """JSON text with each half of a character replaced, as when a script cuts an emoji in two.

    No file could be written with one.
    """
    if "\\ud" not in text:
        return text
    return _ESCAPE.sub(lambda found: "\ufffd" if found[1] else found[0], text)


def value_of(text: str) -> Any:
    return json.loads(whole(text))
