"""Link a script's rules into a graph of steps, so that a run looks nothing up.

Each rule becomes two steps, one for each state of the success flag, and each step points at the
ones that follow its success and its failure. The flag is then known before the run, and so is the
outcome of every label, jump and `Break`. Those are folded into the next step that does real work.
"""

from collections.abc import Mapping
from enum import Enum, auto

from scrapekit_suite.languages.scrapekit.buffers import Search
from scrapekit_suite.languages.scrapekit.rules import JUMPS, Function, Op, Rule

# Folding has to stop somewhere, as jumps alone can make a loop.
_MAX_FOLDED = 8


class Shortcut(Enum):
    """What a step does when that is not simply the `Op` of its rule."""

    PASS = auto()
    RETURN = auto()
    # A search whose match is popped at once, and so never needs a buffer.
    CUT_INTO_VAR = auto()


class Step:
    """A rule to run, and the rules that were folded in ahead of it."""

    __slots__ = (
        "argument",
        "callee",
        "cost",
        "failed",
        "flag",
        "key",
        "op",
        "rules",
        "search",
        "succeeded",
        "variable",
    )

    op: Op | Shortcut
    # In running order, so that the limit on rules can name the very line that passes it.
    rules: tuple[Rule, ...]
    cost: int
    flag: bool  # As the step's own rule finds it.
    succeeded: "Step"
    failed: "Step"
    # Each of the rest is set only for the rules that use it.
    callee: "Step"
    search: Search
    argument: str
    variable: str
    key: str | None


class Graph:
    """The steps of a whole script. A debugger must see every rule, so it needs `fold=False`."""

    def __init__(self, functions: Mapping[str, Function], *, fold: bool) -> None:
        self.functions = functions
        self._max_folded = _MAX_FOLDED if fold else 0
        self._steps = {
            (function, index, flag): Step()
            for function in functions.values()
            for index in range(len(function.rules) + 1)
            for flag in (False, True)
        }
        for place, step in self._steps.items():
            self._link(step, *place)
        if fold:
            for step in self._steps.values():
                if step.op is Op.PUSH_BETWEEN and step.succeeded.op is Op.POP_INTO_VAR:
                    step.op = Shortcut.CUT_INTO_VAR

    def step_at(self, function: Function, index: int, flag: bool) -> Step:
        return self._steps[function, index, flag]

    def _link(self, step: Step, function: Function, index: int, flag: bool) -> None:
        rules: list[Rule] = []
        step.op = Shortcut.RETURN
        while index < len(function.rules):
            rule = function.rules[index]
            rules.append(rule)
            following = self._foresee(rule, index, flag)
            if following is None:
                self._prepare(step, rule, index, flag)
                break
            if len(rules) > self._max_folded:
                step.op = Shortcut.PASS
                step.succeeded = self.step_at(function, *following)
                break
            index, flag = following
        step.rules, step.cost, step.flag = tuple(rules), len(rules), flag

    def _foresee(self, rule: Rule, index: int, flag: bool) -> tuple[int, bool] | None:
        """The next rule and the flag it will find, if the page has no say in either."""
        op = rule.op
        if op is Op.LABEL or op is Op.BREAK or op is (Op.IF_FAILURE if flag else Op.IF_SUCCESS):
            return index + 1, True
        if op in JUMPS:
            label = rule.function.find_label(rule.parameters[0])
            return (index + 1, False) if label is None else (label, True)
        if op is Op.INVOKE and rule.parameters[0] not in self.functions:
            return index + 1, False
        return None

    def _prepare(self, step: Step, rule: Rule, index: int, flag: bool) -> None:
        step.op = rule.op
        step.succeeded = self.step_at(rule.function, index + 1, True)
        step.failed = self.step_at(rule.function, index + 1, False)
        if rule.op is Op.PUSH_BETWEEN:
            step.search = Search.of(rule.parameters)
        elif rule.op is Op.INVOKE:
            step.callee = self.step_at(self.functions[rule.parameters[0]], 0, flag)
        elif target := rule.target:
            step.argument = rule.parameters[0]
            step.variable, step.key = target
