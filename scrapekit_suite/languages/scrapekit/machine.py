"""Run a linked script on one page."""

from dataclasses import dataclass
from typing import Any

from scrapekit_suite.core.errors import ExtractionError, Position
from scrapekit_suite.languages.scrapekit.buffers import Buffer
from scrapekit_suite.languages.scrapekit.custom import CustomRuleError, RuleContext
from scrapekit_suite.languages.scrapekit.debugger import Debugger
from scrapekit_suite.languages.scrapekit.headroom import with_headroom
from scrapekit_suite.languages.scrapekit.parser import MAIN
from scrapekit_suite.languages.scrapekit.result import Gauge, UnwritableError
from scrapekit_suite.languages.scrapekit.rules import Function, Op, Rule
from scrapekit_suite.languages.scrapekit.steps import Graph, Shortcut, Step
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
class Options:
    """What an engine settles for every run."""

    classes: Classes
    max_rules: int | None
    max_depth: int
    debugger: Debugger | None


class Machine:
    """The state of one run."""

    def __init__(self, graph: Graph, options: Options, text: str, url: str | None) -> None:
        self.stack = [Buffer(text)]
        self.variables = Variables(options.classes)
        self.tracer = None
        if options.debugger is not None:
            self.tracer = Tracer(options.debugger, self.stack, self.variables, len(text))
        self._graph = graph
        self._url = url
        self._page_length = len(text)
        self._rules_left = options.max_rules or BASE_RULES + RULES_PER_CHARACTER * len(text)
        self._calls_left = options.max_depth
        self._copying_left = BASE_RECOPIED + RECOPIED_PER_CHARACTER * len(text)
        # The last `AssignVar` into each variable: the line to blame if it cannot be written out.
        self._assigned: dict[str, Step] = {}
        # Kept so that a custom rule cannot carry on by catching it.
        self._fault: ExtractionError | None = None

    def run(self) -> dict[str, Any]:
        main = self._graph.functions[MAIN]
        self._execute(main, flag=False)
        gauge = Gauge(self.variables, self._page_length)
        for name, value in self.variables.values.items():
            try:
                gauge.add(value)
            except UnwritableError as error:
                culprit = self._assigned[name].rules[-1] if name in self._assigned else main
                raise self._stop(f"variable {name!r} {error}", culprit.position) from None
        if self.tracer:
            self.tracer.finish()
        return self.variables.values

    def call(self, name: str, caller: Rule, flag: bool) -> bool:
        """Run a function to its end for a custom rule. False if there is none of that name."""
        if self._fault:
            raise self._fault
        function = self._graph.functions.get(name)
        if function is None:
            return False
        self._descend(caller)
        with_headroom(lambda: self._execute(function, flag))
        self._calls_left += 1
        return True

    def _execute(self, function: Function, flag: bool) -> None:
        """The hot loop: state is kept in locals, and the commonest steps are tested first."""
        stack, tracer, rules_left = self.stack, self.tracer, self._rules_left
        variables = self.variables
        returns: list[Step] = []
        step = self._graph.step_at(function, 0, flag)
        if tracer:
            tracer.enter(function)
        while True:
            rules_left -= step.cost
            if rules_left < 0:
                break
            if tracer:
                tracer.reach(step)
            op = step.op
            if op is _CUT_INTO_VAR:
                if not stack or (start := (top := stack[-1]).seek(step.search)) < 0:
                    step = step.failed
                    continue
                step = step.succeeded
                rules_left -= step.cost
                if rules_left < 0:
                    break
                done = variables.save(top.text[start : top.cursor], step.variable, step.key)
            elif op is _PUSH_BETWEEN:
                if found := stack[-1].cut(step.search) if stack else None:
                    stack.append(found)
                done = found is not None
            elif op is _POP:
                if done := bool(stack):
                    stack.pop()
            elif op is _CREATE_VAR:
                done = variables.create(step.argument, step.variable)
            elif op is _ASSIGN_VAR:
                value = variables.values.get(step.argument)
                if done := value is not None and variables.save(value, step.variable, step.key):
                    self._assigned[step.variable] = step
            elif op is _INVOKE:
                caller = step.rules[-1]
                self._descend(caller)
                if tracer:
                    tracer.enter(self._graph.functions[caller.parameters[0]])
                returns.append(step.succeeded)
                step = step.callee
                continue
            elif op is _RETURN:
                if not returns:
                    self._rules_left = rules_left
                    return
                self._calls_left += 1
                step = returns.pop()
                continue
            elif op is _POP_INTO_VAR:
                done = variables.save(self._pop_text(step), step.variable, step.key)
            elif op is _ASSIGN_CONST:
                done = variables.save(step.argument, step.variable, step.key)
            elif op is _PASS:
                done = True
            else:
                self._rules_left = rules_left
                step = self._run_custom(step)
                rules_left = self._rules_left
                continue
            step = step.succeeded if done else step.failed
        # The count is now minus the number of this step's rules that did not fit.
        message = (
            "the script ran more rules than the limit allows; "
            "look for a loop that never ends, or raise SCRAPEKIT_MAX_RULES"
        )
        raise self._stop(message, step.rules[rules_left].position)

    def _descend(self, caller: Rule) -> None:
        self._calls_left -= 1
        if self._calls_left < 0:
            message = (
                "calls are nested deeper than the limit allows; "
                "look for recursion that never ends, or raise SCRAPEKIT_MAX_DEPTH"
            )
            raise self._stop(message, caller.position)

    def _pop_text(self, step: Step) -> str:
        if not self.stack:
            return ""
        top = self.stack.pop()
        if top.cursor != top.start:
            self._copying_left -= top.end - top.start
            if self._copying_left < 0:
                message = "the script saves the same text too many times; use Pop to drop a buffer"
                raise self._stop(message, step.rules[-1].position)
        return top.value

    def _run_custom(self, step: Step) -> Step:
        rule = step.rules[-1]
        assert rule.meaning.action is not None
        context = RuleContext(self, rule, step.flag)
        try:
            done = bool(rule.meaning.action(context))
        except Exception as error:
            if self._fault is None:
                message = f"the rule {rule.meaning.name} raised {type(error).__name__}"
                self._fault = CustomRuleError(message, self._url, rule.position)
                self._fault.__cause__ = error
        if self._fault:
            # The frames of the calls in between would bury the cause.
            raise self._fault.with_traceback(None)
        if context.landing is not None:
            return self._graph.step_at(rule.function, context.landing, done)
        return step.succeeded if done else step.failed

    def _stop(self, message: str, position: Position) -> ExtractionError:
        self._fault = ExtractionError(message, self._url, position)
        return self._fault
