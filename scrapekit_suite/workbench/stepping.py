"""Steps through a ScrapeKit script.

Each move runs the script from its start and stops it. So a step back costs no more than a step
forward, and nothing is kept of the million rules that a run may take.
"""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.languages.scrapekit.buffers import Buffer
from scrapekit_suite.languages.scrapekit.debugger import TextStack
from scrapekit_suite.languages.scrapekit.rules import Function, Op, Rule
from scrapekit_suite.workbench.results import Json, clipped

_LINES_KEPT = 80
_MOST_SHOWN = 50
_PREVIEW = 240


class _PausedError(Exception):
    pass


class Stepper:
    """A debugger that stops before rule number `first`, counted from 0.

    With `until` it goes on from there: to the next `break`, or `over` a call.
    """

    def __init__(self, first: int, until: str | None) -> None:
        self._from, self._until = first, until
        self._count = self._depth = 0
        self._log: deque[tuple[int, str]] = deque(maxlen=_LINES_KEPT)
        self._stack: TextStack | None = None
        self._paused: Json | None = None

    def state_after(self, run: Callable[[], object]) -> Json:
        message = None
        with suppress(_PausedError):
            try:
                run()
            except ExtractionError as error:
                message = error.message
        return self._paused or self._state(None) | {"fault": message}

    def entering_function(self, function: Function, stack: TextStack) -> None:
        self._stack = stack

    def exiting_function(self, function: Function, stack: TextStack) -> None:
        pass

    def executing_rule(self, rule: Rule, stack: TextStack) -> None:
        if self._count == self._from:
            self._depth = stack.depth
        if self._paused or self._stops_at(rule, stack):
            self._paused = self._paused or self._state(rule)
            raise _PausedError
        self._count += 1

    def output_message(self, rule: Rule | None, text: str) -> None:
        if rule and text.strip("-"):
            self._log.append((rule.line, clipped(text, _PREVIEW)))

    def _stops_at(self, rule: Rule, stack: TextStack) -> bool:
        if self._until is None:
            return self._count >= self._from
        is_back = self._until == "over" and stack.depth <= self._depth
        return self._count > self._from and (rule.op is Op.BREAK or is_back)

    def _state(self, rule: Rule | None) -> Json:
        stack = self._stack
        assert stack is not None
        names = islice(stack.variables, _MOST_SHOWN)
        return {
            "at": self._count,
            "line": rule and rule.line,
            "function": rule and rule.function.name,
            "is_break": bool(rule and rule.op is Op.BREAK),
            "stack": [_preview(buffer) for buffer in islice(stack, _MOST_SHOWN)],
            "window": _window(stack[0]) if stack else None,
            "variables": [[name, _ends_of(stack.show(name))] for name in names],
            "log": list(self._log),
        }


def _preview(buffer: Buffer) -> list[str]:
    """What is behind the cursor, and what is ahead of it."""
    text, cursor = buffer.text, buffer.cursor
    start = max(buffer.start, cursor - 24)
    behind = "…" * (start > buffer.start) + text[start:cursor]
    return [behind, clipped(text[cursor : min(buffer.end, cursor + _PREVIEW + 1)], _PREVIEW)]


def _window(buffer: Buffer) -> list[int]:
    """The length of its text, then its start, cursor and end, as JavaScript counts characters."""
    places = (len(buffer.text), buffer.start, buffer.cursor, buffer.end)
    return [len(buffer.text[:place].encode("utf-16-le", "surrogatepass")) // 2 for place in places]


def _ends_of(text: str) -> str:
    """What a script has just added is at the end."""
    return text if len(text) <= 2 * _PREVIEW else f"{text[:_PREVIEW]} … {text[-_PREVIEW:]}"
