"""What a debugger is told, and one that prints it."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Protocol

from scrapekit_suite.languages.scrapekit.buffers import Buffer
from scrapekit_suite.languages.scrapekit.result import Gauge, UnwritableError, as_json
from scrapekit_suite.languages.scrapekit.rules import Function, Op, Rule
from scrapekit_suite.languages.scrapekit.variables import Variables

MISSING = "(null)"


class TextStack:
    """A live view of a run's buffers, top first, with its variables and its call depth."""

    def __init__(self, buffers: Sequence[Buffer], variables: Variables, page_length: int) -> None:
        self.variables: Mapping[str, Any] = MappingProxyType(variables.values)
        self.depth = 0  # 0 in `main`.
        self._buffers = buffers
        self._pool = variables
        self._page_length = page_length

    def __len__(self) -> int:
        return len(self._buffers)

    def __iter__(self) -> Iterator[Buffer]:
        return reversed(self._buffers)

    def __getitem__(self, index: int) -> Buffer:
        return self._buffers[-1 - index]

    def show(self, variable: str) -> str:
        """A variable as the trace shows it: text as it is, and a container as JSON."""
        value = self.variables.get(variable)
        if value is None or isinstance(value, str):
            return MISSING if value is None else value
        try:
            Gauge(self._pool, self._page_length).add(value)
        except UnwritableError as error:
            return f"(this {error})"
        return as_json(value, self._pool)


class Debugger(Protocol):
    """Is told of each function, rule and message. Any object with these four methods will do."""

    def entering_function(self, function: Function, stack: TextStack, /) -> None:
        """Called before a function's first rule."""

    def exiting_function(self, function: Function, stack: TextStack, /) -> None:
        """Called after a function's last rule."""

    def executing_rule(self, rule: Rule, stack: TextStack, /) -> None:
        """Called before every rule, labels included. The run waits until it returns."""

    def output_message(self, rule: Rule | None, text: str, /) -> None:
        """Called for each message. The last one holds the variables, and has no rule."""


class ConsoleDebugger:
    """Prints a trace. Override `write` to send it elsewhere, or `at_break` to pause."""

    _depth = 0

    def write(self, line: str) -> None:
        """Every line of the trace passes through here, without a line ending."""
        print(line, file=sys.stderr)

    def at_break(self, rule: Rule, stack: TextStack) -> None:
        """Called before each `Break`. The run waits until it returns."""

    def entering_function(self, function: Function, stack: TextStack) -> None:
        self._depth = stack.depth
        self._write_stack(stack)

    def exiting_function(self, function: Function, stack: TextStack) -> None:
        self._depth = stack.depth - 1

    def executing_rule(self, rule: Rule, stack: TextStack) -> None:
        if rule.op is Op.BREAK:
            self.at_break(rule, stack)

    def output_message(self, rule: Rule | None, text: str) -> None:
        if rule is None:
            self.write(text)
        else:
            shown = rule.parameters[0] if rule.op is Op.LABEL else rule.verb
            self.write(f"{'  ' * self._depth}{rule.function.name}[{shown}] {text}")

    def _write_stack(self, stack: TextStack) -> None:
        for number, buffer in enumerate(stack):
            self.write(f"{'  ' * self._depth} > {number} {buffer.preview}")


class PausingDebugger(ConsoleDebugger):
    """At each `Break`, shows the stack and the variables and waits for a line on standard input."""

    def at_break(self, rule: Rule, stack: TextStack) -> None:
        self.write(f"Break at {rule.position}")
        self._write_stack(stack)
        for name in stack.variables:
            self.write(f"{name} = {stack.show(name)}")
        self.write("Press Enter to go on.")
        sys.stdin.readline()
