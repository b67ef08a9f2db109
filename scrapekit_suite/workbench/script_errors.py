"""Finds the line of an error in a definition's JavaScript."""

import re
from collections.abc import Iterator
from typing import Any

from scrapekit_suite.core.errors import ExtractionError, Problem
from scrapekit_suite.core.flow import Sandbox, ScriptedExtractor, TaskError
from scrapekit_suite.core.model import Failed, Found
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.skrapr.syntax import SkraprFile

# Calls a ZScrape step's function. The parser gets a name, by which its stack frames are known.
_TRACED = r"""async (kit, parser, ...rest) => {
  try {
    return { value: await (FUNCTION
    )(kit, `${parser}\n//# sourceURL=parser.js`, ...rest) };
  } catch (error) {
    const line = String(error?.stack).match(/\bparser\.js:(\d+):/)?.[1];
    return { error: kit.describe(error), line: Number(line ?? 0) };
  }
}"""
# JavaScript's `Function` puts two lines before the code that it is given.
_FIRST_LINE = 3
# The place of a Skrapr task, as its errors begin.
_TASK_PLACE = re.compile(r"(?:startup|rules|shutdown)(?:\[\d+\]|\.\w+)+", re.IGNORECASE)


async def extract_with_lines(
    step: ScriptedExtractor, sandbox: Sandbox, page: Page, source: Source
) -> list[Found]:
    """Run a ZScrape parser. Its `ExtractionError` has a position if the parser is in `source`."""
    tracing = _TracingSandbox(sandbox, source)
    try:
        return await step.extract_in(tracing, page)
    except ExtractionError as error:
        position = source.position(tracing.line) if tracing.line else error.position
        raise ExtractionError(error.message, error.url, position) from None


def failed_tasks(source: Source, found: list[Found]) -> Iterator[Problem]:
    """A problem at the line of each Skrapr task that has failed."""
    for reason in dict.fromkeys(note.reason for note in found if isinstance(note, Failed)):
        place = _TASK_PLACE.match(reason)
        if place:
            steps = re.findall(r"\w+", place[0])
            path = tuple(int(step) if step.isdecimal() else step for step in steps)
            yield Problem(SkraprFile(source).locate(path, "")[0], reason, "")


class _TracingSandbox:
    """See `core.flow.Sandbox`. It keeps the line of the file on which the parser threw."""

    def __init__(self, sandbox: Sandbox, source: Source) -> None:
        self._sandbox, self._source = sandbox, source
        self.line: int | None = None

    async def evaluate(self, function: str, *args: Any, timeout: float | None = None) -> Any:
        traced = _TRACED.replace("FUNCTION", function)
        result = await self._sandbox.evaluate(traced, *args, timeout=timeout)
        if "error" not in result:
            return result.get("value")
        # The parser stands in a wrapper that opens on its first line and closes on a line after it.
        written = args[0].partition("return (")[2].rpartition("\n")[0]
        start = self._source.text.find(written)
        if result["line"] and written and start >= 0:
            self.line = self._source.position_at(start).line + result["line"] - _FIRST_LINE
        raise TaskError(result["error"])
