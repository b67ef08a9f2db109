"""What every task is: a dataclass whose fields are its properties."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, Flag, auto
from typing import TYPE_CHECKING, Any, ClassVar

from scrapekit_suite.languages.skrapr.kinds import JavaScript

if TYPE_CHECKING:
    from scrapekit_suite.languages.skrapr.context import Context

Operation = dict[str, Any]


class Trait(Flag):
    """What a task does that decides where, and beside what, it may run."""

    NONE = 0
    # May change what the session shares, such as a cart: its sub-flows run one at a time.
    ACTS = auto()
    # Sets the pace, with the same effect unless SCRAPEKIT_OVERLAP_DELAYS is on.
    PAUSES = auto()
    # Moves through the history, so that its sub-flow stays in the parent's tab.
    HISTORY = auto()
    # Needs the page's scripts or its rendering, which SCRAPEKIT_RENDER=static lacks.
    LIVE = auto()
    # Directly in a rule, it is skipped on a page where it has already run to its end.
    ONCE = auto()


@dataclass(frozen=True, kw_only=True)
class Task:
    """The base of every task. Subclass it as a frozen dataclass, and write `run`.

    `__post_init__` may raise ValueError for properties that do not go together.
    """

    traits: ClassVar[Trait] = Trait.ACTS | Trait.LIVE

    description: str | None = None
    disabled: bool = False
    condition: JavaScript | None = None

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> None:
        """Raise ValueError for fields that are wrong together, whatever tokens they hold."""

    @classmethod
    def traits_with(cls, given: Mapping[str, Any]) -> Trait:
        """The traits of a task that is given these fields."""
        return cls.traits

    @property
    def gate(self) -> str | None:
        """The expression that decides whether it runs."""
        return self.condition

    async def run(self, context: "Context") -> None:
        """Do the work. Raise `TaskError` to give up, or `FailedAssertionError` to try again."""
        raise NotImplementedError


class Company(Enum):
    """Which tasks may follow a task in the same call to the page."""

    ANY = auto()
    # Its result must not be lost to a later task's endless loop or navigation.
    READERS = auto()
    NONE = auto()


@dataclass(frozen=True, kw_only=True)
class PageTask(Task):
    """A task that begins with an operation of page.js, which travels with its neighbours'."""

    traits: ClassVar[Trait] = Trait.NONE
    # Whether the operation only reads the document, with none of the definition's JavaScript.
    is_reader: ClassVar[bool] = False

    @property
    def company(self) -> Company:
        return Company.NONE

    def operation(self) -> Operation:
        raise NotImplementedError

    async def use(self, context: "Context", result: Any) -> None:
        """Go on with the operation's result."""


@dataclass(frozen=True, kw_only=True)
class QuietTask(PageTask):
    """A task whose operation is all that it does."""

    @property
    def company(self) -> Company:
        return Company.ANY
