"""Links a script's rules into a graph of instructions, so that a run looks nothing up.

Each rule becomes two instructions, one for each state of the success flag, and each points at those
that follow its success and its failure. The flag is then known before the run, and so is the
outcome of every label, jump and `Break`. Those are folded into the next instruction that does work.
"""

from collections.abc import Mapping
from enum import Enum, auto

from scrapekit_suite.languages.scrapekit.buffers import Search
from scrapekit_suite.languages.scrapekit.rules import JUMPS, Function, Op, Rule

# Folding has to stop somewhere, as jumps alone can make a loop.
_MAX_FOLDED = 8


class Shortcut(Enum):
    """What an instruction does when that is not simply the `Op` of its rule."""

    PASS = auto()
    RETURN = auto()
    # A search whose match is popped at once, and so never needs a buffer.
    CUT_INTO_VAR = auto()


class Instruction:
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
    flag: bool  # As the instruction's own rule finds it.
    succeeded: "Instruction"
    failed: "Instruction"
    # Each of the rest is set only for the rules that use it.
    callee: "Instruction"
    search: Search
    argument: str
    variable: str
    key: str | None


class Graph:
    """A whole script's instructions. A debugger must see every rule, so it needs `fold=False`."""

    def __init__(self, functions: Mapping[str, Function], *, fold: bool) -> None:
        self.functions = functions
        self._max_folded = _MAX_FOLDED if fold else 0
        self._instructions = {
            (function, index, flag): Instruction()
            for function in functions.values()
            for index in range(len(function.rules) + 1)
            for flag in (False, True)
        }
        for place, instruction in self._instructions.items():
            self._link(instruction, *place)
        if fold:
            for instruction in self._instructions.values():
                if (
                    instruction.op is Op.PUSH_BETWEEN
                    and instruction.succeeded.op is Op.POP_INTO_VAR
                ):
                    instruction.op = Shortcut.CUT_INTO_VAR

    def entry_point(self, function: Function, index: int, flag: bool) -> Instruction:
        return self._instructions[function, index, flag]

    def _link(self, instruction: Instruction, function: Function, index: int, flag: bool) -> None:
        rules: list[Rule] = []
        instruction.op = Shortcut.RETURN
        while index < len(function.rules):
            rule = function.rules[index]
            rules.append(rule)
            following = self._known_successor(rule, index, flag)
            if following is None:
                self._prepare(instruction, rule, index, flag)
                break
            if len(rules) > self._max_folded:
                instruction.op = Shortcut.PASS
                instruction.succeeded = self.entry_point(function, *following)
                break
            index, flag = following
        instruction.rules, instruction.cost, instruction.flag = tuple(rules), len(rules), flag

    def _known_successor(self, rule: Rule, index: int, flag: bool) -> tuple[int, bool] | None:
        """The next rule and the flag it will find, if the page has no say in either."""
        op = rule.op
        jump_not_taken = Op.IF_FAILURE if flag else Op.IF_SUCCESS
        if op in (Op.LABEL, Op.BREAK, jump_not_taken):
            return index + 1, True
        if op in JUMPS:
            label = rule.function.find_label(rule.parameters[0])
            return (index + 1, False) if label is None else (label, True)
        if op is Op.INVOKE and rule.parameters[0] not in self.functions:
            return index + 1, False
        return None

    def _prepare(self, instruction: Instruction, rule: Rule, index: int, flag: bool) -> None:
        instruction.op = rule.op
        instruction.succeeded = self.entry_point(rule.function, index + 1, True)
        instruction.failed = self.entry_point(rule.function, index + 1, False)
        if rule.op is Op.PUSH_BETWEEN:
            instruction.search = Search.of(rule.parameters)
        elif rule.op is Op.INVOKE:
            instruction.callee = self.entry_point(self.functions[rule.parameters[0]], 0, flag)
        elif rule.target:
            instruction.argument = rule.parameters[0]
            instruction.variable, instruction.key = rule.target
