"""What a script is made of: verbs, rules and functions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

from scrapekit_suite.core.errors import Position


class Op(Enum):
    """What a verb does, however it is spelt."""

    PUSH_BETWEEN = auto()
    POP = auto()
    POP_INTO_VAR = auto()
    ASSIGN_CONST = auto()
    ASSIGN_VAR = auto()
    CREATE_VAR = auto()
    GOTO = auto()
    IF_SUCCESS = auto()
    IF_FAILURE = auto()
    INVOKE = auto()
    LABEL = auto()
    BREAK = auto()
    CUSTOM = auto()


JUMPS = frozenset({Op.GOTO, Op.IF_SUCCESS, Op.IF_FAILURE})

# Which parameter names the variable that a rule writes to. A property, if any, comes next.
_VARIABLE_INDEX = {Op.POP_INTO_VAR: 0, Op.ASSIGN_CONST: 1, Op.ASSIGN_VAR: 1, Op.CREATE_VAR: 1}


@dataclass(frozen=True, slots=True)
class Verb:
    """A verb that scripts may use. `takes` is None if any number of parameters will do."""

    name: str
    op: Op
    needs: int
    takes: int | None = None
    usage: str = ""
    check: Callable[[tuple[str, ...]], object] | None = None
    action: Callable[[Any], object] | None = None


def _built_in(op: Op, usage: str) -> Verb:
    name, *parameters = usage.split()
    needs = sum(not parameter.startswith("[") for parameter in parameters)
    return Verb(name, op, needs, len(parameters), usage)


BUILT_IN_VERBS: Mapping[str, Verb] = {
    verb.name.lower(): verb
    for verb in (
        _built_in(Op.PUSH_BETWEEN, "PushBetween open mode close [mode] [includeToEOF]"),
        _built_in(Op.POP, "Pop"),
        _built_in(Op.POP_INTO_VAR, "PopIntoVar variable [property]"),
        _built_in(Op.POP_INTO_VAR, "PopInto variable [property]"),
        _built_in(Op.ASSIGN_CONST, "AssignConst text variable [property]"),
        _built_in(Op.ASSIGN_VAR, "AssignVar source variable [property]"),
        _built_in(Op.CREATE_VAR, "CreateVar class variable"),
        _built_in(Op.GOTO, "Goto label"),
        _built_in(Op.IF_SUCCESS, "IfSuccess label"),
        _built_in(Op.IF_FAILURE, "IfFailure label"),
        _built_in(Op.INVOKE, "Invoke function"),
        _built_in(Op.INVOKE, "Call function"),
        _built_in(Op.LABEL, "Label name"),
        _built_in(Op.BREAK, "Break"),
    )
}


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """One line of a function. `verb` is spelt as in the script; for `:name` it is `Label`."""

    function: "Function" = field(repr=False)
    verb: str
    parameters: tuple[str, ...]
    position: Position
    meaning: Verb = field(repr=False)
    columns: tuple[int, ...] = field(repr=False)

    @property
    def line(self) -> int:
        return self.position.line

    @property
    def op(self) -> Op:
        return self.meaning.op

    @property
    def target(self) -> tuple[str, str | None] | None:
        """The variable that a built-in rule writes to, and the property if one is given."""
        index = _VARIABLE_INDEX.get(self.op)
        if index is None:
            return None
        property_name = None if self.op is Op.CREATE_VAR else self.parameter(index + 1)
        return self.parameters[index], property_name

    def parameter(self, index: int) -> str | None:
        """A parameter, counted from 0, or None if the line does not have it."""
        return self.parameters[index] if 0 <= index < len(self.parameters) else None

    def position_of(self, index: int) -> Position:
        return replace(self.position, column=self.columns[index])


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    """The rules under one `@name` line. `labels` gives the index of the first of each name."""

    name: str
    position: Position
    rules: Sequence[Rule] = field(repr=False)
    labels: Mapping[str, int] = field(repr=False)

    def find_label(self, target: str) -> int | None:
        """Where a jump lands. The target may be written with the label's colon."""
        return self.labels.get(target, self.labels.get(target.removeprefix(":")))
