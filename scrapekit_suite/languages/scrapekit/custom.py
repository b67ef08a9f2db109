"""Rules that the host writes in Python."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import iscoroutinefunction, isgeneratorfunction
from typing import Any

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.languages.scrapekit.buffers import Buffer
from scrapekit_suite.languages.scrapekit.rules import Op, Rule, Verb
from scrapekit_suite.languages.scrapekit.trace import Tracer
from scrapekit_suite.languages.scrapekit.variables import Variables


class RuleContext:
    """What the action of a custom rule can see and do, for as long as it runs."""

    def __init__(
        self,
        rule: Rule,
        success: bool,
        stack: list[Buffer],
        variables: Variables,
        tracer: Tracer | None,
        call: Callable[[str, Rule, bool], bool],
    ) -> None:
        self.rule = rule
        self.parameters = rule.parameters
        self.success = success  # The outcome of the rule before.
        self.landing: int | None = None  # Set by `jump`.
        self._stack = stack
        self._variables = variables
        self._tracer = tracer
        self._call = call

    def parameter(self, index: int) -> str | None:
        """A parameter, counted from 0, or None if the line does not have it."""
        return self.rule.parameter(index)

    def push(self, buffer: Buffer | str) -> None:
        """Put a buffer on the stack. A string becomes a new buffer."""
        if not isinstance(buffer, Buffer | str):
            raise TypeError(f"push takes a Buffer or a str, not {type(buffer).__name__}")
        self._stack.append(Buffer(buffer) if isinstance(buffer, str) else buffer)

    def pop(self) -> Buffer | None:
        """Remove and return the top buffer, or None if the stack is empty."""
        return self._stack.pop() if self._stack else None

    def peek(self) -> Buffer | None:
        """The top buffer, or None if the stack is empty."""
        return self._stack[-1] if self._stack else None

    def get(self, variable: str) -> Any:
        """A variable's value, or None if it is unset."""
        return self._variables.values.get(variable)

    def bind(self, variable: str, value: object) -> None:
        """Replace whatever a variable holds. A list acts as an array, and a dict as a record."""
        self._variables.values[variable] = value

    def save(self, value: object, variable: str, property: str | None = None) -> bool:
        """Save as the built-in rules do, and say whether that worked."""
        return self._variables.save(value, variable, property)

    def create(self, class_name: str, variable: str) -> bool:
        """Do what `CreateVar` does."""
        return self._variables.create(class_name, variable)

    def jump(self, label: str) -> bool:
        """Go on from a label of this function once the action returns. False if it is missing."""
        landing = self.rule.function.find_label(label)
        if landing is not None:
            self.landing = landing
        return landing is not None

    def call(self, function: str) -> bool:
        """Run a function now, and return when it ends. False if it is missing."""
        return self._call(function, self.rule, self.success)

    def message(self, text: str) -> None:
        """Add a line to the trace, if a debugger is attached."""
        if self._tracer:
            self._tracer.say(self.rule, text)


# Returns success or failure. It may carry the attributes `needs` and `check`.
CustomRule = Callable[[RuleContext], bool]
# Refuses the parameters by returning a reason or False, or by raising.
Check = Callable[[tuple[str, ...]], str | bool | None]


@dataclass(frozen=True, slots=True)
class _DeclaredRule:
    action: CustomRule
    needs: int
    check: Check | None

    def __call__(self, context: RuleContext) -> bool:
        return self.action(context)


def custom_rule(
    *, needs: int = 0, check: Check | None = None
) -> Callable[[CustomRule], CustomRule]:
    """Declare how many parameters an action needs, and how to check them at compile time."""
    return lambda action: _DeclaredRule(action, needs, check)


class CustomRuleError(ExtractionError):
    """A custom rule raised. Its message may quote the page, so `reason` leaves that out."""

    def __str__(self) -> str:
        detail = str(self.__cause__ or "")
        return f"{super().__str__()}: {detail}" if detail else super().__str__()


def verb_for(name: str, rule: CustomRule) -> Verb:
    """Check what the host registered, so that a mistake shows before the first page."""
    if not isinstance(name, str) or name.split() != [name] or name[0] in '#@:"':
        raise ValueError(f"{name!r} cannot be a verb: use one word, such as 'Trim'")
    action = rule.action if isinstance(rule, _DeclaredRule) else rule
    needs, check = getattr(rule, "needs", 0), getattr(rule, "check", None)
    if isinstance(action, type):
        reason = f"is the class {action.__name__}; register an instance of it"
    elif not callable(action):
        reason = f"must be a function or a callable object, not {type(action).__name__}"
    elif iscoroutinefunction(action) or isgeneratorfunction(action):
        reason = "must return True or False, so it cannot be async or a generator"
    elif type(needs) is not int or needs < 0:
        reason = f"has needs={needs!r}, which is not a number of parameters"
    elif check is not None and not callable(check):
        reason = "has a check that cannot be called"
    else:
        return Verb(name, Op.CUSTOM, needs, check=check, action=action)
    raise TypeError(f"the custom rule {name!r} {reason}")
