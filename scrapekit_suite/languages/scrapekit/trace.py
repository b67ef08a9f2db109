"""Describe a run to a debugger. It only watches: the machine does the same work without it."""

from collections.abc import Sequence

from scrapekit_suite.languages.scrapekit.buffers import Buffer
from scrapekit_suite.languages.scrapekit.debugger import MISSING, Debugger, TextStack
from scrapekit_suite.languages.scrapekit.graph import Instruction, Shortcut
from scrapekit_suite.languages.scrapekit.result import as_json
from scrapekit_suite.languages.scrapekit.rules import Function, Op, Rule
from scrapekit_suite.languages.scrapekit.variables import Variables

_DIVIDER = "-" * 51


class Tracer:
    """Tells a debugger of each rule. The graph must not be folded, or rules would be missed."""

    def __init__(
        self, debugger: Debugger, buffers: Sequence[Buffer], variables: Variables, page_length: int
    ) -> None:
        self._debugger = debugger
        self._variables = variables
        self._stack = TextStack(buffers, variables, page_length)
        # The rule under way. Its outcome is the flag of the instruction that comes after it.
        self._running: Rule | None = None
        # Each function under way, and the rule that called it.
        self._calls: list[tuple[Function, Rule | None]] = []

    def enter(self, function: Function) -> None:
        self._stack.depth = len(self._calls)
        self._calls.append((function, self._running))
        self._running = None
        self._debugger.entering_function(function, self._stack)

    def reach(self, instruction: Instruction) -> None:
        finished = self._running
        if finished:
            message = self._after(finished, instruction.flag)
            if message:
                self.say(finished, message)
            self.say(finished, f"Success={_yes_or_no(instruction.flag)}")
        if instruction.op is Shortcut.RETURN:
            function, self._running = self._calls.pop()
            self._debugger.exiting_function(function, self._stack)
            self._stack.depth = max(len(self._calls) - 1, 0)
            return
        self._running = rule = instruction.rules[0]
        self._debugger.executing_rule(rule, self._stack)
        self.say(rule, _DIVIDER)
        message = self._before(rule, instruction.flag)
        if message:
            self.say(rule, message)

    def finish(self) -> None:
        self.say(None, f"[variables] {as_json(self._variables.values, self._variables)}")

    def say(self, rule: Rule | None, text: str) -> None:
        self._debugger.output_message(rule, text)

    def _before(self, rule: Rule, flag: bool) -> str | None:
        first = rule.parameter(0) or ""
        target = ".".join(part for part in rule.target or () if part is not None)
        match rule.op:
            case Op.PUSH_BETWEEN:
                return f'Looking between "{first}" and "{rule.parameters[2]}" in "{self._top()}"'
            case Op.POP:
                return f'Popping "{self._top()}"'
            case Op.POP_INTO_VAR:
                return f'Popping "{self._top()}" into {target}'
            case Op.ASSIGN_CONST:
                return f'Setting "{first}" into {target}'
            case Op.ASSIGN_VAR:
                return f'Assigning from {first}("{self._stack.show(first)}") to {target}'
            case Op.CREATE_VAR:
                return f'Creating variable of type "{first}" and assigning to {target}'
            case Op.GOTO:
                return f'Jumping to "{first}"'
            case Op.IF_SUCCESS:
                return f"Evaluating last success (lastSuccess={_yes_or_no(flag)})"
            case Op.IF_FAILURE:
                return f"Evaluating last failure (lastSuccess={_yes_or_no(flag)})"
            case Op.INVOKE:
                return f'Invoking "{first}"'
        return None

    def _after(self, rule: Rule, succeeded: bool) -> str | None:
        first = rule.parameter(0) or ""
        match rule.op, succeeded:
            case Op.PUSH_BETWEEN, True:
                return f'Pushing "{self._top()}" onto text stack'
            case Op.PUSH_BETWEEN, False:
                return f'Unable to find anything between "{first}" and "{rule.parameters[2]}"'
            case Op.ASSIGN_VAR, False if self._stack.variables.get(first) is None:
                return f'Empty value for "{first}"'
            case Op.CREATE_VAR, False:
                return f'Unable to instantiate class "{first}"'
            case Op.INVOKE, False:
                return f'Unable to find function "{first}"'
        return None

    def _top(self) -> str:
        return self._stack[0].preview if self._stack else MISSING


def _yes_or_no(flag: bool) -> str:
    return "YES" if flag else "NO"
