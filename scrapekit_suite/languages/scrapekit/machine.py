"""Run a linked script on one page."""

from dataclasses import dataclass
from typing import Any

from scrapekit_suite.core.errors import ExtractionError, Position
from scrapekit_suite.languages.scrapekit.buffers import Buffer
from scrapekit_suite.languages.scrapekit.custom import CustomRuleError, RuleContext
from scrapekit_suite.languages.scrapekit.debugger import Debugger
from scrapekit_suite.languages.scrapekit.graph import Graph, Instruction, Shortcut
from scrapekit_suite.languages.scrapekit.headroom import with_headroom
from scrapekit_suite.languages.scrapekit.parser import MAIN
from scrapekit_suite.languages.scrapekit.result import Gauge, UnwritableError
from scrapekit_suite.languages.scrapekit.rules import Function, Op, Rule
from scrapekit_suite.languages.scrapekit.trace import Tracer
from scrapekit_suite.languages.scrapekit.variables import Classes, Variables

BASE_RULES = 1_000_000
RULES_PER_CHARACTER = 10
# Buffers that lie inside each other are the one way to copy the same text many times over.
BASE_RECOPIED = 500_000_000
RECOPIED_PER_CHARACTER = 100

# A global is several times quicker to read than a member of an enum.
_CUT_INTO_VAR, _PASS, _RETURN = Shortcut.CUT_INTO_VAR, Shortcut.PASS, Shortcut.RETURN
_PUSH_BETWEEN, _POP, _POP_INTO_VAR = Op.PUSH_BETWEEN, Op.POP, Op.POP_INTO_VAR
_ASSIGN_CONST, _ASSIGN_VAR, _CREATE_VAR = Op.ASSIGN_CONST, Op.ASSIGN_VAR, Op.CREATE_VAR
_INVOKE = Op.INVOKE


@dataclass(frozen=True, slots=True)
class EngineSettings:
    """What an engine settles for every run."""

    classes: Classes
    max_rules: int | None
    max_depth: int
    debugger: Debugger | None


class Machine:
    """Runs a script on one page, and holds the state of that run."""

    def __init__(self, graph: Graph, settings: EngineSettings, text: str, url: str | None) -> None:
        self.stack = [Buffer(text)]
        self.variables = Variables(settings.classes)
        self.tracer = None
        if settings.debugger is not None:
            self.tracer = Tracer(settings.debugger, self.stack, self.variables, len(text))
        self._graph = graph
        self._url = url
        self._page_length = len(text)
        self._rules_left = settings.max_rules or BASE_RULES + RULES_PER_CHARACTER * len(text)
        self._calls_left = settings.max_depth
        self._copying_left = BASE_RECOPIED + RECOPIED_PER_CHARACTER * len(text)
        # The last `AssignVar` into each variable: the line to blame if it cannot be written out.
        self._assigned: dict[str, Instruction] = {}
        # Kept so that a custom rule cannot carry on by catching it.
        self._error: ExtractionError | None = None

    def run(self) -> dict[str, Any]:
        main = self._graph.functions[MAIN]
        self._execute(main, flag=False)
        gauge = Gauge(self.variables, self._page_length)
        for name, value in self.variables.values.items():
            try:
                gauge.add(value)
            except UnwritableError as error:
                blamed = self._assigned[name].rules[-1] if name in self._assigned else main
                raise self._stop(f"variable {name!r} {error}", blamed.position) from None
        if self.tracer:
            self.tracer.finish()
        return self.variables.values

    def call(self, name: str, caller: Rule, flag: bool) -> bool:
        """Run a function to its end for a custom rule. False if there is none of that name."""
        if self._error:
            raise self._error
        function = self._graph.functions.get(name)
        if function is None:
            return False
        self._count_call(caller)
        with_headroom(lambda: self._execute(function, flag))
        self._calls_left += 1
        return True

    def _execute(self, function: Function, flag: bool) -> None:
        """Run a function. For speed, state is in locals, and common instructions come first."""
        stack, tracer, rules_left = self.stack, self.tracer, self._rules_left
        variables = self.variables
        returns: list[Instruction] = []
        instruction = self._graph.entry_point(function, 0, flag)
        if tracer:
            tracer.enter(function)
        while True:
            rules_left -= instruction.cost
            if rules_left < 0:
                break
            if tracer:
                tracer.reach(instruction)
            op = instruction.op
            if op is _CUT_INTO_VAR:
                start = stack[-1].seek(instruction.search) if stack else -1
                if start < 0:
                    instruction = instruction.failed
                    continue
                instruction = instruction.succeeded
                rules_left -= instruction.cost
                if rules_left < 0:
                    break
                top = stack[-1]
                text = top.text[start : top.cursor]
                succeeded = variables.save(text, instruction.variable, instruction.key)
            elif op is _PUSH_BETWEEN:
                found = stack[-1].cut(instruction.search) if stack else None
                if found:
                    stack.append(found)
                succeeded = found is not None
            elif op is _POP:
                succeeded = bool(stack)
                if succeeded:
                    stack.pop()
            elif op is _CREATE_VAR:
                succeeded = variables.create(instruction.argument, instruction.variable)
            elif op is _ASSIGN_VAR:
                value = variables.values.get(instruction.argument)
                succeeded = value is not None and variables.save(
                    value, instruction.variable, instruction.key
                )
                if succeeded:
                    self._assigned[instruction.variable] = instruction
            elif op is _INVOKE:
                caller = instruction.rules[-1]
                self._count_call(caller)
                if tracer:
                    tracer.enter(self._graph.functions[caller.parameters[0]])
                returns.append(instruction.succeeded)
                instruction = instruction.callee
                continue
            elif op is _RETURN:
                if not returns:
                    self._rules_left = rules_left
                    return
                self._calls_left += 1
                instruction = returns.pop()
                continue
            elif op is _POP_INTO_VAR:
                succeeded = variables.save(
                    self._pop_text(instruction), instruction.variable, instruction.key
                )
            elif op is _ASSIGN_CONST:
                succeeded = variables.save(
                    instruction.argument, instruction.variable, instruction.key
                )
            elif op is _PASS:
                succeeded = True
            else:
                self._rules_left = rules_left
                instruction = self._run_custom(instruction)
                rules_left = self._rules_left
                continue
            instruction = instruction.succeeded if succeeded else instruction.failed
        # The count is now negative, and as an index it finds the first rule that did not fit.
        message = (
            "the script ran more rules than the limit allows; "
            "look for a loop that never ends, or raise SCRAPEKIT_MAX_RULES"
        )
        raise self._stop(message, instruction.rules[rules_left].position)

    def _count_call(self, caller: Rule) -> None:
        self._calls_left -= 1
        if self._calls_left < 0:
            message = (
                "calls are nested deeper than the limit allows; "
                "look for recursion that never ends, or raise SCRAPEKIT_MAX_DEPTH"
            )
            raise self._stop(message, caller.position)

    def _pop_text(self, instruction: Instruction) -> str:
        if not self.stack:
            return ""
        top = self.stack.pop()
        if top.cursor != top.start:
            self._copying_left -= top.end - top.start
            if self._copying_left < 0:
                message = "the script saves the same text too many times; use Pop to drop a buffer"
                raise self._stop(message, instruction.rules[-1].position)
        return top.value

    def _run_custom(self, instruction: Instruction) -> Instruction:
        rule = instruction.rules[-1]
        assert rule.meaning.action is not None
        context = RuleContext(
            rule, instruction.flag, self.stack, self.variables, self.tracer, self.call
        )
        try:
            succeeded = bool(rule.meaning.action(context))
        except Exception as error:
            if self._error is None:
                message = f"the rule {rule.meaning.name} raised {type(error).__name__}"
                self._error = CustomRuleError(message, self._url, rule.position)
                self._error.__cause__ = error
        if self._error:
            # The frames of the calls in between would bury the cause.
            raise self._error.with_traceback(None)
        if context.landing is not None:
            return self._graph.entry_point(rule.function, context.landing, succeeded)
        return instruction.succeeded if succeeded else instruction.failed

    def _stop(self, message: str, position: Position) -> ExtractionError:
        self._error = ExtractionError(message, self._url, position)
        return self._error
